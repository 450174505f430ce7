// Learning rates eta. A larger rate means weaker regularisation. Constructors validate.
// B is the domain's radius as the regulariser sees it: B^2 = 2 max (R(u) - R(first action)).
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <variant>
#include <vector>

#include "ftrl/doubles.hpp"

namespace ftrl {

/// The constant B / (V sqrt(2 T)), for T rounds of gradients whose norm is at most V.
/// Under Entropy it is sqrt(8 ln(dim) / T) / V, and V bounds each gradient's range.
class Tuned {
 public:
  Tuned(std::int64_t horizon, double gradient_bound);
  [[nodiscard]] std::int64_t horizon() const { return horizon_; }
  [[nodiscard]] double gradient_bound() const { return gradient_bound_; }
  bool operator==(const Tuned&) const = default;

 private:
  std::int64_t horizon_;
  double gradient_bound_;
};

/// scale / sqrt(t).
class InverseSqrt {
 public:
  explicit InverseSqrt(double scale);
  [[nodiscard]] double scale() const { return scale_; }
  bool operator==(const InverseSqrt&) const = default;

 private:
  double scale_;
};

/// For an unknown horizon: epoch k lasts 2^k rounds, restarts from the centre, and uses
/// B / (V sqrt(2^k)), or under Entropy the rate that Tuned has for 2^k rounds.
class Doubling {
 public:
  explicit Doubling(double gradient_bound);
  [[nodiscard]] double gradient_bound() const { return gradient_bound_; }
  bool operator==(const Doubling&) const = default;

 private:
  double gradient_bound_;
};

namespace detail {
class ScaleFreeRate {
 public:
  explicit ScaleFreeRate(std::optional<double> scale = std::nullopt);
  [[nodiscard]] std::optional<double> scale() const { return scale_; }
  bool operator==(const ScaleFreeRate&) const = default;

 private:
  std::optional<double> scale_;
};
}  // namespace detail

/// Adaptive(scale = default): scale / sqrt(S), S the sum of squared gradient norms so far. The
/// default scale is B / sqrt(2), or 1 on an unbounded domain. Under Entropy it is AdaHedge's rate
/// times `scale`. For OGD, S includes the current gradient and the default is diameter / sqrt(2);
/// under Entropy it sums squared ranges, and the default is 2 sqrt(ln dim). On a simplex, a norm is
/// that of the gradient less its mean.
struct Adaptive : detail::ScaleFreeRate {
  using ScaleFreeRate::ScaleFreeRate;
  bool operator==(const Adaptive&) const = default;
};

/// AdaGrad(scale = default): the adaptive rate for each coordinate apart.
struct AdaGrad : detail::ScaleFreeRate {
  using ScaleFreeRate::ScaleFreeRate;
  bool operator==(const AdaGrad&) const = default;
};

/// Your own eta_1, eta_2, ..., which must never rise.
class Rates {
 public:
  using Function = std::function<double(std::uint64_t)>;

  /// The last value repeats.
  explicit Rates(std::vector<double> values);
  template <detail::NumberRange Range>
  explicit Rates(const Range& values) : Rates(detail::copy_as_doubles(values)) {}
  explicit Rates(std::initializer_list<double> values) : Rates(std::vector<double>(values)) {}
  /// A function of t = 1, 2, ... If it rises or throws, the learner stays between two rounds.
  explicit Rates(Function function);
  [[nodiscard]] const std::vector<double>& values() const { return values_; }
  [[nodiscard]] const Function& function() const { return function_; }

 private:
  std::vector<double> values_;
  Function function_;
};

/// A std::variant. A number is a constant rate, positive and finite.
using Rate = detail::NumberOr<double, Tuned, InverseSqrt, Doubling, Adaptive, AdaGrad, Rates>;

}  // namespace ftrl
