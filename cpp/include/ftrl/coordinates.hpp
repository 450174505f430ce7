#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "ftrl/doubles.hpp"

namespace ftrl {

/// One number for each coordinate: a vector, or a scalar that stands for all of them.
class Coordinates {
 public:
  Coordinates(double scalar) : values_{scalar}, is_scalar_(true) {}
  Coordinates(std::vector<double> values) : values_(std::move(values)) {}
  template <detail::NumberRange Range>
  Coordinates(const Range& values) : values_(detail::copy_as_doubles(values)) {}
  Coordinates(std::initializer_list<double> values) : values_(values) {}

  [[nodiscard]] bool is_scalar() const { return is_scalar_; }
  /// The vector, or the scalar alone.
  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] double operator[](std::size_t i) const { return values_[is_scalar_ ? 0 : i]; }
  bool operator==(const Coordinates&) const = default;

 private:
  std::vector<double> values_;
  bool is_scalar_ = false;
};

}  // namespace ftrl
