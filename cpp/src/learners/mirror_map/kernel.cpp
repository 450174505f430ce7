#include "kernels/dense_loop.hpp"
#include "learners/mirror_map/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Leaves the gradient in `work`: the host calls the user's functions, and ends the round.
struct MirrorUpdate {
  using State = MirrorMapState;
  static constexpr UpdateTraits kTraits{};

  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& /*next*/) {
    totals.charged_eta = totals.eta;
    totals.eta = rate_at(m.schedule, totals.rounds + 1, 0);
    shape.each(storing(m.work, g));
    *m.squares = counted_squares(m.region, g);
    return !overflows(m, totals);
  }
};

}  // namespace

const LearnerKernels kMirrorKernels = kernels_for<MirrorUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
