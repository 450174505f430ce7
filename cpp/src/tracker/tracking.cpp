#include "tracker/tracking.hpp"

namespace ftrl::detail {
TrackerState Tracking::with_first_score(TrackerState state, double score, double rate) {
  constexpr size_t kKept = TrackerState{}.first_scores.size();
  const auto before = static_cast<size_t>(state.used);
  std::array<double, kKept + 1> scores{};
  std::ranges::copy(state.first_scores, scores.begin());
  scores.at(before) = score;
  std::copy_n(scores.begin(), kKept, state.first_scores.begin());
  state.first_count = static_cast<double>(std::min(before + 1, kKept));

  const auto median_of = [&](auto measure) {
    std::array<double, kKept + 1> sorted{};
    for (size_t k = 0; k <= kKept; ++k)
      sorted.at(k) = k <= before ? measure(scores.at(k)) : kInfinity;
    std::ranges::sort(sorted);
    return sorted.at((before + 1) / 2);
  };
  const double middle = median_of([](double each) { return each; });
  const double scatter = median_of([&](double each) { return std::abs(each - middle); });
  const double most = 20 * (scatter > 0 ? scatter : std::abs(middle));  // counts often tie
  state.spread = state.peak = state.record = 0;
  double followed = 0;
  for (const double each : std::span(scores).first(before + 1)) {
    if (std::abs(each - middle) <= most) follow_score(state, each, followed++, rate);
  }
  return state;
}

Tracking::Tracking(const TrackerArguments& given, bool is_for_sizes)
    : TrackerArguments(given), is_for_sizes_(is_for_sizes) {
  require_finite("start", std::span(&start, 1));
  quantile = losses::Pinball(quantile).quantile();
  if (eta) eta = rate_scale("eta", *eta);
  start = within_limit("start", start);
  lead_ = std::log(quantile / (1 - quantile)) / std::log(4.0);  // as for a logistic distribution
  // The memory must outlast the wait for a miss, or for a cover.
  rate_ = std::min({0.03, quantile, 1 - quantile});
}

double Tracking::coverage(const TrackerState& state) {
  return state.used == 0 ? std::nan("") : state.covered / state.used;
}

double Tracking::coverage_bound(const TrackerState& state) {
  return state.used == 0 ? kInfinity : (state.reach + state.lifted) / state.used;
}

void Tracking::require_valid(const TrackerState& state) {
  if (!is_count(state.used) || !is_count(state.covered) || !is_count(state.lifted) ||
      state.covered > state.used || state.lifted > state.covered ||
      state.first_count > static_cast<double>(state.first_scores.size()) ||
      std::min({state.reach, state.spread, state.peak, state.record, state.lag}) < 0)
    refuse("a total is out of range");
}

void Tracking::require_valid(const Threshold& ticket) {
  if (ticket.step <= 0 || !is_count(ticket.used)) refuse("a waiting round is out of range");
}

}  // namespace ftrl::detail
