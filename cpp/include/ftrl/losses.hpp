// Losses of a prediction p against a label y, for `learn`. Below, r = y - p, and s is +1 for a
// label of 1, and -1 for 0 or -1. At a kink the derivative is 0.
#pragma once

#include <variant>

namespace ftrl {
namespace losses {

/// r^2 / 2.
struct Squared {};

/// |r|.
struct Absolute {};

/// max(q r, (q - 1) r), for 0 < q < 1.
class Pinball {
 public:
  explicit Pinball(double quantile);
  [[nodiscard]] double quantile() const { return quantile_; }

 private:
  double quantile_;
};

/// r^2 / 2 up to |r| = delta, then linear.
class Huber {
 public:
  explicit Huber(double delta);
  [[nodiscard]] double delta() const { return delta_; }

 private:
  double delta_;
};

/// exp(p) - y p, for y >= 0.
struct Poisson {};

/// -ln p, for rows of price relatives. It takes no labels.
struct LogWealth {};

/// ln(1 + exp(-s p)).
struct Logistic {};

/// max(0, 1 - s p).
struct Hinge {};

}  // namespace losses

using Loss = std::variant<losses::Squared, losses::Absolute, losses::Pinball, losses::Huber,
                          losses::Poisson, losses::LogWealth, losses::Logistic, losses::Hinge>;

}  // namespace ftrl
