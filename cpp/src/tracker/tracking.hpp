// The arithmetic of a tracker. A Mixture that has a coverage holds one too.
//
// Quantile tracking: A. Angelopoulos, E. Candes and R. Tibshirani, "Conformal PID Control for Time
// Series Prediction", 2023. The form with no eta is ours.
//
// With E = quantile * scores - covered, the threshold is centre + step * E. A score raises E only
// if the E of its own threshold was below z = (score - centre) / step, and lowers it only if that
// was at least z. Each score moves E by less than 1. So |E| stays within the largest of |z| + 1 +
// the scores used meanwhile, however the centre and the step move.
#pragma once

#include <array>
#include <cstring>

#include "saving/fields.hpp"
#include "support/plain.hpp"
#include "support/xxh64.hpp"

namespace ftrl::detail {

/// Doubles alone, counts too, so that it can be part of a packed state.
struct TrackerState {
  double used, covered;  // scores
  double lifted;         // those covered only because a negative threshold was raised to 0
  double reach;          // a bound on |E|
  double least;          // score
  // With no eta: running means of the scores and of their distance from that mean, a fading maximum
  // of that distance, and the largest that ever counted.
  double level, spread, peak, record;
  double lag;  // the scores used while the last one waited
  std::array<double, 4> first_scores;
  double first_count;  // of those, which is 0 in a tracker that format 2 saved
};

/// What was published for one score: its ticket.
struct Threshold {
  double published;
  double aimed, centre, step;  // aimed = centre + step * E
  double used;                 // at the time
};

template <class Record>
constexpr size_t kDoublesIn = sizeof(Record) / sizeof(double);
void pack_into(double* packed, const auto& record) { std::memcpy(packed, &record, sizeof record); }

struct TrackerArguments {
  double quantile;
  std::optional<double> eta;
  double start;
  std::vector<Field> fields() {
    return {{"quantile", &quantile}, {"eta", &eta}, {"start", &start}};
  }
};

class Tracking : public TrackerArguments {
 public:
  /// Checks them. With `is_for_sizes`, no threshold is negative even once a score has been 0.
  explicit Tracking(const TrackerArguments& given, bool is_for_sizes = false);

  [[nodiscard]] Threshold threshold(const TrackerState& state) const;
  /// Judges a score against what was published for it. A NaN changes nothing.
  void use(TrackerState& state, const Threshold& threshold, double score) const;

  static double coverage(const TrackerState& state);
  static double coverage_bound(const TrackerState& state);
  /// For what was loaded, and is finite.
  static void require_valid(const TrackerState& state);
  static void require_valid(const Threshold& ticket);

 private:
  static constexpr double kLeastStep = 1e-290;

  /// Feedback that is late overshoots, so it is taken at this share of its strength.
  static double calm_of(const TrackerState& state) {
    return state.lag > 0 ? 4 / (4 + state.lag) : 1;
  }

  /// `before` scores came before this one. The first ones weigh equally, and later ones by `rate`.
  static FTRL_INLINE void follow_score(TrackerState& state, double score, double before,
                                       double rate) {
    if (before == 0) {
      state.level = score;
      return;
    }
    // A wild score counts in full only if one like it came a short while before. A size that is new
    // is let in by a factor of ten a round.
    const double most = before == 1 ? kInfinity : std::max(6 * state.spread, state.peak);
    const double gap = std::clamp(score - state.level, -most, most);
    const double credible = state.record > 0 ? std::max(10 * most, state.record) : kInfinity;
    state.peak =
        std::max(std::min(std::abs(score - state.level), credible), (1 - rate) * state.peak);
    state.record = std::max(state.record, std::abs(gap));
    state.level += std::max(rate, 1 / (before + 1)) * gap;
    state.spread += std::max(rate, 1 / before) * (std::abs(gap) - state.spread);
  }

  /// The first scores have no past to be judged by, so they are judged by each other: it starts
  /// afresh with each, and leaves out those that are far from their median.
  [[gnu::noinline]] static TrackerState with_first_score(TrackerState state, double score,
                                                         double rate);

  bool is_for_sizes_;
  double lead_;  // with no eta: how many spreads above the level the quantile is first taken to be
  double rate_;  // at which the level and the spread follow the scores
};

FTRL_INLINE inline Threshold Tracking::threshold(const TrackerState& state) const {
  const double shortfall = quantile * state.used - (state.covered - state.lifted);
  double centre = start;
  double step = eta.value_or(kLeastStep);
  if (!eta && state.used > 0) {
    // On constant scores too, a step must move the threshold.
    step = std::max({0.3 * state.spread, 0x1p-40 * std::abs(state.level), kLeastStep});
    centre = state.level + lead_ * state.spread;
    // Only a shortfall that costs under half a point of coverage is taken calmly.
    if (const double slack = std::min(0.005 * state.used, state.lag); slack > 0)
      centre -= step * (1 - calm_of(state)) * std::clamp(shortfall, -slack, slack);
  }
  const double aimed = centre + step * shortfall;
  const bool is_lifted = aimed < 0 && (is_for_sizes_ || state.least > 0);
  return {is_lifted ? 0 : aimed, aimed, centre, step, state.used};
}

FTRL_INLINE inline void Tracking::use(TrackerState& state, const Threshold& threshold,
                                      double score) const {
  if (std::isnan(score)) return;
  state.lag = std::max(state.used - threshold.used, 0.0);
  // The second term is for the rounding of the threshold.
  const double z =
      (std::abs(score - threshold.centre) + 0x1p-52 * std::abs(score)) / threshold.step;
  state.reach = std::clamp(z + 1 + state.lag, state.reach, state.reach + 1);
  if (!eta) {
    const double rate = rate_ * calm_of(state);
    if (state.used > state.first_count) [[likely]] {
      follow_score(state, score, state.used, rate);
    } else {
      state = with_first_score(state, score, rate);
    }
  }
  state.least = state.used > 0 ? std::min(state.least, score) : score;
  state.covered += score <= threshold.published ? 1 : 0;
  // If these steered, a long run of zeros would be paid for by as long a run of misses.
  if (threshold.aimed < threshold.published && score > threshold.aimed && score <= 0)
    state.lifted += 1;
  state.used += 1;
}

}  // namespace ftrl::detail
