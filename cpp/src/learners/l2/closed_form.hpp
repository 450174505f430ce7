// The action on the reals, on a ball about x0, and on a box.
#pragma once

#include "kernels/totals.hpp"

namespace ftrl::detail::FTRL_ISA {

/// On a ball about x0 the action is x0 - step * G. The floor keeps it feasible if |G|^2 underflows.
template <class V>
FTRL_INLINE inline V ball_step(V eta, V norm, double radius) {
  return min(eta, over_root(like(norm, radius), max(norm, like(norm, 1e-300))));
}

/// The factor on G in x = clip(x0 - step * G).
FTRL_INLINE inline double step_size(const Region& region, const Totals& totals) {
  return region.kind == DomainKind::kBall ? ball_step(totals.eta, totals.norm, region.radius)
                                          : totals.eta;
}

/// Sets |G|^2 to a sum taken afresh.
FTRL_INLINE inline void set_norm(Totals& totals, double norm) {
  totals.norm = norm;
  totals.norm_low = totals.norm_error = 0;
}

/// clip(x0 - step * G).
template <class At>
FTRL_INLINE inline Vec stepped(At at, const Region& region, Broadcast start, double step, Vec sum) {
  return clip(fnma(splat(step), sum, at.get(start)), at.get(region.lower), at.get(region.upper));
}

/// LearnerKernels::step, by the fused round.
bool fused_step(Core& core, const double* gradient, bool wants_action);

}  // namespace ftrl::detail::FTRL_ISA
