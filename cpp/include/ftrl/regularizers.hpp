// Regularisers R: FTRL plays the minimiser of <G, x> + R(x) / eta. Constructors validate.
#pragma once

#include <optional>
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

using Regularizer = std::variant<L2>;

}  // namespace ftrl
