// Hedge: FTRL on the simplex with the regulariser KL(x || prior).
//
// The adaptive rate and the mixability gaps: S. de Rooij, T. van Erven, P. Grunwald and W. Koolen,
// "Follow the Leader If You Can, Hedge If You Must", JMLR 15, 2014.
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
    log_mass_ = std::log(sum_over(layout.dim, is_scalar(state.log_prior),
                                  [&](size_t i) { return std::exp(log_prior(i)); }));
    for (double& value : values) value = std::exp(value - log_mass_);
    state.start = state.anchor = layout.add_constant(values);
    set_rate(entropic_basis(layout.dim));
  }

  [[nodiscard]] Binding binding() const override {
    return {is_constant(settings.eta) ? FTRL_KERNELS(kConstantHedgeKernels)
                                      : FTRL_KERNELS(kHedgeKernels),
            capabilities()};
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

  /// The bound is KL(u || prior) / eta_T plus the sum of the mixability gaps.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& scratch) const override {
    Certificate result = certify_linear(u, scratch, [&](double eta) {
      const double divergence = sum_over(u, [&](size_t i) {
        return u[i] > 0 ? u[i] * (std::log(u[i]) - log_prior(i) + log_mass_) : 0;
      });
      return std::max(0.0, divergence) / eta;
    });
    if (is_constant(settings.eta)) result.bound += gaps_in_closed_form();
    return result;
  }

 private:
  [[nodiscard]] double log_prior(size_t i) const { return at(state_.log_prior, i); }

  /// At a constant rate the gaps add up to L + ln(sum prior exp(-eta G)) / eta.
  [[nodiscard]] double gaps_in_closed_form() const {
    const Point total(state_.sum, state_.region.dim);
    const double least = std::ranges::min(total);
    const double eta = state_.totals.eta;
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
            log_mass_;
    }
    return std::max(state_.totals.linear + (mean + mix / eta), 0.0);
  }

  const EntropyState& state_;
  double log_mass_;  // ln of the sum of exp(log_prior)
};

}  // namespace

std::unique_ptr<Algorithm> make_entropy(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<EntropyAlgorithm>(settings, layout, layout.add_core<EntropyState>());
}

}  // namespace ftrl::detail
