// Reading a sparse row. Its indices are in range and distinct, in any order.
#pragma once

#include "kernels/totals.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The state of the entry this far ahead is fetched: about two rows of click data.
constexpr size_t kEntriesAhead = 80;

struct SparseRow {
  const std::int32_t* indices;
  const double* values;
  size_t size;
  /// Indices that come later, at least size + kLanes of them; or null.
  const std::int32_t* later;
};

FTRL_INLINE inline SparseRow row_of(const SparseBatch& batch, size_t r) {
  const size_t first = batch.offsets[r];
  const size_t end = batch.offsets[r + 1];
  const bool more = end + kEntriesAhead + kLanes <= batch.readable;
  return {batch.indices + first, batch.values + first, end - first,
          more ? batch.indices + first + kEntriesAhead : nullptr};
}

FTRL_INLINE inline size_t column(const std::int32_t* indices, size_t k) {
  return static_cast<std::uint32_t>(indices[k]);
}
FTRL_INLINE inline double entry(Broadcast s, size_t i) { return s.data[i & s.mask]; }

FTRL_INLINE inline void fetch_stream(const SparseRow& row, size_t k) {
  prefetch_far(address_of(row.values + k) + kSparseEntriesAhead * sizeof(double));
  prefetch_far(address_of(row.indices + k) + kSparseEntriesAhead * sizeof(std::int32_t));
}

/// The sums of a row under an update whose action in coordinate i is action(i).
template <class Action, class FetchState>
FTRL_INLINE inline Round measure_entries(const Core& m, const SparseRow& row, Action&& action,
                                         FetchState&& fetch) {
  Round round{0, 0, 0};
  for (size_t k = 0; k < row.size; ++k) {
    if (k % 8 == 0) fetch_stream(row, k);
    if (row.later != nullptr) fetch(column(row.later, k));
    const size_t i = column(row.indices, k);
    const double v = row.values[k];
    const double x = action(i);
    round.loss += v * x;
    if (!m.at_origin) round.linear += v * (x - entry(m.anchor, i));
    round.squares += v * v;
  }
  if (m.at_origin) round.linear = round.loss;
  return round;
}

/// Coordinate i of x0 - step * G, clipped on a box.
FTRL_INLINE inline double stepped_entry(const Core& m, size_t i, double step) {
  const double x = fma(-step, m.sum[i], entry(m.start, i));
  return m.region.kind == DomainKind::kBox
             ? clip(x, entry(m.region.lower, i), entry(m.region.upper, i))
             : x;
}

}  // namespace ftrl::detail::FTRL_ISA
