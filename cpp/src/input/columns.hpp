#pragma once

#include <algorithm>
#include <vector>

#include "kernels/host.hpp"
#include "support/buffer.hpp"

namespace ftrl::detail {

/// A matrix whose columns lie apart, as in a frame or in Fortran order. It owns no data.
class FloatColumns {
 public:
  /// Adds `count` rows at the end, from a pointer for each column.
  void append(size_t count, std::vector<FloatColumn> columns) {
    if (count > 0) stretches_.push_back({rows(), rows() + count, std::move(columns)});
  }
  [[nodiscard]] size_t rows() const { return stretches_.empty() ? 0 : stretches_.back().end; }

  /// Writes these rows, as CommonKernels::transpose does.
  void read(size_t first, size_t count, double* const* out) const {
    const size_t end = first + count;
    for (auto stretch = std::ranges::upper_bound(stretches_, first, {}, &Stretch::end); first < end;
         ++stretch) {
      const size_t dim = stretch->columns.size();
      const size_t run = std::min(end, stretch->end) - first;
      common_kernels().transpose(stretch->columns.data(), dim, first - stretch->first, run, out);
      first += run;
      out += run;
    }
  }

 private:
  struct Stretch {
    size_t first, end;
    std::vector<FloatColumn> columns;
  };
  std::vector<Stretch> stretches_;
};

/// The rows of some FloatColumns, a block at a time.
class TransposedBlock {
 public:
  TransposedBlock(const FloatColumns& columns, size_t dim)
      : columns_(columns),
        dim_(dim),
        most_rows_(std::min(rows_in_block(columns.rows(), dim), columns.rows())),
        group_rows_(rows_in_group(dim)),
        entries_(Buffer::scratch(place_of(most_rows_))) {
    rows_.reserve(most_rows_);
    for (size_t r = 0; r < most_rows_; ++r) rows_.push_back(entries_.data() + place_of(r));
  }

  /// The rows from `first` to the end of its group. Its block is read unless it is the present one.
  std::span<const double> from(size_t first) {
    if (first < first_ || first >= end_) {
      first_ = first / most_rows_ * most_rows_;
      end_ = std::min(first_ + most_rows_, columns_.rows());
      columns_.read(first_, end_ - first_, rows_.data());
    }
    const size_t r = first - first_;
    return {rows_[r], std::min(end_ - first, group_rows_ - r % group_rows_) * dim_};
  }

 private:
  static constexpr size_t kLine = 8;  // entries in a cache line, and so rows in a tile
  static constexpr size_t kMostBlockRows = 256;

  /// Memory is slow unless a block takes many lines of each column, but it should stay in cache.
  /// Its pages are new in each call, so it is also a small part of the input.
  static size_t rows_in_block(size_t rows, size_t dim) {
    const size_t entries = std::clamp(rows * dim / 32, size_t{1} << 15U, size_t{1} << 18U);
    return std::clamp<size_t>(entries / dim / kLine * kLine, kLine, kMostBlockRows);
  }

  /// Rows that lie a multiple of 2 KB apart share a few cache sets, which doubles the time to fill
  /// them by columns. So they come in short groups, with a spare line after each.
  static size_t rows_in_group(size_t dim) {
    if (dim % 256 != 0) return kMostBlockRows;  // the whole block
    return dim == 256 ? 2 * kLine : kLine;      // 32 KB or more, to repay a call
  }

  [[nodiscard]] size_t place_of(size_t r) const { return r * dim_ + r / group_rows_ * kLine; }

  const FloatColumns& columns_;
  size_t dim_, most_rows_, group_rows_, first_ = 0, end_ = 0;
  Buffer entries_;
  std::vector<double*> rows_;
};

}  // namespace ftrl::detail
