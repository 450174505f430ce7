// Hedge: FTRL on the simplex with the regulariser KL(x || prior).
//
// The adaptive rate and the mixability gaps: S. de Rooij, T. van Erven, P. Grunwald and W. Koolen,
// "Follow the Leader If You Can, Hedge If You Must", JMLR 15, 2014.
// Hints: A. Rakhlin and K. Sridharan, "Online Learning with Predictable Sequences", COLT 2013.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "learners/entropy/state.hpp"
#include "learners/ftrl/regularized.hpp"

namespace ftrl::detail {
namespace {

RateBasis entropic_basis(size_t dim) {
  const double log_dim = std::log(static_cast<double>(std::max<size_t>(dim, 2)));
  const double radius = std::sqrt(8 * log_dim);
  return {radius * std::numbers::sqrt2, radius, RateKind::kAdaHedge, 1, log_dim};
}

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
    require_combination(is<Simplex>(settings.domain), "Entropy", name_of(settings.domain),
                        "Simplex, or L2");
    require_combination(!cap_of(settings.domain), "Entropy", "a Simplex with upper", "L2");
    require_combination(!is<AdaGrad>(settings.eta), "Entropy", name_of(settings.eta), "Adaptive");
    const Coordinates prior = std::get<Entropy>(settings.regularizer).prior().value_or(1.0);
    require_fit("prior", prior, layout.dim);

    const double top = std::log(std::ranges::max(prior.values()));
    std::vector<double> values(prior.values().begin(), prior.values().end());
    for (double& value : values) value = std::log(value) - top;
    state.log_prior = layout.add_constant(values);
    state.log_mass = std::log(sum_over(layout.dim, is_scalar(state.log_prior),
                                       [&](size_t i) { return std::exp(log_prior(i)); }));
    for (double& value : values) value = std::exp(value - state.log_mass);
    state.start = state.anchor = layout.add_constant(values);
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

  /// The prior, renormalised over the best coordinates.
  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    const double* total = total_sum(scratch);
    const double least = *std::min_element(total, total + u.size());
    double top = -kInfinity;
    for (size_t i = 0; i < u.size(); ++i) {
      if (total[i] == least) top = std::max(top, log_prior(i));
    }
    const double mass = sum_over(
        u, [&](size_t i) { return u[i] = total[i] == least ? std::exp(log_prior(i) - top) : 0; });
    for (double& weight : u) weight /= mass;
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
    return std::max(0.0, sum_over(u, [&](size_t i) {
                      return u[i] > 0 ? u[i] * (std::log(u[i]) - log_prior(i) + state_.log_mass)
                                      : 0;
                    }));
  }

 private:
  [[nodiscard]] double log_prior(size_t i) const { return at(state_.log_prior, i); }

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

  /// At a constant rate the gaps add up to L + ln(sum prior exp(-eta G)) / eta. Under a discount,
  /// the kernel keeps what they have beyond that.
  [[nodiscard]] double gaps_in_closed_form(double rate) const {
    const Point total(state_.sum, state_.region.dim);
    const double least = std::ranges::min(total);
    const double eta = std::clamp(rate, kLeastDouble, std::numeric_limits<double>::max());
    const auto prior = [&](size_t i) { return at(state_.anchor, i); };
    const double mean = sum_over(total, [&](size_t i) { return prior(i) * (total[i] - least); });
    // The plain logarithm would cancel at a small rate, and the other one at a large rate.
    double mix = 0;
    if (eta * mean < 0.5) {
      mix = std::log1p(sum_over(
          total, [&](size_t i) { return prior(i) * std::expm1(-eta * (total[i] - least)); }));
    } else {
      const auto logit = [&](size_t i) { return log_prior(i) - eta * (total[i] - least); };
      double top = -kInfinity;
      for (size_t i = 0; i < total.size(); ++i) top = std::max(top, logit(i));
      mix = top + std::log(sum_over(total, [&](size_t i) { return std::exp(logit(i) - top); })) -
            state_.log_mass;
    }
    return (state_.totals.linear + (mean + mix / eta)) / weight();
  }

  const EntropyState& state_;
};

}  // namespace

std::unique_ptr<Algorithm> make_entropy(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<EntropyAlgorithm>(settings, layout, layout.add_core<EntropyState>());
}

}  // namespace ftrl::detail
