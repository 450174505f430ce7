#include "learners/entropy/prior.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ftrl::detail {

void set_prior(EntropyState& state, const Domain& domain, const Entropy& entropy, Layout& layout) {
  require_combination(is<Simplex>(domain), "Entropy", name_of(domain), "Simplex, or L2");
  require_combination(!cap_of(domain), "Entropy", "a Simplex with upper", "L2");
  const Coordinates prior = entropy.prior().value_or(1.0);
  require_fit("prior", prior, layout.dim);

  const double top = std::log(std::ranges::max(prior.values()));
  std::vector<double> values(prior.values().begin(), prior.values().end());
  for (double& value : values) value = std::log(value) - top;
  state.log_prior = layout.add_constant(values);
  state.log_mass = std::log(sum_over(layout.dim, is_scalar(state.log_prior),
                                     [&](size_t i) { return std::exp(at(state.log_prior, i)); }));
  for (double& value : values) value = std::exp(value - state.log_mass);
  state.start = state.anchor = layout.add_constant(values);
}

RateBasis entropic_basis(size_t dim) {
  const double log_dim = std::log(static_cast<double>(std::max<size_t>(dim, 2)));
  const double radius = std::sqrt(8 * log_dim);
  return {radius * std::numbers::sqrt2, radius, RateKind::kAdaHedge, 1, log_dim};
}

void prior_on_leaders(const EntropyState& state, const double* total, std::span<double> u) {
  const double least = *std::min_element(total, total + u.size());
  double top = -kInfinity;
  for (size_t i = 0; i < u.size(); ++i) {
    if (total[i] == least) top = std::max(top, at(state.log_prior, i));
  }
  const double mass = sum_over(u, [&](size_t i) {
    return u[i] = total[i] == least ? std::exp(at(state.log_prior, i) - top) : 0;
  });
  for (double& weight : u) weight /= mass;
}

double divergence_from_prior(const EntropyState& state, Point u) {
  return std::max(
      0.0, sum_over(u, [&](size_t i) {
        return u[i] > 0 ? u[i] * (std::log(u[i]) - at(state.log_prior, i) + state.log_mass) : 0;
      }));
}

double telescoped_gaps(const EntropyState& state, double rate) {
  const Point total(state.sum, state.region.dim);
  const double least = std::ranges::min(total);
  const double eta = std::clamp(rate, kLeastDouble, std::numeric_limits<double>::max());
  const auto prior = [&](size_t i) { return at(state.anchor, i); };
  const double mean = sum_over(total, [&](size_t i) { return prior(i) * (total[i] - least); });
  // The plain logarithm would cancel at a small rate, and the other one at a large rate.
  double mix = 0;
  if (eta * mean < 0.5) {
    mix = std::log1p(sum_over(
        total, [&](size_t i) { return prior(i) * std::expm1(-eta * (total[i] - least)); }));
  } else {
    const auto logit = [&](size_t i) { return at(state.log_prior, i) - eta * (total[i] - least); };
    double top = -kInfinity;
    for (size_t i = 0; i < total.size(); ++i) top = std::max(top, logit(i));
    mix = top + std::log(sum_over(total, [&](size_t i) { return std::exp(logit(i) - top); })) -
          state.log_mass;
  }
  return state.totals.linear + (mean + mix / eta);
}

}  // namespace ftrl::detail
