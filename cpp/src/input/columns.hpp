#pragma once

#include <algorithm>
#include <vector>

#include "simd/dispatch.hpp"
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

  /// Writes these rows one after another. It may spoil kPadding entries after them.
  void read(size_t first, size_t count, double* out) const {
    const size_t end = first + count;
    for (auto stretch = std::ranges::upper_bound(stretches_, first, {}, &Stretch::end); first < end;
         ++stretch) {
      const size_t dim = stretch->columns.size();
      const size_t run = std::min(end, stretch->end) - first;
      common_kernels().transpose(stretch->columns.data(), dim, first - stretch->first, run, out);
      first += run;
      out += run * dim;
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
        entries_(Buffer::scratch(most_rows_ * dim)) {}

  /// The rows from `first` to the end of its block, which is read unless it is the present one.
  std::span<const double> from(size_t first) {
    if (first < first_ || first >= end_) {
      first_ = first / most_rows_ * most_rows_;
      end_ = std::min(first_ + most_rows_, columns_.rows());
      columns_.read(first_, end_ - first_, entries_.data());
    }
    return entries_.span().subspan((first - first_) * dim_, (end_ - first) * dim_);
  }

 private:
  /// Memory is slow unless a block takes many lines of each column, but it should stay in cache.
  /// Its pages are new in each call, so it is also a small part of the input.
  static size_t rows_in_block(size_t rows, size_t dim) {
    constexpr size_t kLine = 8;
    const size_t entries = std::clamp(rows * dim / 32, size_t{1} << 15U, size_t{1} << 18U);
    return std::clamp<size_t>(entries / dim / kLine * kLine, kLine, 256);
  }

  const FloatColumns& columns_;
  size_t dim_, most_rows_, first_ = 0, end_ = 0;
  Buffer entries_;
};

}  // namespace ftrl::detail
