// Moving a vector's worth of records between the table and vectors.
#pragma once

#include "kernels/sparse_row.hpp"
#include "learners/normalized/state.hpp"
#include "simd/pair_table.hpp"

namespace ftrl::detail::FTRL_ISA {

struct RecordVectors {
  Vec weight, square, peak;
};

/// The records indices[0], indices[1], ... of `table`.
struct RecordGroup {
  double* table;
  const std::int32_t* indices;

  FTRL_INLINE RecordVectors read() const {
    const Vec even = gather_pairs<kRecordSize>(table, indices);
    const Vec odd = gather_pairs<kRecordSize>(table, indices + 1);
    Vec peak{};
    unrolled<kLanes>([&](size_t k) FTRL_INLINE { peak[k] = record(k)[kRecordPeak]; });
    return {evens<1>(even, odd), odds<1>(even, odd), peak};
  }
  FTRL_INLINE void write(Vec weight, Vec square) const {
    scatter_pairs<kRecordSize>(table, indices, evens<1>(weight, square));
    scatter_pairs<kRecordSize>(table, indices + 1, odds<1>(weight, square));
  }
  FTRL_INLINE void write_peaks(Vec peaks) const {
    unrolled<kLanes>([&](size_t k) FTRL_INLINE { record(k)[kRecordPeak] = peaks[k]; });
  }
  FTRL_INLINE double* record(size_t k) const { return pair_at<kRecordSize>(table, indices[k]); }
};

template <class At>
constexpr bool kIsLastVector = requires(At at) { at.live; };

// Each of these gives the records at a position of a row. The lanes past the row's end get the
// record of zeros that pads the table.

class DenseRecords {
 public:
  explicit FTRL_INLINE DenseRecords(const NormalizedState& m) : table_(m.records) {
    const size_t live = (m.region.dim - 1) % kLanes + 1;
    pad_indices(kInOrder, live, static_cast<std::int32_t>(live), last_);
  }
  template <class At>
  FTRL_INLINE RecordGroup operator()(At at) const {
    return {table_ + kRecordSize * at.i, kIsLastVector<At> ? last_ : kInOrder};
  }

 private:
  static constexpr std::int32_t kInOrder[] = {0, 1, 2, 3, 4, 5, 6, 7};
  double* table_;
  std::int32_t last_[kLanes];
};

/// An empty row counts as one of a single zero, since a Shape is never empty.
class SparseRecords {
 public:
  FTRL_INLINE SparseRecords(const NormalizedState& m, const SparseRow& row)
      : values(row.size == 0 ? kZeroEntries : row.values),
        shape(row.size == 0 ? 1 : row.size),
        table_(m.records),
        indices_(row.indices) {
    const size_t first = row.size == 0 ? 0 : (row.size - 1) / kLanes * kLanes;
    pad_indices(row.indices + first, row.size - first, static_cast<std::int32_t>(m.region.dim),
                last_);
  }
  template <class At>
  FTRL_INLINE RecordGroup operator()(At at) const {
    return {table_, kIsLastVector<At> ? last_ : indices_ + at.i};
  }

  const double* values;
  AnyShape shape;

 private:
  double* table_;
  const std::int32_t* indices_;
  std::int32_t last_[kLanes];
};

/// Asks for the records of a later row. One in four lies across two lines.
FTRL_INLINE inline void fetch_later_records(const NormalizedState& m, const SparseRow& row) {
  for (size_t k = 0; row.later != nullptr && k < row.size; k += kLanes) {
    fetch_stream(row, k);
    unrolled<kLanes>([&](size_t j) FTRL_INLINE {
      const double* record = m.records + kRecordSize * column(row.later, k + j);
      prefetch(address_of(record));
      prefetch(address_of(record + kRecordPeak));
    });
  }
}

}  // namespace ftrl::detail::FTRL_ISA
