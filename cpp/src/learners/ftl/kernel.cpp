#include "kernels/dense_loop.hpp"
#include "learners/ftl/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// x = the minimiser of <G, x>.
struct LeaderUpdate {
  using State = Core;
  static constexpr UpdateTraits kTraits{
      .uniform = true, .short_rows_on_box = true, .short_rows_on_ball = true, .radial = true};
  static constexpr bool kLeads = true;

  template <class V>
  static FTRL_INLINE V prepare(V /*t*/, V squares) {
    return sqrt(squares);
  }
  static FTRL_INLINE void charge(const State& m, Totals& totals, const Gradient& g) {
    totals.stability += m.region.diameter *
                        (is_simplex(m.region) ? sqrt(counted_squares(m.region, g)) : g.prepared);
  }
  static FTRL_INLINE Vec draft(auto at, const State& m, const Totals& /*totals*/, const Gradient& g,
                               Vec /*x*/) {
    return -adding(m.sum, g)(at);
  }
  static FTRL_INLINE void settle(auto shape, const State& m) {
    lead_on_ball(shape, m.region, m.start, Target{m.action}, reading(m.sum));
  }

  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    lead(shape, m.region, m.start, Target{x}, m.work, reading(m.sum));
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    charge(m, totals, g);
    lead(shape, m.region, m.start, next, m.work, adding(m.sum, g));
    return true;
  }
};

}  // namespace

const LearnerKernels kFtlKernels = kernels_for<LeaderUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
