// Hedge: FTRL on the simplex with the regulariser KL(x || prior).
//
// The adaptive rate and the mixability gaps: S. de Rooij, T. van Erven, P. Grunwald and W. Koolen,
// "Follow the Leader If You Can, Hedge If You Must", JMLR 15, 2014.
// Hints: A. Rakhlin and K. Sridharan, "Online Learning with Predictable Sequences", COLT 2013.
#include <algorithm>

#include "learners/entropy/prior.hpp"
#include "learners/ftrl/regularized.hpp"

namespace ftrl::detail {
namespace {

void prepare_discount(EntropyState& state, double gamma, Layout& layout) {
  state.discount = gamma;
  state.fades_slowly = gamma >= kLeastSlowDiscount && is_scalar(state.log_prior);
  state.series[0] = 1;
  for (size_t k = 1; k < kSeriesTerms; ++k)
    state.series[k] = state.series[k - 1] * ((1 - gamma) / gamma) / static_cast<double>(k);
  for (double** of_rounds : {&state.mass_before, &state.mass_after, &state.shift})
    *of_rounds = layout.add_scratch(Discount::kLongestStretch);
  std::fill_n(state.shift, Discount::kLongestStretch, 0.0);
}

class EntropyAlgorithm final : public Regularized {
 public:
  EntropyAlgorithm(const FtrlSettings& chosen, Layout& layout, EntropyState& state)
      : Regularized(chosen, layout, state), state_(state) {
    set_prior(state, settings.domain, std::get<Entropy>(settings.regularizer), layout);
    require_combination(!is<AdaGrad>(settings.eta), "Entropy", name_of(settings.eta), "Adaptive");
    set_rate(entropic_basis(layout.dim));
    if (options_allow_hints(false)) state.hint = layout.store.add_hint(layout.dim);
    if (settings.discount < 1 && is_constant(settings.eta))
      prepare_discount(state, usable_discount(settings.discount), layout);
  }

  [[nodiscard]] Binding binding() const override {
    const LearnerKernels& constant = settings.discount < 1 ? FTRL_KERNELS(kDiscountedHedgeKernels)
                                                           : FTRL_KERNELS(kConstantHedgeKernels);
    return {is_constant(settings.eta) ? constant : FTRL_KERNELS(kHedgeKernels), capabilities(),
            state_.hint != nullptr ? &FTRL_KERNELS(kHintedHedgeKernels) : nullptr};
  }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    prior_on_leaders(state_, total_sum(scratch), u);
  }

  /// The bound is KL(u || prior) / eta_T plus the sum of the mixability gaps. From the first hint
  /// on, eta_t range(g - h)^2 / 8 takes the place of a gap.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& scratch) const override {
    double bias = 0;
    Certificate result =
        certify_linear(u, scratch, [&](double eta) { return bias = divergence(u) / eta; });
    if (!gaps_telescope()) return result;
    const Totals& totals = state_.totals;
    result.bound += std::max(gaps_in_closed_form(totals.eta), -totals.stability / weight());
    // What a discount adds is right only to 1e-16 / eta. Without it there is a lesser bound.
    if (settings.discount < 1 && result.regret > result.bound)
      result.bound = bias + gaps_in_closed_form(totals.charged_eta);
    return result;
  }

  [[nodiscard]] const CurveFormula* formula(bool has_comparator) const override {
    if (!has_plain_totals()) return nullptr;
    if (!gaps_telescope())
      return has_comparator ? &FTRL_KERNELS(kComparatorCurves) : &FTRL_KERNELS(kLeaderCurves);
    return has_comparator ? &FTRL_KERNELS(kTelescopedComparatorCurves)
                          : &FTRL_KERNELS(kTelescopedLeaderCurves);
  }
  [[nodiscard]] double divergence(Point u) const override {
    return divergence_from_prior(state_, u);
  }

 private:
  [[nodiscard]] bool gaps_telescope() const {
    return is_constant(settings.eta) && !state_.totals.optimistic;
  }

  /// The first hint ends the closed form, so the gaps up to then join the total.
  Stop play_rounds(Batch& batch, const Chunk& chunk) override {
    if (!batch.hints || !gaps_telescope()) return batch.play(chunk);
    const double gaps = std::max(gaps_in_closed_form(core_.totals.eta), 0.0);
    const Stop stop = batch.play({chunk.first, 1, chunk.out});
    if (stop.done == 1) core_.totals.stability += gaps;
    return stop;
  }

  /// Under a discount, the kernel keeps what the gaps have beyond this.
  [[nodiscard]] double gaps_in_closed_form(double rate) const {
    return telescoped_gaps(state_, rate) / weight();
  }

  const EntropyState& state_;
};

}  // namespace

std::unique_ptr<Algorithm> make_entropy(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<EntropyAlgorithm>(settings, layout, layout.add_core<EntropyState>());
}

}  // namespace ftrl::detail
