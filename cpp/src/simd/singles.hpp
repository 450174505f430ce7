// Vectors of float32 and of 32-bit words, as groups of four lanes.
#pragma once

#include "simd/vector.hpp"

namespace ftrl::detail::FTRL_ISA {

constexpr size_t kSingles = 2 * kLanes;
using Singles = float __attribute__((vector_size(4 * kSingles)));
using SingleBits = decltype(Singles{} < Singles{});
using ShortWords = std::uint32_t __attribute__((vector_size(4 * kSingles)));
using Quad = float __attribute__((vector_size(16)));
using QuadBits = decltype(Quad{} < Quad{});

template <class V>
FTRL_INLINE inline V load_as(const void* from) {
  V v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}
FTRL_INLINE inline void store_as(void* to, auto v) { __builtin_memcpy(to, &v, sizeof v); }
FTRL_INLINE inline Singles singles(float value) { return value - Singles{}; }
FTRL_INLINE inline Quad quad(float value) { return value - Quad{}; }
/// 0, 1, 2, ...
FTRL_INLINE inline SingleBits single_numbers() {
  static constexpr std::int32_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load_as<SingleBits>(kNumbers);
}

// zip<Half>(a, b)          Interleaves the first or the second halves of each group.
// groups<Odd>(a, b)        The even or the odd groups of a, and then those of b.
// merged<Half>(even, odd)  The inverse: a or b.
// load_eights(address)     Eight floats from each of address(0), address(4), ..., while they fit.
// store_eight<K>(to, v)    The Kth eight floats of v.
// high_product(a, b)       The high halves of the products.
#if FTRL_LANES == 8

template <int Half>
FTRL_INLINE inline Singles zip(Singles a, Singles b) {
  return Half == 0 ? _mm512_unpacklo_ps(a, b) : _mm512_unpackhi_ps(a, b);
}
template <int Odd>
FTRL_INLINE inline Singles groups(Singles a, Singles b) {
  return _mm512_shuffle_f32x4(a, b, Odd == 0 ? 0x88 : 0xDD);
}
template <int Half>
FTRL_INLINE inline Singles merged(Singles even, Singles odd) {
  constexpr int k = 4 * Half;
  return Singles(
      FTRL_SHUFFLE(Vec(even), Vec(odd), k, k + 1, k + 8, k + 9, k + 2, k + 3, k + 10, k + 11));
}
FTRL_INLINE inline Singles load_eights(auto address) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(address(0))),
                            _mm256_loadu_ps(address(4)), 1);
}
template <size_t K>
FTRL_INLINE inline void store_eight(float* to, Singles v) {
  _mm256_storeu_ps(to, _mm512_extractf32x8_ps(v, K));
}
FTRL_INLINE inline void store_groups(auto address, Singles v) {
  _mm_storeu_ps(address(0), _mm512_castps512_ps128(v));
  _mm_storeu_ps(address(4), _mm512_extractf32x4_ps(v, 1));
  _mm_storeu_ps(address(8), _mm512_extractf32x4_ps(v, 2));
  _mm_storeu_ps(address(12), _mm512_extractf32x4_ps(v, 3));
}
FTRL_INLINE inline Quad add_groups(Singles v) {
  const __m256 half = _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1);
  return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}
FTRL_INLINE inline Singles narrowed(Vec low, Vec high) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1);
}
template <int Half>
FTRL_INLINE inline Vec widened(Singles v) {
  return _mm512_cvtps_pd(_mm512_extractf32x8_ps(v, Half));
}
FTRL_INLINE inline Singles sqrt(Singles v) { return _mm512_sqrt_ps(v); }
FTRL_INLINE inline Singles fma(Singles a, Singles b, Singles c) { return _mm512_fmadd_ps(a, b, c); }
FTRL_INLINE inline ShortWords high_product(ShortWords a, std::uint32_t b) {
  const __m512i factor = _mm512_set1_epi64(b);
  const __m512i even = _mm512_srli_epi64(_mm512_mul_epu32(__m512i(a), factor), 32);
  return ShortWords(_mm512_mask_blend_epi32(
      0xAAAA, even, _mm512_mul_epu32(_mm512_srli_epi64(__m512i(a), 32), factor)));
}

#elif FTRL_LANES == 4

template <int Half>
FTRL_INLINE inline Singles zip(Singles a, Singles b) {
  return Half == 0 ? _mm256_unpacklo_ps(a, b) : _mm256_unpackhi_ps(a, b);
}
template <int Odd>
FTRL_INLINE inline Singles groups(Singles a, Singles b) {
  return _mm256_permute2f128_ps(a, b, Odd == 0 ? 0x20 : 0x31);
}
template <int Half>
FTRL_INLINE inline Singles merged(Singles even, Singles odd) {
  return groups<Half>(even, odd);
}
FTRL_INLINE inline Singles load_eights(auto address) { return load_as<Singles>(address(0)); }
template <size_t K>
FTRL_INLINE inline void store_eight(float* to, Singles v) {
  store_as(to, v);
}
FTRL_INLINE inline void store_groups(auto address, Singles v) {
  _mm256_storeu2_m128(address(4), address(0), v);
}
FTRL_INLINE inline Quad add_groups(Singles v) {
  return _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
}
FTRL_INLINE inline Singles narrowed(Vec low, Vec high) {
  return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}
template <int Half>
FTRL_INLINE inline Vec widened(Singles v) {
  return _mm256_cvtps_pd(_mm256_extractf128_ps(v, Half));
}
FTRL_INLINE inline Singles sqrt(Singles v) { return _mm256_sqrt_ps(v); }
FTRL_INLINE inline Singles fma(Singles a, Singles b, Singles c) { return _mm256_fmadd_ps(a, b, c); }
FTRL_INLINE inline ShortWords high_product(ShortWords a, std::uint32_t b) {
  const __m256i factor = _mm256_set1_epi64x(b);
  const __m256i even = _mm256_srli_epi64(_mm256_mul_epu32(__m256i(a), factor), 32);
  return ShortWords(
      _mm256_blend_epi32(even, _mm256_mul_epu32(_mm256_srli_epi64(__m256i(a), 32), factor), 0xAA));
}

#else

template <int Half>
FTRL_INLINE inline Singles zip(Singles a, Singles b) {
  constexpr int k = 2 * Half;
#if defined(__clang__)
  return __builtin_shufflevector(a, b, k, k + 4, k + 1, k + 5);
#else
  return __builtin_shuffle(a, b, SingleBits{k, k + 4, k + 1, k + 5});
#endif
}
FTRL_INLINE inline void store_groups(auto address, Singles v) { store_as(address(0), v); }
FTRL_INLINE inline Quad add_groups(Singles v) { return v; }
FTRL_INLINE inline Singles narrowed(Vec low, Vec high) {
  return Singles{static_cast<float>(low[0]), static_cast<float>(low[1]),
                 static_cast<float>(high[0]), static_cast<float>(high[1])};
}
template <int Half>
FTRL_INLINE inline Vec widened(Singles v) {
  return Vec{v[2 * Half], v[2 * Half + 1]};
}
#if defined(__x86_64__)
FTRL_INLINE inline Singles sqrt(Singles v) { return _mm_sqrt_ps(v); }
#else
FTRL_INLINE inline Singles sqrt(Singles v) {
  return Singles{__builtin_sqrtf(v[0]), __builtin_sqrtf(v[1]), __builtin_sqrtf(v[2]),
                 __builtin_sqrtf(v[3])};
}
#endif
FTRL_INLINE inline Singles fma(Singles a, Singles b, Singles c) { return a * b + c; }
FTRL_INLINE inline ShortWords high_product(ShortWords a, std::uint32_t b) {
  const auto high = [&](int k) {
    return static_cast<std::uint32_t>(std::uint64_t{a[k]} * b >> 32U);
  };
  return ShortWords{high(0), high(1), high(2), high(3)};
}

#endif

/// Moves the lanes that are kept to the front of both vectors, and returns their number.
FTRL_INLINE inline size_t compact(SingleBits keeps, SingleBits& words, Singles& values) {
#if FTRL_LANES == 8
  const __mmask16 mask = _mm512_movepi32_mask(__m512i(keeps));
  words = SingleBits(_mm512_mask_compress_epi32(__m512i(words), mask, __m512i(words)));
  values = _mm512_mask_compress_ps(values, mask, values);
  return static_cast<size_t>(__builtin_popcount(mask));
#elif FTRL_LANES == 4
  struct Orders {
    std::uint64_t of_mask[256]{};  // a byte for each lane
    constexpr Orders() {
      for (unsigned mask = 0; mask < 256; ++mask) {
        for (unsigned lane = 8; lane-- > 0;) {
          if ((mask >> lane & 1U) != 0) of_mask[mask] = of_mask[mask] << 8U | lane;
        }
      }
    }
  };
  static constexpr Orders kOrders;
  const auto mask = static_cast<unsigned>(_mm256_movemask_ps(Singles(keeps)));
  const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(&kOrders.of_mask[mask]));
  words = SingleBits(_mm256_permutevar8x32_epi32(__m256i(words), order));
  values = _mm256_permutevar8x32_ps(values, order);
  return static_cast<size_t>(__builtin_popcount(mask));
#else
  if ((keeps[0] & keeps[1] & keeps[2] & keeps[3]) != 0) return kSingles;
  size_t count = 0;
  for (size_t k = 0; k < kSingles; ++k) {
    words[count] = words[k];
    values[count] = values[k];
    count += keeps[k] != 0 ? 1 : 0;
  }
  return count;
#endif
}

/// e^x, to about six digits, with x held within 80 of 0.
template <class V>
FTRL_INLINE inline V rough_exponential(V x) {
  using Integers = decltype(x < x);
  x = x < 80 ? x : V{} + 80;
  x = x > -80 ? x : V{} - 80;
  constexpr float kBias = 0x1.8p23F + 127;  // which rounds, and leaves an exponent in the low bits
  const V biased = x * 1.442695F + kBias;
  const V r = x - (biased - kBias) * 0.6931472F;
  const V square = r * r;
  const V series =
      (1 + r) + square * ((0.5F + r * (1 / 6.0F)) + square * (1 / 24.0F + r * (1 / 120.0F)));
  return series * V((Integers(biased) & 255) << 23);
}

/// A vector for each of four fields of kSingles records.
struct FourFields {
  Singles first, second, third, fourth;

  /// Within each group.
  [[nodiscard]] FTRL_INLINE FourFields transposed() const {
    const Singles a = zip<0>(first, third), b = zip<0>(second, fourth);
    const Singles c = zip<1>(first, third), d = zip<1>(second, fourth);
    return {zip<0>(a, b), zip<1>(a, b), zip<0>(c, d), zip<1>(c, d)};
  }
  /// The sum of each field.
  [[nodiscard]] FTRL_INLINE Quad totals() const {
    const FourFields t = transposed();
    return add_groups((t.first + t.second) + (t.third + t.fourth));
  }
  /// Writes record j to address(j).
  FTRL_INLINE void scatter(auto address) const {
    const FourFields t = transposed();
    store_groups([=](size_t j) FTRL_INLINE { return address(j); }, t.first);
    store_groups([=](size_t j) FTRL_INLINE { return address(j + 1); }, t.second);
    store_groups([=](size_t j) FTRL_INLINE { return address(j + 2); }, t.third);
    store_groups([=](size_t j) FTRL_INLINE { return address(j + 3); }, t.fourth);
  }
};

/// The same for records of eight floats. If records share an address, the last one stays, so
/// that every instruction set learns the same from features that share a slot.
struct EightFields {
  FourFields front, back;

#if FTRL_LANES == 2
  static FTRL_INLINE EightFields gather(auto address) {
    const auto half = [=](size_t offset) FTRL_INLINE {
      const auto of = [=](size_t j) FTRL_INLINE { return load_as<Singles>(address(j) + offset); };
      return FourFields{of(0), of(1), of(2), of(3)}.transposed();
    };
    return {half(0), half(4)};
  }
  FTRL_INLINE void scatter(auto address) const {
    front.scatter(address);
    back.scatter([=](size_t j) FTRL_INLINE { return address(j) + 4; });
  }
#else
  static FTRL_INLINE EightFields gather(auto address) {
    const auto half = [=](size_t start) FTRL_INLINE {
      const auto of = [=](size_t k) FTRL_INLINE {
        return load_eights([=](size_t j) FTRL_INLINE { return address(start + k + j); });
      };
      return FourFields{of(0), of(1), of(2), of(3)}.transposed();
    };
    const FourFields a = half(0), b = half(kLanes);
    return {{groups<0>(a.first, b.first), groups<0>(a.second, b.second),
             groups<0>(a.third, b.third), groups<0>(a.fourth, b.fourth)},
            {groups<1>(a.first, b.first), groups<1>(a.second, b.second),
             groups<1>(a.third, b.third), groups<1>(a.fourth, b.fourth)}};
  }
  FTRL_INLINE void scatter(auto address) const {
    scatter_half<0>(address);
    scatter_half<1>(address);
  }
  template <int Half>
  FTRL_INLINE void scatter_half(auto address) const {
    const FourFields t =
        FourFields{merged<Half>(front.first, back.first), merged<Half>(front.second, back.second),
                   merged<Half>(front.third, back.third), merged<Half>(front.fourth, back.fourth)}
            .transposed();
    store_four<0>(address, Half * kLanes, t);
    if constexpr (kLanes == 8) store_four<1>(address, Half * kLanes + 4, t);
  }
  template <size_t K>
  static FTRL_INLINE void store_four(auto address, size_t j, const FourFields& records) {
    store_eight<K>(address(j), records.first);
    store_eight<K>(address(j + 1), records.second);
    store_eight<K>(address(j + 2), records.third);
    store_eight<K>(address(j + 3), records.fourth);
  }
#endif
};

}  // namespace ftrl::detail::FTRL_ISA
