// Scattered access to pairs of doubles, in a table whose records are `Stride` doubles apart. Whole
// pairs are moved, which is faster than the hardware's gather of each half.
#pragma once

#include "simd/vector.hpp"

namespace ftrl::detail::FTRL_ISA {

template <size_t Stride, class T>
FTRL_INLINE inline T* pair_at(T* table, std::int32_t index) {
  return table + Stride * static_cast<size_t>(index);
}

/// Pairs indices[0], indices[2], ... of the table, side by side.
template <size_t Stride>
FTRL_INLINE inline Vec gather_pairs(const double* table, const std::int32_t* indices) {
#if FTRL_LANES == 8
  const auto pair = [&](size_t k)
                        FTRL_INLINE { return _mm_loadu_pd(pair_at<Stride>(table, indices[k])); };
  return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_set_m128d(pair(2), pair(0))),
                            _mm256_set_m128d(pair(6), pair(4)), 1);
#elif FTRL_LANES == 4
  return _mm256_loadu2_m128d(pair_at<Stride>(table, indices[2]),
                             pair_at<Stride>(table, indices[0]));
#else
  return load(pair_at<Stride>(table, indices[0]));
#endif
}

template <size_t Stride>
FTRL_INLINE inline void scatter_pairs(double* table, const std::int32_t* indices, Vec pairs) {
#if FTRL_LANES == 8
  double* const to[] = {pair_at<Stride>(table, indices[0]), pair_at<Stride>(table, indices[2]),
                        pair_at<Stride>(table, indices[4]), pair_at<Stride>(table, indices[6])};
  _mm_storeu_pd(to[0], _mm512_castpd512_pd128(pairs));
  _mm_storeu_pd(to[1], _mm512_extractf64x2_pd(pairs, 1));
  _mm_storeu_pd(to[2], _mm512_extractf64x2_pd(pairs, 2));
  _mm_storeu_pd(to[3], _mm512_extractf64x2_pd(pairs, 3));
#elif FTRL_LANES == 4
  _mm256_storeu2_m128d(pair_at<Stride>(table, indices[2]), pair_at<Stride>(table, indices[0]),
                       pairs);
#else
  store(pair_at<Stride>(table, indices[0]), pairs);
#endif
}

/// A vector's worth of indices: `count` of them, then `fill`.
FTRL_INLINE inline void pad_indices(const std::int32_t* indices, size_t count, std::int32_t fill,
                                    std::int32_t* out) {
#if FTRL_LANES == 8
  _mm256_storeu_si256(
      reinterpret_cast<__m256i*>(out),
      _mm256_mask_loadu_epi32(_mm256_set1_epi32(fill), first_lanes(count), indices));
#else
#pragma GCC unroll 4
  for (size_t k = 0; k < kLanes; ++k) out[k] = k < count ? indices[k] : fill;
#endif
}

}  // namespace ftrl::detail::FTRL_ISA
