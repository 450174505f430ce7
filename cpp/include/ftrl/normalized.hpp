#pragma once

#include <cstddef>

#include "ftrl/learner.hpp"
#include "ftrl/snapshot.hpp"

namespace ftrl {

struct NormalizedOptions {
  double alpha = 1.0;          ///< scales every rate; it needs no tuning to the data's units
  bool fit_intercept = false;  ///< a feature equal to 1
  /// Below 1, a coordinate's rate rises by the inverse of this each time that it is touched. The
  /// weight stays, and the rate stops falling, which suits data that drifts.
  double rate_decay = 1.0;
  /// Keep the certificate. With an intercept, a comparator may have its own as one more entry.
  bool track_regret = false;
};

/// FTRL-Proximal on features divided by their largest size so far, with a damped step. Rescaling a
/// feature changes no prediction, and rescaling the targets of a regression rescales them.
///
/// It learns from labelled rows alone, under losses::Logistic, Squared, Absolute or Pinball, so
/// `step`, `update` and `run` throw. `predict` clips each feature to the largest size seen. A round
/// costs O(non-zeros), and the state takes 24 bytes a column, or 32 with `track_regret`.
class NormalizedFTRL : public Learner {
 public:
  explicit NormalizedFTRL(std::size_t dim, const NormalizedOptions& options = {});
  [[nodiscard]] Snapshot snapshot() const { return Snapshot(*this); }
};

}  // namespace ftrl
