#pragma once

#include "ftrl/handle.hpp"
#include "ftrl/trace.hpp"

namespace ftrl {

/// Plays a threshold that covers the share `quantile` of the scores, in the long run, on any
/// stream. A miss raises it by eta * quantile, and a cover lowers it by eta * (1 - quantile).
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
  Trace learn(std::span<const double> scores);
  /// One such round. Returns the threshold that it played.
  double learn_one(double score);

  [[nodiscard]] double cumulative_loss() const;
  /// The threshold to play now.
  [[nodiscard]] double threshold() const;
  /// The share of the scores that were at most their threshold; NaN before the first.
  [[nodiscard]] double coverage() const;
  /// A proven bound on |coverage() - quantile|, up to rounding.
  [[nodiscard]] double coverage_bound() const;
};

}  // namespace ftrl
