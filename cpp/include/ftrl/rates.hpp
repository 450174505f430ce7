// Learning rates eta. A larger rate means weaker regularisation. Constructors validate.
// B is the domain's radius as the regulariser sees it: B^2 = 2 max (R(u) - R(first action)).
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

namespace ftrl {

/// The constant B / (V sqrt(2 T)), for T rounds of gradients whose norm is at most V.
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

/// scale / sqrt(S), S the sum of squared gradient norms so far. Needs no tuning: the default scale
/// is B / sqrt(2), or 1 on an unbounded domain.
class Adaptive {
 public:
  Adaptive() = default;
  explicit Adaptive(std::optional<double> scale);
  [[nodiscard]] std::optional<double> scale() const { return scale_; }
  bool operator==(const Adaptive&) const = default;

 private:
  std::optional<double> scale_;
};

/// A double is a constant rate, positive and finite.
using Rate = std::variant<double, Tuned, Adaptive>;

}  // namespace ftrl
