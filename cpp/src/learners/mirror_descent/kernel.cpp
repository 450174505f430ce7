#include "kernels/dense_loop.hpp"
#include "learners/entropy/weights.hpp"
#include "learners/mirror_descent/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// x is multiplied by exp(-eta_t g), and normalised: so it is the weights of the sum of the steps.
struct MirrorDescentUpdate : ExponentialWeights {
  using State = MirrorDescentState;
  static constexpr UpdateTraits kTraits{.off_origin = true, .unrolled = true};

  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    move(shape, m, 1, shape.minimum(reading(m.steps)), Target{x}, reading(m.steps));
  }

  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    const Extremes found =
        extremes(shape, [&](auto at) FTRL_INLINE { return Extremes{g(at), g(at), {}}; });
    const double low = lowest(found.low);
    const double range = highest(found.high) - low;
    totals.rate_sum += range * range;
    totals.charged_eta = totals.eta = rate_at(m.schedule, totals.rounds, totals.rate_sum);
    if (overflows(m, totals)) return false;
    const double least = shape.minimum([&](auto at) FTRL_INLINE {
      const Vec steps = fma(splat(totals.eta), at.pad(g(at) - low, 0), at.get(m.steps));
      adding(m.sum, g)(at);
      at.set(m.steps, steps);
      return steps;
    });
    move(shape, m, 1, least, next, reading(m.steps));
    return true;
  }
};

}  // namespace

const LearnerKernels kMirrorDescentKernels = kernels_for<MirrorDescentUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
