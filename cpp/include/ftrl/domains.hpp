// The closed convex sets in which a learner plays. Constructors validate.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ftrl/coordinates.hpp"

namespace ftrl {

/// No constraint.
struct Reals {
  bool operator==(const Reals&) const = default;
};

/// lower <= x <= upper in each coordinate. Bounds may be infinite.
class Box {
 public:
  Box(Coordinates lower, Coordinates upper);
  [[nodiscard]] const Coordinates& lower() const { return lower_; }
  [[nodiscard]] const Coordinates& upper() const { return upper_; }
  bool operator==(const Box&) const = default;

 private:
  Coordinates lower_, upper_;
};

namespace detail {
class NormBall {
 public:
  explicit NormBall(double radius = 1.0, std::optional<Coordinates> center = std::nullopt);
  NormBall(double radius, std::initializer_list<double> center)
      : NormBall(radius, Coordinates(center)) {}
  [[nodiscard]] double radius() const { return radius_; }
  [[nodiscard]] const std::optional<Coordinates>& center() const { return center_; }
  bool operator==(const NormBall&) const = default;

 private:
  double radius_;
  std::optional<Coordinates> center_;
};
}  // namespace detail

/// Ball(radius = 1, center = origin): the Euclidean ball.
struct Ball : detail::NormBall {
  using NormBall::NormBall;
  bool operator==(const Ball&) const = default;
};

/// L1Ball(radius = 1, center = origin): sum |x_i - center_i| <= radius.
struct L1Ball : detail::NormBall {
  using NormBall::NormBall;
  bool operator==(const L1Ball&) const = default;
};

/// Probability vectors, with no entry above `upper` if it is given. It needs dim * upper >= 1.
struct Simplex {
  Simplex() = default;
  explicit Simplex(std::optional<double> upper);
  [[nodiscard]] std::optional<double> upper() const { return upper_; }
  bool operator==(const Simplex&) const = default;

 private:
  std::optional<double> upper_;
};

using Domain = std::variant<Reals, Box, Ball, L1Ball, Simplex>;

/// The point of the domain nearest to `point`. Right for every finite input.
[[nodiscard]] std::vector<double> project(const Domain& domain, const Doubles& point);
/// Projects each row of the row-major matrix `points` into `out`, which may be `points` itself.
void project(const Domain& domain, const Doubles& points, std::size_t dim, std::span<double> out);

/// Whether `point` breaks no constraint by more than `tolerance`, beyond the rounding of a norm or
/// a sum. A point that is not finite is in no domain.
[[nodiscard]] bool contains(const Domain& domain, const Doubles& point, double tolerance = 1e-9);

}  // namespace ftrl
