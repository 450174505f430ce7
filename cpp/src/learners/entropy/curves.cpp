// Hedge's formulas for regret curves. With `Telescoped`, the gaps are not in Q, and add up to
// L + ln(sum prior exp(-eta G)) / eta.
#include "kernels/replay_loop.hpp"
#include "learners/entropy/state.hpp"
#include "simd/elementary.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Less of the prior than this, and weights that underflowed could matter.
constexpr double kLeastMass = 1e-200;

/// The best action is the prior, renormalised over the leaders, so its KL is ln(1 + the others'
/// mass / theirs). Telescoped gaps turn the others' mass into their weight, and add the regret.
template <bool Telescoped>
struct AgainstLeaders {
  static constexpr size_t kSums = 3;

  static FTRL_INLINE Sums<3> measure(auto shape, const Core& core, const Replay& /*replay*/,
                                     auto&& next, const auto& sum) {
    const double least = shape.minimum(next);
    return shape.template sums<3>([&](auto at, Sums<3>& into) FTRL_INLINE {
      const Vec prior = at.get(core.anchor);
      const Vec behind = at.pad(sum.get(at.i) - least, 0);
      Vec weight = prior;
      if constexpr (Telescoped) weight *= exponential(-core.totals.eta * behind).value();
      into.subtract(0, prior, behind);
      into.part[1] += behind > 0 ? Vec{} : prior;
      into.part[2] += behind > 0 ? weight : Vec{};
    });
  }
  static FTRL_INLINE Curves certify(const Core& /*core*/, const Replay& /*replay*/, Sums<3> sums,
                                    TotalsAfter after) {
    if constexpr (Telescoped) after.stability = after.linear - sums.part[0];
    return {sums.part[0], plain_bound(log1p(sums.part[2] / sums.part[1]), after),
            sums.part[1] > kLeastMass};
  }
};

struct TelescopedAgainstComparator {
  static constexpr size_t kSums = 4;

  static FTRL_INLINE Sums<4> measure(auto shape, const Core& core, const Replay& replay,
                                     auto&& next, const auto& sum) {
    const double least = shape.minimum(next);
    return shape.template sums<4>([&](auto at, Sums<4>& into) FTRL_INLINE {
      const Vec prior = at.get(core.anchor);
      const Vec behind = at.pad(sum.get(at.i) - least, 0);
      const auto factor = exponential(-core.totals.eta * behind);
      into.add(0, sum.get(at.i), at.get(replay.offset));
      into.add(1, prior, behind);
      into.add(2, prior, factor.value());
      into.add(3, prior, factor.minus_one());
    });
  }
  static FTRL_INLINE Curves certify(const Core& /*core*/, const Replay& replay, Sums<4> sums,
                                    TotalsAfter after) {
    // The plain logarithm would cancel at a small rate, and the other one at a large rate.
    const Vec lost = sums.part[3];
    const Vec mass = lost > -0.5 ? 1.0 + lost : sums.part[2];
    const Vec mix = logarithm(mass, lost > -0.5 ? lost - (mass - 1.0) : Vec{});
    after.stability = max(after.linear + (sums.part[1] + mix / after.rate), Vec{});
    return {sums.part[0], plain_bound(splat(replay.divergence), after), mass > kLeastMass};
  }
};

}  // namespace

const CurveFormula kLeaderCurves{exported<replay_by<AgainstLeaders<false>>>};
const CurveFormula kTelescopedLeaderCurves{exported<replay_by<AgainstLeaders<true>>>};
const CurveFormula kTelescopedComparatorCurves{exported<replay_by<TelescopedAgainstComparator>>};

}  // namespace ftrl::detail::FTRL_ISA
