#include "input/rows.hpp"

#include <algorithm>
#include <vector>

#include "input/staged_rows.hpp"
#include "kernels/host.hpp"
#include "support/access.hpp"

namespace ftrl::detail {
namespace {

std::int64_t integer(const Array& array, size_t k) {
  return array.four_bytes ? static_cast<const std::int32_t*>(array.data)[k]
                          : static_cast<const std::int64_t*>(array.data)[k];
}

double real(const Array& array, size_t k) {
  return array.four_bytes ? static_cast<const float*>(array.data)[k]
                          : static_cast<const double*>(array.data)[k];
}

/// Calls body with the array's own pointer type.
template <class Small, class Large, class Body>
auto typed(const Array& array, Body&& body) {
  return array.four_bytes ? body(static_cast<const Small*>(array.data))
                          : body(static_cast<const Large*>(array.data));
}

thread_local StagedRows stage;

}  // namespace

Input::Input(size_t dim, Origin origin, const Rows& rows)
    : kernel_(common_kernels()), origin_(origin) {
  if (const auto& view = Access::sparse(rows)) {
    const auto arrays = Access::arrays(*view);
    indptr_ = arrays[0];
    indices_ = arrays[1];
    values_ = arrays[2];
    if (indptr_.size == 0) refuse(origin.name, ": indptr must not be empty");
    if (indices_.size != values_.size) {
      refuse(origin.name, ": there must be as many indices as values, but there are ",
             indices_.size, " and ", values_.size);
    }
    dense_ = {nullptr, false, indptr_.size - 1, dim};
    return;
  }
  if (const FloatColumns* columns = Access::columns(rows)) {
    transposed_.emplace(*columns, dim);
    dense_ = {nullptr, false, columns->rows(), dim};
    return;
  }
  const Array& values = Access::values(rows);
  if (!origin.batch) require_size(origin.name, values.size, dim);
  if (values.size % dim != 0) {
    refuse(origin.name, " must hold whole rows of ", dim, " entries, but has ", values.size,
           " entries");
  }
  dense_ = {values.data, values.four_bytes, values.size / dim, dim};
}

DenseRows Input::dense_block(size_t first, size_t count) const {
  if (!transposed_) return dense_.slice(first, count);
  const std::span<const double> rows = transposed_->from(first);
  return {rows.data(), false, std::min(count, rows.size() / dense_.dim), dense_.dim};
}

void Input::check_offsets() const {
  // Negative offsets wrap round to huge ones.
  for (size_t r = 0; r < count(); ++r) {
    if (offset(r) > offset(r + 1) || offset(r + 1) > values_.size) {
      refuse(origin_.row(r), " has a broken indptr: it runs from ", integer(indptr_, r), " to ",
             integer(indptr_, r + 1), " of ", values_.size, " entries");
    }
  }
}

void Input::check_entries(const std::function<void(size_t)>* poll) {
  for (size_t first = 0; first < count(); first += kBatchRows) {
    check_rows(first, std::min(first + kBatchRows, count()));
    if (poll != nullptr && *poll) (*poll)(0);
  }
}

size_t Input::check_ahead(size_t first) {
  if (first == checked_) {
    // Kernels have fetched that far.
    const size_t limit = offset(first) + kSparseEntriesAhead;
    const size_t end = std::min(first + kBatchRows, count());
    for (++checked_; checked_ < end && offset(checked_ + 1) <= limit;) ++checked_;
    distinct_ = true;
    check_rows(first, checked_);
  }
  return checked_ - first;
}

/// Takes the rows' entries as one flat run, and looks closer only if that leaves a doubt.
void Input::check_rows(size_t first, size_t end) {
  const size_t begin = offset(first);
  const size_t entries = offset(end) - begin;
  if (entries == 0) return;
  if (entries < size_t{1} << 31U) {
    IndexScan scan = indices_.four_bytes
                         ? kernel_.scan32(static_cast<const std::int32_t*>(indices_.data) + begin,
                                          entries, dense_.dim)
                         : kernel_.scan64(static_cast<const std::int64_t*>(indices_.data) + begin,
                                          entries, dense_.dim);
    for (size_t r = first + 1; r < end; ++r) {
      const size_t k = offset(r);  // a row may begin below the end of the last
      if (k > begin && k < offset(r + 1) && integer(indices_, k) <= integer(indices_, k - 1))
        ++scan.rises;
    }
    distinct_ = distinct_ && scan.rises == entries - 1;
    const double squares =
        values_.four_bytes
            ? kernel_.squares32(static_cast<const float*>(values_.data) + begin, entries)
            : kernel_.squares64(static_cast<const double*>(values_.data) + begin, entries);
    // Adding up n repeats multiplies a sum of squares by at most n.
    if (scan.in_range && squares * static_cast<double>(entries) <= kMaxSquares) return;
  } else {
    distinct_ = false;
  }
  for (size_t r = first; r < end; ++r) check_row_slowly(r);
}

void Input::check_row_slowly(size_t r) const {
  for (size_t k = offset(r); k < offset(r + 1); ++k) {
    if (static_cast<size_t>(integer(indices_, k)) >= dense_.dim) {
      refuse(origin_.row(r), " has the index ", integer(indices_, k),
             ", out of range: indices run from 0 to ", dense_.dim - 1);
    }
  }
  const SparseBatch row = sparse_batch(r, 1);
  const size_t size = row.offsets[1] - row.offsets[0];
  if (size > 0 && !(kernel_.squares64(row.values + row.offsets[0], size) <= kMaxSquares))
    refuse_row(r);
}

/// How many of these rows the kernels should take where they lie.
size_t Input::rows_in_place(size_t first, size_t count) const {
  constexpr size_t kLeastRun = 16;  // to copy fewer costs less than a call for them alone
  if (!indices_.four_bytes || values_.four_bytes) return 0;
  if (distinct_) return count;
  const auto* indices = static_cast<const std::int32_t*>(indices_.data);
  for (size_t r = 0; r < count; ++r) {
    const size_t begin = offset(first + r);
    const size_t end = offset(first + r + 1);
    if (end + kIndexSlack > indices_.size ||
        !surely_distinct(kernel_, indices + begin, end - begin))
      return r < kLeastRun ? 0 : r;
  }
  return count;
}

SparseBatch Input::sparse_batch(size_t first, size_t count) const {
  StagedRows& own = stage;
  count = std::min(count, kBatchRows);
  if (const size_t in_place = rows_in_place(first, count); in_place > 0) {
    for (size_t r = 0; r <= in_place; ++r) own.offsets[r] = offset(first + r);
    return {own.offsets.data(),
            static_cast<const std::int32_t*>(indices_.data),
            static_cast<const double*>(values_.data),
            in_place,
            offset(this->count()),
            {}};
  }
  size_t r = 0;
  own.offsets[0] = 0;
  typed<std::int32_t, std::int64_t>(indices_, [&](const auto* indices) {
    typed<float, double>(values_, [&](const auto* values) {
      for (; r < count; ++r) {
        const size_t begin = offset(first + r);
        const size_t at = own.offsets[r];
        size_t size = offset(first + r + 1) - begin;
        own.reserve(std::min(size, dense_.dim));
        if (at + std::min(size, dense_.dim) > own.room()) return;
        std::int32_t* const to_indices = own.indices.data() + at;
        double* const to_values = own.values.data() + at;
        const bool fits = size <= dense_.dim;
        if (fits) std::copy_n(indices + begin, size, to_indices);
        if (distinct_ || (fits && surely_distinct(kernel_, to_indices, size))) {
          std::copy_n(values + begin, size, to_values);
        } else {
          size = own.merger.merge(indices + begin, values + begin, size, to_indices, to_values);
        }
        own.offsets[r + 1] = at + size;
      }
    });
  });
  return {own.offsets.data(), own.indices.data(), own.values.data(), r, own.offsets[r], {}};
}

size_t Input::most_doubles(size_t first, size_t count, const Buffer& scratch) const {
  return sparse() || dense_.is_float ? std::min(count, scratch.size() / dense_.dim)
                                     : dense_block(first, count).count;
}

const double* Input::doubles(size_t first, size_t count, const Buffer& scratch) const {
  const size_t dim = dense_.dim;
  if (sparse()) {
    std::fill_n(scratch.data(), count * dim, 0.0);
    for (size_t r = 0; r < count; ++r) {
      for (size_t k = offset(first + r); k < offset(first + r + 1); ++k) {
        scratch.data()[r * dim + static_cast<size_t>(integer(indices_, k))] += real(values_, k);
      }
    }
    return scratch.data();
  }
  const void* data = dense_block(first, count).data;
  if (!dense_.is_float) return static_cast<const double*>(data);
  kernel_.widen(static_cast<const float*>(data), count * dim, scratch.data());
  return scratch.data();
}

void Input::refuse_row(size_t r) const {
  const Array values = sparse() ? values_ : Array{dense_block(r, 1).data, 0, dense_.is_float};
  const size_t end = sparse() ? offset(r + 1) : dense_.dim;
  std::vector<double> row;
  for (size_t k = sparse() ? offset(r) : 0; k < end; ++k) row.push_back(real(values, k));
  detail::refuse_row(origin_.row(r), row);
}

}  // namespace ftrl::detail
