#include "kernels/dense_loop.hpp"
#include "learners/ogd/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// x = Proj(x - eta_t g), where eta_t may depend on g.
struct GreedyUpdate {
  using State = Core;
  static constexpr UpdateTraits kTraits{
      .uniform = true, .short_rows_on_box = true, .short_rows_on_ball = true, .radial = true};
  static constexpr bool kLeads = false;

  static FTRL_INLINE void charge(const State& m, Totals& totals, const Gradient& g) {
    const double squares = counted_squares(m.region, g);
    totals.rate_sum += squares;
    totals.charged_eta = totals.eta = rate_at(m.schedule, totals.rounds, totals.rate_sum);
    totals.stability += 0.5 * totals.eta * squares;
  }
  static FTRL_INLINE Vec draft(auto at, const State& m, const Totals& totals, const Gradient& g,
                               Vec x, double shift = 0) {
    const Vec v = g(at);
    at.set(m.sum, at.get(m.sum) + v);
    return fnma(splat(totals.eta), v - shift, x);
  }
  static FTRL_INLINE void settle(auto shape, const State& m) {
    project_on_ball(shape, m.region, Target{m.action}, reading(m.action));
  }

  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    charge(m, totals, g);
    if (overflows(m, totals)) return false;
    // On a simplex the projection would take a shift away, but only after it had swamped x.
    const double shift = is_simplex(m.region) ? shape.minimum(g) : 0;
    project(shape, m.region, next, m.work,
            [&](auto at) FTRL_INLINE { return draft(at, m, totals, g, at.get(m.action), shift); });
    return true;
  }
};

}  // namespace

const LearnerKernels kOgdKernels = kernels_for<GreedyUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
