// exp and log without calls into the C library, on a double or on a vector. Good to 2 ulp.
#pragma once

#include "simd/vector.hpp"

namespace ftrl::detail::FTRL_ISA {

FTRL_INLINE inline std::int64_t bits_of(double v) { return __builtin_bit_cast(std::int64_t, v); }
FTRL_INLINE inline double from_bits(std::int64_t v) { return __builtin_bit_cast(double, v); }

// ln 2 in two parts; the first has few enough bits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42fefa38p-1;
constexpr double kLn2Low = 0x1.ef35793c7673p-45;
/// Adding this rounds to an integer, and leaves that integer in the low bits.
constexpr double kRounder = 0x1.8p52;

/// c[First] + c[First + 1] x + ..., Count terms, in Estrin's order: the chain is log(Count) long.
template <size_t First, size_t Count, class V, size_t N>
FTRL_INLINE inline V polynomial(const double (&c)[N], V x) {
  if constexpr (Count == 1) {
    return like(x, c[First]);
  } else {
    constexpr size_t kLow = Count > 8 ? 8 : (Count > 4 ? 4 : (Count > 2 ? 2 : 1));
    V power = x;
    if constexpr (kLow >= 2) power *= power;
    if constexpr (kLow >= 4) power *= power;
    if constexpr (kLow >= 8) power *= power;
    return fma(polynomial<First + kLow, Count - kLow>(c, x), power, polynomial<First, kLow>(c, x));
  }
}

/// exp(x) = scale * (1 + rest), where scale is a power of two and |rest| < 0.42.
template <class V>
struct Exponential {
  V scale, rest;
  FTRL_INLINE V value() const { return fma(scale, rest, scale); }
  FTRL_INLINE V minus_one() const { return fma(scale, rest, scale - 1.0); }
};

constexpr double kInverseFactorials[] = {
    1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,      1.0 / 720,       1.0 / 5040,
    1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};

/// Up to this size, short series are as good as the whole functions, in a third of the time.
constexpr double kSmallArgument = 1.0 / 16;

template <class V>
FTRL_INLINE inline V small_expm1(V x) {
  return fma(polynomial<0, 8>(kInverseFactorials, x), x * x, x);
}

template <class V>
FTRL_INLINE inline V small_log1p(V x) {
  static constexpr double kInverses[] = {-1.0 / 2,  1.0 / 3,  -1.0 / 4,  1.0 / 5,
                                         -1.0 / 6,  1.0 / 7,  -1.0 / 8,  1.0 / 9,
                                         -1.0 / 10, 1.0 / 11, -1.0 / 12, 1.0 / 13};
  return fma(polynomial<0, 12>(kInverses, x), x * x, x);
}

// NOLINTBEGIN(bugprone-signed-bitwise): exponents are signed, and C++20 defines their shifts

/// For x <= 709. Below about -708.7, and at -inf, the result is 0.
template <class V>
FTRL_INLINE inline Exponential<V> exponential(V x) {
  x = max(x, like(x, -709.0));  // which rounds to the exponent of zero
  const V biased = fma(x, like(x, 0x1.71547652b82fep0), like(x, kRounder + 1023));
  const V k = biased - (kRounder + 1023);
  const V r = fma(k, like(x, -kLn2Low), fma(k, like(x, -kLn2High), x));
  return {from_bits((bits_of(biased) & 2047) << 52),
          fma(polynomial<0, 12>(kInverseFactorials, r), r * r, r)};
}

/// ln(u + correction), for a normal u > 0 and a correction below its last digit.
template <class V>
FTRL_INLINE inline V logarithm(V u, V correction) {
  static constexpr double kOddInverses[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                            2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
  // u = 2^k (1 + f) with 1 + f in [sqrt(1/2), sqrt(2)), and ln(1 + f) = 2 atanh(f / (2 + f)).
  const auto exponent = (bits_of(u) - bits_of(0x1.6a09e667f3bcdp-1)) >> 52;
  const V f = from_bits(bits_of(u) - (exponent << 52)) - 1.0;
  const V k = from_bits(exponent + bits_of(kRounder)) - kRounder;
  const V s = f / (2.0 + f);
  const V tail = fma(polynomial<0, 10>(kOddInverses, s * s), s * s, -f);
  return fma(k, like(u, kLn2High), f + fma(s, tail, fma(k, like(u, kLn2Low), correction / u)));
}

// NOLINTEND(bugprone-signed-bitwise)

template <class V>
FTRL_INLINE inline V log(V u) {
  return logarithm(u, V{});
}

/// ln(1 + x), for x > -1.
template <class V>
FTRL_INLINE inline V log1p(V x) {
  const V u = 1.0 + x;
  return logarithm(u, x - (u - 1.0));
}

}  // namespace ftrl::detail::FTRL_ISA
