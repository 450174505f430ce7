// Regularisers R: FTRL plays the minimiser of <G, x> + R(x) / eta. Constructors validate.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <variant>

#include "ftrl/coordinates.hpp"

namespace ftrl {

/// |x - center|^2 / 2. Unless given, the centre is a ball's own, and 0 on other domains.
class L2 {
 public:
  L2() = default;
  explicit L2(std::optional<Coordinates> center);
  explicit L2(std::initializer_list<double> center) : L2(Coordinates(center)) {}
  [[nodiscard]] const std::optional<Coordinates>& center() const { return center_; }
  bool operator==(const L2&) const = default;

 private:
  std::optional<Coordinates> center_;
};

/// |x|^2 / 2, and the penalty l1 |x|_1 + l2 |x|^2 / 2 charged every round (dual averaging).
/// Regret includes the penalty.
class ElasticNet {
 public:
  explicit ElasticNet(double l1_per_round, double l2_per_round = 0.0);
  [[nodiscard]] double l1_per_round() const { return l1_; }
  [[nodiscard]] double l2_per_round() const { return l2_; }
  bool operator==(const ElasticNet&) const = default;

 private:
  double l1_, l2_;
};

/// KL(x || prior) on the simplex: Hedge. The prior is positive, and is normalised for you.
class Entropy {
 public:
  Entropy() = default;
  explicit Entropy(std::optional<Coordinates> prior);
  explicit Entropy(std::initializer_list<double> prior) : Entropy(Coordinates(prior)) {}
  [[nodiscard]] const std::optional<Coordinates>& prior() const { return prior_; }
  bool operator==(const Entropy&) const = default;

 private:
  std::optional<Coordinates> prior_;
};

/// Your own regulariser R, `strong_convexity`-strongly convex in a norm whose dual is `dual_norm`
/// (Euclidean if empty). If a function throws, the learner stays between two rounds.
class MirrorMap {
 public:
  /// Writes to `x` the minimiser over the domain of R(x) - <theta, x>.
  using Argmin = std::function<void(std::span<const double> theta, std::span<double> x)>;
  using Function = std::function<double(std::span<const double>)>;

  MirrorMap(Argmin argmin, Function value, double strong_convexity = 1.0, Function dual_norm = {});
  [[nodiscard]] const Argmin& argmin() const { return argmin_; }
  [[nodiscard]] const Function& value() const { return value_; }
  [[nodiscard]] double strong_convexity() const { return strong_convexity_; }
  [[nodiscard]] const Function& dual_norm() const { return dual_norm_; }

 private:
  Argmin argmin_;
  Function value_;
  double strong_convexity_;
  Function dual_norm_;
};

using Regularizer = std::variant<L2, ElasticNet, Entropy, MirrorMap>;

}  // namespace ftrl
