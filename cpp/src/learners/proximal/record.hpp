#pragma once

#include "kernels/projections.hpp"
#include "learners/proximal/state.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The state of a coordinate, or of a vector of them: z and sqrt(n).
template <class V>
struct ProximalRecord {
  V z, root;

  FTRL_INLINE V curvature(const ProximalConstants& own) const {
    return fma(root, like(root, own.inverse_alpha), like(root, own.least_curvature));
  }
  FTRL_INLINE V weight(const ProximalConstants& own) const {
    return shrunk_negative(z, like(z, own.l1)) / curvature(own);
  }
  FTRL_INLINE V unpenalised_weight(const ProximalConstants& own) const {
    const V bare = (own.beta + root) * own.inverse_alpha;
    return bare > 0 ? (0.0 - z) / bare : V{};
  }
  /// Takes the gradient g at the weight x, and returns sigma * x.
  FTRL_INLINE V learn(const ProximalConstants& own, V g, V x) {
    V kept = root;
    if (own.rate_decay != 1) [[unlikely]] {
      kept = g != 0 ? own.rate_decay * root : root;
    }
    const V next_root = sqrt(fma(g, g, kept * kept));
    const V pull = (next_root - root) * (own.inverse_alpha * x);
    z = z + g - pull;
    root = next_root;
    return pull;
  }
  /// The round's part of the certificate, after `learn`.
  FTRL_INLINE V stability(const ProximalConstants& own, V g, V x, V pull) const {
    return 0.5 * (pull * x + g * g / curvature(own));
  }
};

}  // namespace ftrl::detail::FTRL_ISA
