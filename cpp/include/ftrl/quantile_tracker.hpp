#pragma once

#include "ftrl/handle.hpp"
#include "ftrl/keys.hpp"
#include "ftrl/trace.hpp"

namespace ftrl {

/// Plays a threshold that covers the share `quantile` of the scores, in the long run, on any
/// stream. A miss raises it by eta * quantile, and a cover lowers it by eta * (1 - quantile).
///
/// A score is judged against the threshold that was published for it, however late it comes. A NaN
/// teaches nothing. While the scores have all been positive, no threshold is negative.
class QuantileTracker : public detail::Handle {
 public:
  static constexpr const char* kName = "QuantileTracker";
  using Handle::Handle;
  using Handle::reset;

  /// With no `eta`, the threshold also follows the level and the spread of the scores, and `start`
  /// is only the first one.
  explicit QuantileTracker(double quantile, std::optional<double> eta = std::nullopt,
                           double start = 0.0);

  /// The predictions are the thresholds played, and the losses are their pinball losses.
  Trace learn(const Doubles& scores, const Delay& delay = std::size_t{0});
  /// One such round. Returns the threshold that it played.
  double learn_one(double score);

  /// Returns the threshold, and keeps it under a key that is not already waiting.
  double issue(const Key& key);
  /// Judges a score against what was issued under the key, and returns its loss.
  double resolve(const Key& key, double score);
  void cancel(const Key& key);
  /// The keys that were issued, and neither resolved nor cancelled, in ascending order.
  [[nodiscard]] std::vector<Key> waiting() const;

  [[nodiscard]] double cumulative_loss() const;
  /// The threshold to play now.
  [[nodiscard]] double threshold() const;
  /// The share of the scores used that were at most their threshold; NaN before the first.
  [[nodiscard]] double coverage() const;
  /// A proven bound on |coverage() - quantile|, up to rounding.
  [[nodiscard]] double coverage_bound() const;
};

}  // namespace ftrl
