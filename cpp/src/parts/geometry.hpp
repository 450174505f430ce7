// A domain at a known dimension, laid out for the kernels.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/core.hpp"
#include "parts/domains.hpp"
#include "support/buffer.hpp"

namespace ftrl::detail {

inline double at(Broadcast values, size_t i) { return values.data[i & values.mask]; }
inline bool is_scalar(Broadcast values) { return values.mask == 0; }
inline bool is_zero(Broadcast values) { return is_scalar(values) && values.first == 0; }

/// The storage behind a Broadcast. A vector of equal entries is held as a scalar.
class BroadcastBuffer {
 public:
  explicit BroadcastBuffer(const Coordinates& coordinates = 0.0);
  [[nodiscard]] Broadcast broadcast() const { return {values_.data(), mask_, *values_.data()}; }

 private:
  Buffer values_;
  size_t mask_;
};

/// term(0) + ... + term(dim - 1), with one call if the terms are known to be equal.
template <class Term>
double sum_over(size_t dim, bool equal, Term&& term) {
  if (equal) return static_cast<double>(dim) * term(0);
  double sum = 0;
  for (size_t i = 0; i < dim; ++i) sum += term(i);
  return sum;
}

/// The Euclidean norm of entry(0..size), at any scale.
template <class Entry>
double length(size_t size, bool equal, Entry&& entry) {
  double largest = 0;
  for (size_t i = 0; i < (equal ? 1 : size); ++i) largest = std::max(largest, std::abs(entry(i)));
  if (largest == 0 || std::isinf(largest)) return largest;
  return largest * std::sqrt(sum_over(size, equal, [&](size_t i) {
           const double scaled = entry(i) / largest;
           return scaled * scaled;
         }));
}

class Geometry {
 public:
  /// With `scale`, the domain is multiplied by it.
  Geometry(const Domain& domain, size_t dim, double scale = 1);

  [[nodiscard]] const Region& region() const { return region_; }
  [[nodiscard]] bool bounded() const { return region_.diameter < kInfinity; }
  /// Whether each coordinate is constrained apart from the others, or not at all.
  [[nodiscard]] bool has_coordinate_bounds() const {
    return region_.kind == DomainKind::kReals || region_.kind == DomainKind::kBox;
  }
  [[nodiscard]] bool contains(std::span<const double> point, double tolerance) const;
  /// The projection of `point`.
  [[nodiscard]] Coordinates nearest(const Coordinates& point) const;
  /// B, where B^2 is the largest |u - start|^2 - |anchor - start|^2, and anchor = nearest(start).
  [[nodiscard]] double radius_about(Broadcast start, Broadcast anchor) const;
  /// B^2 for coordinate i of a box.
  [[nodiscard]] double squared_radius_about(Broadcast start, Broadcast anchor, size_t i) const;

 private:
  BroadcastBuffer lower_{-kInfinity}, upper_{kInfinity}, center_;
  Region region_{};
};

}  // namespace ftrl::detail
