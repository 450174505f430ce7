// The vector type and the few operations that differ between instruction sets.
// The build defines FTRL_ISA, a namespace of its own for each set, and FTRL_LANES.
// Kernels use no standard-library template: its code would be shared between the sets.
#pragma once

#include "support/plain.hpp"

#if defined(__x86_64__) && FTRL_LANES == 2
#include <emmintrin.h>
#elif defined(__x86_64__)
// GCC 12 warns of the deliberately undefined operands inside its own intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace ftrl::detail::FTRL_ISA {

constexpr size_t kLanes = FTRL_LANES;
using Vec = double __attribute__((vector_size(8 * kLanes)));
using Bits = decltype(Vec{} < Vec{});
using Pair = double __attribute__((vector_size(16)));
using Floats = float __attribute__((vector_size(4 * kLanes)));

#if defined(__clang__)
#define FTRL_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define FTRL_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, Bits{__VA_ARGS__})
#endif

FTRL_INLINE inline Vec splat(double value) { return value - Vec{}; }
FTRL_INLINE inline Bits bits_of(Vec v) { return __builtin_bit_cast(Bits, v); }
FTRL_INLINE inline Vec from_bits(Bits v) { return __builtin_bit_cast(Vec, v); }

// Scalar twins, so that one formula serves a single round and a vector of rounds.
FTRL_INLINE inline double min(double a, double b) { return a < b ? a : b; }
FTRL_INLINE inline double max(double a, double b) { return a > b ? a : b; }
FTRL_INLINE inline double sqrt(double a) { return __builtin_sqrt(a); }
FTRL_INLINE inline double abs(double a) { return __builtin_fabs(a); }
FTRL_INLINE inline bool is_finite(double a) { return abs(a) < kInfinity; }
FTRL_INLINE inline double like(double /*type*/, double value) { return value; }
FTRL_INLINE inline Vec like(Vec /*type*/, double value) { return splat(value); }

#if FTRL_LANES > 2 || defined(__aarch64__)
FTRL_INLINE inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
#else
FTRL_INLINE inline double fma(double a, double b, double c) { return a * b + c; }
#endif

// fma is a * b + c and fnma is c - a * b, rounded once where the hardware can.
// A Mask selects the first lanes. Masked reads and writes touch no memory past them.
#if FTRL_LANES == 8

using Mask = __mmask8;
FTRL_INLINE inline Mask first_lanes(size_t count) { return static_cast<Mask>((1U << count) - 1); }
FTRL_INLINE inline Vec load(const double* p) { return _mm512_loadu_pd(p); }
FTRL_INLINE inline Vec load(const float* p) { return _mm512_cvtps_pd(_mm256_loadu_ps(p)); }
FTRL_INLINE inline Vec load(const double* p, Mask m) { return _mm512_maskz_loadu_pd(m, p); }
FTRL_INLINE inline Vec load(const float* p, Mask m) {
  return _mm512_cvtps_pd(_mm256_maskz_loadu_ps(m, p));
}
FTRL_INLINE inline void store(double* p, Vec v) { _mm512_storeu_pd(p, v); }
FTRL_INLINE inline void store(double* p, Vec v, Mask m) { _mm512_mask_storeu_pd(p, m, v); }
FTRL_INLINE inline Vec blend(Mask m, Vec in, Vec out) { return _mm512_mask_blend_pd(m, out, in); }
FTRL_INLINE inline Vec fma(Vec a, Vec b, Vec c) { return _mm512_fmadd_pd(a, b, c); }
FTRL_INLINE inline Vec fnma(Vec a, Vec b, Vec c) { return _mm512_fnmadd_pd(a, b, c); }
FTRL_INLINE inline Vec min(Vec a, Vec b) { return _mm512_min_pd(a, b); }
FTRL_INLINE inline Vec max(Vec a, Vec b) { return _mm512_max_pd(a, b); }
FTRL_INLINE inline Vec sqrt(Vec a) { return _mm512_sqrt_pd(a); }
FTRL_INLINE inline unsigned above(Vec a, Vec b) { return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ); }
FTRL_INLINE inline bool both_at_most(Vec a, Vec a_limit, Vec b, Vec b_limit) {
  return _mm512_mask_cmp_pd_mask(_mm512_cmp_pd_mask(a, a_limit, _CMP_LE_OQ), b, b_limit,
                                 _CMP_LE_OQ) == 0xFF;
}

#elif FTRL_LANES == 4

using Mask = __m256i;
FTRL_INLINE inline Mask first_lanes(size_t count) {
  return _mm256_cmpgt_epi64(_mm256_set1_epi64x(static_cast<long long>(count)), Mask{0, 1, 2, 3});
}
FTRL_INLINE inline Vec load(const double* p) { return _mm256_loadu_pd(p); }
FTRL_INLINE inline Vec load(const float* p) { return _mm256_cvtps_pd(_mm_loadu_ps(p)); }
FTRL_INLINE inline Vec load(const double* p, Mask m) { return _mm256_maskload_pd(p, m); }
FTRL_INLINE inline Vec load(const float* p, Mask m) {
  const __m128i narrow = _mm_packs_epi32(_mm256_castsi256_si128(m), _mm256_extracti128_si256(m, 1));
  return _mm256_cvtps_pd(_mm_maskload_ps(p, narrow));
}
FTRL_INLINE inline void store(double* p, Vec v) { _mm256_storeu_pd(p, v); }
FTRL_INLINE inline void store(double* p, Vec v, Mask m) { _mm256_maskstore_pd(p, m, v); }
FTRL_INLINE inline Vec blend(Mask m, Vec in, Vec out) {
  return _mm256_blendv_pd(out, in, _mm256_castsi256_pd(m));
}
FTRL_INLINE inline Vec fma(Vec a, Vec b, Vec c) { return _mm256_fmadd_pd(a, b, c); }
FTRL_INLINE inline Vec fnma(Vec a, Vec b, Vec c) { return _mm256_fnmadd_pd(a, b, c); }
FTRL_INLINE inline Vec min(Vec a, Vec b) { return _mm256_min_pd(a, b); }
FTRL_INLINE inline Vec max(Vec a, Vec b) { return _mm256_max_pd(a, b); }
FTRL_INLINE inline Vec sqrt(Vec a) { return _mm256_sqrt_pd(a); }
FTRL_INLINE inline unsigned above(Vec a, Vec b) {
  return static_cast<unsigned>(_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_GT_OQ)));
}
FTRL_INLINE inline bool both_at_most(Vec a, Vec a_limit, Vec b, Vec b_limit) {
  return _mm256_movemask_pd(from_bits((a <= a_limit) & (b <= b_limit))) == 0xF;
}

#else

struct Mask {
  bool both;
};
FTRL_INLINE inline Mask first_lanes(size_t count) { return {count == 2}; }
FTRL_INLINE inline Vec load(const double* p) {
  Vec v;
  __builtin_memcpy(&v, p, sizeof v);
  return v;
}
FTRL_INLINE inline Vec load(const float* p) {
  Floats v;
  __builtin_memcpy(&v, p, sizeof v);
  return __builtin_convertvector(v, Vec);
}
template <class T>
FTRL_INLINE inline Vec load(const T* p, Mask m) {
  return m.both ? load(p) : Vec{static_cast<double>(*p), 0};
}
FTRL_INLINE inline void store(double* p, Vec v) { __builtin_memcpy(p, &v, sizeof v); }
FTRL_INLINE inline void store(double* p, Vec v, Mask m) {
  p[0] = v[0];
  if (m.both) p[1] = v[1];
}
FTRL_INLINE inline Vec blend(Mask m, Vec in, Vec out) { return m.both ? in : Vec{in[0], out[1]}; }
#if defined(__x86_64__)
FTRL_INLINE inline Vec fma(Vec a, Vec b, Vec c) { return a * b + c; }
FTRL_INLINE inline Vec fnma(Vec a, Vec b, Vec c) { return c - a * b; }
FTRL_INLINE inline Vec min(Vec a, Vec b) { return _mm_min_pd(a, b); }
FTRL_INLINE inline Vec max(Vec a, Vec b) { return _mm_max_pd(a, b); }
FTRL_INLINE inline Vec sqrt(Vec a) { return _mm_sqrt_pd(a); }
#else
FTRL_INLINE inline Vec fma(Vec a, Vec b, Vec c) {
  return Vec{fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
}
FTRL_INLINE inline Vec fnma(Vec a, Vec b, Vec c) { return fma(-a, b, c); }
FTRL_INLINE inline Vec min(Vec a, Vec b) { return a < b ? a : b; }
FTRL_INLINE inline Vec max(Vec a, Vec b) { return a > b ? a : b; }
FTRL_INLINE inline Vec sqrt(Vec a) { return Vec{sqrt(a[0]), sqrt(a[1])}; }
#endif
FTRL_INLINE inline unsigned lanes_of(Bits v) {
#if defined(__x86_64__)
  return static_cast<unsigned>(_mm_movemask_pd(from_bits(v)));
#else
  return (v[0] != 0 ? 1U : 0U) | (v[1] != 0 ? 2U : 0U);
#endif
}
FTRL_INLINE inline unsigned above(Vec a, Vec b) { return lanes_of(a > b); }
FTRL_INLINE inline bool both_at_most(Vec a, Vec a_limit, Vec b, Vec b_limit) {
  return (lanes_of(a <= a_limit) & lanes_of(b <= b_limit)) == 3;
}

#endif

/// Writes the lanes of `v` whose bits are set side by side. May write a whole vector.
FTRL_INLINE inline void store_lanes(double* p, Vec v, unsigned lanes) {
#if FTRL_LANES == 8
  store(p, _mm512_maskz_compress_pd(static_cast<Mask>(lanes), v));
#else
#pragma GCC unroll 4
  for (size_t k = 0; k < kLanes; ++k) {
    *p = v[k];
    p += (lanes >> k) & 1U;
  }
#endif
}

/// scale / sqrt(a) for a normal a, to 2 ulp. The divider is slow on the widest vectors.
#if FTRL_LANES == 8
template <class V>
FTRL_INLINE inline V over_root(V scale, V a) {
  V guess;
  if constexpr (__is_same(V, Vec)) {
    guess = _mm512_rsqrt14_pd(a);
  } else {
    guess = _mm_rsqrt14_pd(Pair{a, a})[0];
  }
  const V e = fma(-a * guess, guess, like(a, 1));  // and 1 / sqrt(a) is guess / sqrt(1 - e)
  const V series = fma(e, fma(e, like(a, 5.0 / 16), like(a, 3.0 / 8)), like(a, 0.5));
  return scale * fma(guess * e, series, guess);
}
#else
template <class V>
FTRL_INLINE inline V over_root(V scale, V a) {
  return scale / sqrt(a);
}
#endif

/// Keeps the compiler from loading `v` again for each of its uses.
FTRL_INLINE inline Vec in_register(Vec v) {
#if defined(__x86_64__)
  asm("" : "+v"(v));
#endif
  return v;
}

/// 0, 1, 2, ...
FTRL_INLINE inline Vec lane_numbers() {
  static constexpr double kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return load(kNumbers);
}
/// Whether any bit is set.
FTRL_INLINE inline bool any(Bits v) {
#if FTRL_LANES == 8
  return _mm512_test_epi64_mask(__m512i(v), __m512i(v)) != 0;
#elif FTRL_LANES == 4
  return _mm256_testz_si256(__m256i(v), __m256i(v)) == 0;
#else
  return (static_cast<std::uint64_t>(v[0]) | static_cast<std::uint64_t>(v[1])) != 0;
#endif
}
/// False if any lane is NaN.
FTRL_INLINE inline bool all_within(Vec v, double limit) { return !any(~(v <= limit)); }

/// Nonzero where a > b: one bit per lane.
FTRL_INLINE inline unsigned above(double a, double b) { return a > b ? 1U : 0U; }
FTRL_INLINE inline Vec abs(Vec a) { return from_bits(bits_of(a) & ~bits_of(splat(-0.0))); }
/// `magnitude`, which is not negative, with the sign of `sign`.
FTRL_INLINE inline Vec with_sign(Vec magnitude, Vec sign) {
  return from_bits(bits_of(magnitude) | (bits_of(sign) & bits_of(splat(-0.0))));
}
template <class V>
FTRL_INLINE inline V clip(V value, V lower, V upper) {
  return min(max(value, lower), upper);
}

/// a / max(m, |a|), and 0 where both are 0. The inverse of a tiny m would overflow, so it divides.
template <class V>
FTRL_INLINE inline V normalised(V a, V peak) {
  const V top = max(peak, abs(a));
  return a / (top > 0 ? top : like(a, 1));
}

/// Cut `a` and `b` into groups of Width lanes. `evens` interleaves their even-numbered groups and
/// `odds` the others, so their sum adds neighbouring groups.
template <size_t Width>
FTRL_INLINE inline Vec evens(Vec a, Vec b) {
#if FTRL_LANES == 8
  if constexpr (Width == 1) return FTRL_SHUFFLE(a, b, 0, 8, 2, 10, 4, 12, 6, 14);
  if constexpr (Width == 2) return FTRL_SHUFFLE(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
  return FTRL_SHUFFLE(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
#elif FTRL_LANES == 4
  if constexpr (Width == 1) return FTRL_SHUFFLE(a, b, 0, 4, 2, 6);
  return FTRL_SHUFFLE(a, b, 0, 1, 4, 5);
#else
  return FTRL_SHUFFLE(a, b, 0, 2);
#endif
}
template <size_t Width>
FTRL_INLINE inline Vec odds(Vec a, Vec b) {
#if FTRL_LANES == 8
  if constexpr (Width == 1) return FTRL_SHUFFLE(a, b, 1, 9, 3, 11, 5, 13, 7, 15);
  if constexpr (Width == 2) return FTRL_SHUFFLE(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  return FTRL_SHUFFLE(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
#elif FTRL_LANES == 4
  if constexpr (Width == 1) return FTRL_SHUFFLE(a, b, 1, 5, 3, 7);
  return FTRL_SHUFFLE(a, b, 2, 3, 6, 7);
#else
  return FTRL_SHUFFLE(a, b, 1, 3);
#endif
}

/// Lanes First, First + 2, ... of `a` and then of `b`.
template <int First>
FTRL_INLINE inline Vec every_other(Vec a, Vec b) {
#if FTRL_LANES == 8
  return FTRL_SHUFFLE(a, b, First, First + 2, First + 4, First + 6, First + 8, First + 10,
                      First + 12, First + 14);
#elif FTRL_LANES == 4
  return FTRL_SHUFFLE(a, b, First, First + 2, First + 4, First + 6);
#else
  return FTRL_SHUFFLE(a, b, First, First + 2);
#endif
}

/// The first or the second half of a0 b0 a1 b1 ...
template <int Half>
FTRL_INLINE inline Vec interleave(Vec a, Vec b) {
  constexpr int k = Half * FTRL_LANES / 2;
#if FTRL_LANES == 8
  return FTRL_SHUFFLE(a, b, k, k + 8, k + 1, k + 9, k + 2, k + 10, k + 3, k + 11);
#elif FTRL_LANES == 4
  return FTRL_SHUFFLE(a, b, k, k + 4, k + 1, k + 5);
#else
  return FTRL_SHUFFLE(a, b, k, k + 2);
#endif
}

/// `next` moved up by one lane, with the last lane of `previous` in front.
FTRL_INLINE inline Vec shift_in(Vec previous, Vec next) {
#if FTRL_LANES == 8
  return FTRL_SHUFFLE(previous, next, 7, 8, 9, 10, 11, 12, 13, 14);
#elif FTRL_LANES == 4
  return FTRL_SHUFFLE(previous, next, 3, 4, 5, 6);
#else
  return FTRL_SHUFFLE(previous, next, 1, 2);
#endif
}

/// Lanes 2k and 2k + 1, for a constant k.
FTRL_INLINE inline Pair pair_in(Vec v, size_t k) {
#if FTRL_LANES == 4
  return k == 0 ? _mm256_castpd256_pd128(v)
                : _mm256_extractf128_pd(v, 1);  // GCC picks a slower shuffle
#else
  return Pair{v[2 * k], v[2 * k + 1]};
#endif
}

/// Four running sums.
struct TwoPairs {
#if FTRL_LANES == 4
  Vec sums;
  FTRL_INLINE TwoPairs(double a, double b, double c, double d) : sums{a, b, c, d} {}
  FTRL_INLINE void add(Vec first, Vec second, size_t k) {
    sums += k == 0 ? evens<2>(first, second) : odds<2>(first, second);
  }
  FTRL_INLINE double operator[](size_t k) const { return sums[k]; }
#else
  Pair sums[2];
  FTRL_INLINE TwoPairs(double a, double b, double c, double d) : sums{{a, b}, {c, d}} {}
  /// Adds pair k of `first` to the first two, and that of `second` to the others.
  FTRL_INLINE void add(Vec first, Vec second, size_t k) {
    sums[0] += pair_in(first, k);
    sums[1] += pair_in(second, k);
  }
  FTRL_INLINE double operator[](size_t k) const { return sums[k / 2][k % 2]; }
#endif
};

/// Combines all lanes as a tree, neighbours first.
template <size_t Width = 1, class Combine>
FTRL_INLINE inline double across(Vec v, Combine combine) {
  if constexpr (Width == kLanes) {
    return v[0];
  } else {
#if FTRL_LANES == 4
    // GCC would pick a shuffle that takes twice as long on AMD.
    if constexpr (Width == 2) return combine(v, _mm256_permute2f128_pd(v, v, 1))[0];
#endif
    return across<2 * Width>(combine(v, odds<Width>(v, v)), combine);
  }
}
/// The same for the even lanes and for the odd ones, at once.
template <size_t First = 0, size_t Count = kLanes, class Combine>
FTRL_INLINE inline Pair across_pairs(Vec v, Combine combine) {
  if constexpr (Count == 2) {
    return pair_in(v, First / 2);
  } else {
    return combine(across_pairs<First, Count / 2>(v, combine),
                   across_pairs<First + Count / 2, Count / 2>(v, combine));
  }
}
FTRL_INLINE inline double total(Vec v) {
  return across(v, [](Vec a, Vec b) FTRL_INLINE { return a + b; });
}
FTRL_INLINE inline double lowest(Vec v) {
  return across(v, [](Vec a, Vec b) FTRL_INLINE { return min(a, b); });
}
FTRL_INLINE inline double highest(Vec v) {
  return across(v, [](Vec a, Vec b) FTRL_INLINE { return max(a, b); });
}

/// One level of the tree of `total`, for two vectors at once.
template <size_t Width>
FTRL_INLINE inline Vec add_neighbours(Vec a, Vec b) {
#if FTRL_LANES == 4
  // The same sums, with a blend in place of one shuffle.
  if constexpr (Width == 1) return _mm256_blend_pd(a, b, 0b1010) + _mm256_shuffle_pd(a, b, 0b0101);
  return _mm256_blend_pd(a, b, 0b1100) + _mm256_permute2f128_pd(a, b, 0x21);
#else
  return evens<Width>(a, b) + odds<Width>(a, b);
#endif
}

}  // namespace ftrl::detail::FTRL_ISA
