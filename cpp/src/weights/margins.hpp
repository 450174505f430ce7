// The sums that make a margin. Learners and snapshots both take them from here, for the same bits.
#pragma once

#include "simd/loops.hpp"
#include "weights/kernels.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Short rows keep their records in registers. A shape fixes the order of the sums, so learning and
/// predicting both take theirs from here.
template <class Body>
FTRL_INLINE inline auto with_dense_shape(size_t dim, Body&& body) {
  constexpr size_t kHeldVectors = kLanes == 8 ? 2 : (kLanes == 4 ? 3 : 0);
  return with_shape<kHeldVectors>(dim, body);
}

/// The sums over a row a, with b = a / max(peak, |a|). The intercept is not in them.
struct ClippedRow {
  double margin;    // of weight * b
  double mass;      // of b^2
  Vec squares;      // adds up to |a|^2
  bool peak_rises;  // some |a| is above its peak

  FTRL_INLINE bool is_valid() const {
    return all_within(squares, kMaxSquares / (2 * kLanes)) || total(squares) <= kMaxSquares;
  }
};

/// `records(position)` gives the weights and the peaks there. With `Keep`, it leaves b in `kept`.
template <bool Keep, class S, class Records>
FTRL_INLINE inline ClippedRow measure_clipped(S shape, double* kept, const double* row,
                                              Records&& records) {
  unsigned rises = 0;
  const auto sums = shape.template sums<3>([&](auto at, Sums<3>& into) FTRL_INLINE {
    const Vec a = at.read(row);
    const auto record = records(at);
    const Vec b = normalised(a, record.peak);
    rises |= above(abs(a), record.peak);
    into.add(0, b, record.weight);
    into.add(1, b, b);
    into.add(2, a, a);
    if constexpr (Keep) at.set(kept, b);
  });
  return {sums[0], sums[1], sums.part[2], rises != 0};
}

template <class S>
FTRL_INLINE inline ClippedRow measure_clipped(S shape, const double* row, const double* weights,
                                              const double* peaks) {
  struct Terms {
    Vec weight, peak;
  };
  return measure_clipped<false>(shape, nullptr, row, [&](auto at) FTRL_INLINE {
    return Terms{at.read(weights), at.read(peaks)};
  });
}

/// With a weight for each entry of a sparse row, and a peak unless `peaks` is null.
FTRL_INLINE inline double sparse_margin(const double* values, size_t size, const double* weights,
                                        const double* peaks) {
  if (size == 0) return 0;
  if (peaks != nullptr) return measure_clipped(AnyShape(size), values, weights, peaks).margin;
  Vec sum{};
  AnyShape(size).each([&](auto at)
                          FTRL_INLINE { sum = fma(at.read(values), at.read(weights), sum); });
  return total(sum);
}

}  // namespace ftrl::detail::FTRL_ISA
