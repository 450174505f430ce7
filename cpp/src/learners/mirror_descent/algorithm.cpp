// Mirror descent on the simplex under the entropy, also called exponentiated gradient.
//
// F. Orabona, "A Modern Introduction to Online Learning", arXiv:1912.13213.
#include <algorithm>
#include <cmath>
#include <utility>

#include "learners/entropy/prior.hpp"
#include "learners/mirror_descent/state.hpp"
#include "learners/ogd/descent.hpp"

namespace ftrl::detail {
namespace {

class MirrorDescent final : public Descent {
 public:
  MirrorDescent(const OgdSettings& settings, Layout& layout, MirrorDescentState& state)
      : Descent(settings, layout, state), state_(state) {
    require_combination(!settings.start, "OGD with a start", "Entropy", "the prior of Entropy");
    set_prior(state, settings.domain, std::get<Entropy>(settings.regularizer), layout);
    state.steps = layout.add_state(layout.dim);
    state.may_diverge = true;
    // AdaHedge's first rate is infinite, and no later round would undo such a step.
    RateBasis basis = entropic_basis(layout.dim);
    basis.adaptive_kind = RateKind::kSolo;
    basis.default_scale = 2 * std::sqrt(std::exchange(basis.scale_unit, 1));
    state.schedule = make_schedule(eta_, basis, layout.first_results);
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kMirrorDescentKernels), kCapabilities};
  }

  void best_action(std::span<double> u, QueryScratch& /*scratch*/) const override {
    prior_on_leaders(state_, state_.sum, u);
  }

  /// At a constant rate it plays as Hedge, and has its bound: KL(u || prior) / eta plus the
  /// mixability gaps. A falling rate pays for the largest KL(u || x), which is infinite.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const double regret = state_.totals.linear - comparator_loss(state_, state_.sum, u);
    if (!is_constant(eta_)) return {regret, kInfinity};
    const double eta = state_.schedule.scale;
    return {regret,
            divergence_from_prior(state_, u) / eta + std::max(telescoped_gaps(state_, eta), 0.0)};
  }

 private:
  const MirrorDescentState& state_;
};

}  // namespace

std::unique_ptr<Algorithm> make_mirror_descent(const OgdSettings& settings, Layout& layout) {
  return std::make_unique<MirrorDescent>(settings, layout, layout.add_core<MirrorDescentState>());
}

}  // namespace ftrl::detail
