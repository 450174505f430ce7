// The caller's rows, dense or sparse, in the forms that the kernels take.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "ftrl/rows.hpp"
#include "input/columns.hpp"
#include "kernels/interface.hpp"
#include "support/buffer.hpp"
#include "support/checks.hpp"

namespace ftrl::detail {

/// `count` dense rows of dim entries.
struct DenseRows {
  const void* data = nullptr;
  bool is_float = false;
  size_t count = 0, dim = 1;

  [[nodiscard]] DenseRows slice(size_t first, size_t length) const {
    return {static_cast<const char*>(data) + first * dim * (is_float ? 4 : 8), is_float, length,
            dim};
  }
};

class Input {
 public:
  /// Checks the sizes of the arrays, in O(1).
  Input(size_t dim, Origin origin, const Rows& rows);

  [[nodiscard]] size_t count() const { return dense_.count; }
  [[nodiscard]] bool sparse() const { return indptr_.data != nullptr; }
  [[nodiscard]] size_t sparse_entries() const { return offset(count()) - offset(0); }
  /// Rows that are sparse, or held as columns, have no `data` here.
  [[nodiscard]] const DenseRows& dense() const { return dense_; }
  /// Whether they are dense doubles in the caller's memory.
  [[nodiscard]] bool in_place() const { return !sparse() && !dense_.is_float && !transposed_; }
  /// At least one of these dense rows. If they are held as columns, it is valid until the next
  /// call.
  [[nodiscard]] DenseRows dense_block(size_t first, size_t count) const;

  /// Sparse rows must pass this before any other use.
  void check_sparse() {
    check_offsets();
    check_entries(nullptr);
  }
  /// Its two halves. The second calls `poll` now and then.
  void check_offsets() const;
  void check_entries(const std::function<void(size_t)>* poll);
  /// In place of that second half, as the rows are used. Returns how many from `first` on have
  /// passed, which is at least one.
  size_t check_ahead(size_t first);
  /// At least one of these sparse rows, with repeats added up. Valid until this thread's next call.
  [[nodiscard]] SparseBatch sparse_batch(size_t first, size_t count) const;

  /// How many of these rows `doubles` can give at once: at least one.
  [[nodiscard]] size_t most_doubles(size_t first, size_t count, const Buffer& scratch) const;
  /// These rows, at most `most_doubles`, as dense doubles. Sparse or float32 ones go to `scratch`.
  [[nodiscard]] const double* doubles(size_t first, size_t count, const Buffer& scratch) const;
  /// Words the fault of a row that failed the norm check.
  [[noreturn]] void refuse_row(size_t r) const;

 private:
  [[nodiscard]] size_t offset(size_t r) const {
    return static_cast<size_t>(indptr_.four_bytes
                                   ? static_cast<const std::int32_t*>(indptr_.data)[r]
                                   : static_cast<const std::int64_t*>(indptr_.data)[r]);
  }
  void check_rows(size_t first, size_t end);
  void check_row_slowly(size_t r) const;
  [[nodiscard]] size_t rows_in_place(size_t first, size_t count) const;

  const CommonKernels& kernel_;
  Origin origin_;
  DenseRows dense_;
  Array indptr_, indices_, values_;
  size_t checked_ = 0;    // the sparse rows that have passed
  bool distinct_ = true;  // the indices are known to rise, in all the rows last checked
  mutable std::optional<TransposedBlock> transposed_;
};

/// For a `taker` that has no use for sparse rows.
inline Input dense_input(size_t dim, Origin origin, const Rows& rows, const char* taker) {
  Input input(dim, origin, rows);
  if (input.sparse()) refuse(origin.name, " is sparse, but ", taker, " takes dense rows");
  return input;
}

/// One sparse row as a matrix. It points into itself, so it stays where it is made.
class OneRow {
 public:
  OneRow(std::span<const double> values, const Indices& indices)
      : indptr_{0, static_cast<std::int64_t>(values.size())},
        rows_(CsrView(indptr_, indices, values)) {}
  OneRow(const OneRow&) = delete;
  OneRow& operator=(const OneRow&) = delete;
  [[nodiscard]] const Rows& rows() const { return rows_; }

 private:
  std::array<std::int64_t, 2> indptr_;
  Rows rows_;
};

}  // namespace ftrl::detail
