#pragma once

#include <cstddef>
#include <span>

#include "ftrl/learner.hpp"

namespace ftrl {

struct RidgeOptions {
  double l2 = 1.0;  ///< the penalty is l2 |x|^2 / 2
  /// Below 1, past losses are multiplied by it after each round, and so is the regret. The penalty
  /// is topped up, so that directions which no row visits stay under control.
  double discount = 1.0;
  /// Forecast as Vovk, Azoury and Warmuth do: divide by 1 + a' A^-1 a, so that unfamiliar rows are
  /// shrunk towards 0. The bound then depends on the labels and not on the errors.
  bool vaw = false;
  /// Unpenalised. A comparator may have its own as one more entry, and `best_action` has.
  bool fit_intercept = false;
};

/// Exact online least squares: the action is the ridge regression on all rows so far. A round costs
/// O(dim^2), and dim is at most 4,096. `regret` is the true one. It learns from labelled rows
/// alone, under losses::Squared, so `step`, `update` and `run` throw.
class OnlineRidge : public Learner {
 public:
  explicit OnlineRidge(std::size_t dim, const RidgeOptions& options = {});

  using Learner::learn;
  using Learner::learn_one;
  Trace learn(const Rows& rows, const Doubles& y, const RunOptions& options = {}) {
    return learn(rows, y, losses::Squared(), options);
  }
  double learn_one(const Doubles& values, double y, double sample_weight = 1.0) {
    return learn_one(values, y, losses::Squared(), sample_weight);
  }
};

}  // namespace ftrl
