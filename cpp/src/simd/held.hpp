#pragma once

#include "simd/loops.hpp"

namespace ftrl::detail::FTRL_ISA {

/// An array for the length of a loop: in registers if the shape is unrolled, else where it is.
template <size_t Vectors>
struct Held {
  double* home;
  Vec part[Vectors];
  explicit FTRL_INLINE Held(double* array) : home(array) {
    unrolled<Vectors>([&](size_t k) FTRL_INLINE { part[k] = load(home + k * kLanes); });
  }
  [[nodiscard]] FTRL_INLINE Vec get(size_t i) const { return part[i / kLanes]; }
  FTRL_INLINE void set(size_t i, Vec v) { part[i / kLanes] = v; }
  FTRL_INLINE void put_back() const {
    unrolled<Vectors>([&](size_t k) FTRL_INLINE { store(home + k * kLanes, part[k]); });
  }
};
template <>
struct Held<0> {
  double* home;
  [[nodiscard]] FTRL_INLINE Vec get(size_t i) const { return load(home + i); }
  FTRL_INLINE void set(size_t i, Vec v) const { store(home + i, v); }
  static FTRL_INLINE void put_back() {}
};

}  // namespace ftrl::detail::FTRL_ISA
