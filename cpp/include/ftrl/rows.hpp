// Views of the caller's data. Arrays of float or double are read in place, and other numbers are
// copied.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>

#include "ftrl/doubles.hpp"

namespace ftrl {

namespace detail {

template <class Range>
concept IndexArray = ArrayOf<Range, int, long, long long>;

/// An array whose entries have 4 bytes or 8.
struct Array {
  const void* data = nullptr;
  std::size_t size = 0;
  bool four_bytes = false;

  template <class Range>
  static Array of(const Range& range) {
    return {std::ranges::data(range), std::ranges::size(range),
            sizeof(std::ranges::range_value_t<Range>) == 4};
  }
};

/// An Array of float or double, with the copy that other numbers need.
class FloatArray : public Array {
 public:
  FloatArray() = default;
  template <NumberRange Range>
  explicit FloatArray(const Range& numbers) {
    if constexpr (ArrayOf<const Range, float>) {
      Array::operator=(of(numbers));
    } else {
      Array::operator=(of(doubles_ = numbers));
    }
  }

 private:
  Doubles doubles_;
};

struct Access;
class FloatColumns;

}  // namespace detail

/// Column numbers, as signed integers of 32 or 64 bits. They may be unsorted; repeats add up.
class Indices {
 public:
  template <detail::IndexArray Range>
  Indices(const Range& indices) : array_(detail::Array::of(indices)) {}

 private:
  friend detail::Access;
  detail::Array array_;
};

/// A matrix in compressed sparse row form: row r has the entries [indptr[r], indptr[r + 1]) of
/// `indices` and `values`. So a part of `indptr` is a view of some of the rows.
class CsrView {
 public:
  template <detail::IndexArray Offsets, detail::NumberRange Values>
  CsrView(const Offsets& indptr, const Indices& indices, const Values& values)
      : indptr_(detail::Array::of(indptr)), indices_(indices), values_(values) {}

 private:
  friend detail::Access;
  detail::Array indptr_;
  Indices indices_;
  detail::FloatArray values_;
};

/// The rows of a batch.
class Rows {
 public:
  /// A row-major matrix with the learner's `dim` columns, such as a std::span.
  template <detail::NumberRange Range>
  Rows(const Range& values) : values_(values) {}
  /// From two or more numbers in braces.
  template <class... Numbers>
    requires(sizeof...(Numbers) > 1 && (std::is_arithmetic_v<Numbers> && ...))
  Rows(Numbers... values) : values_(Doubles{static_cast<double>(values)...}) {}
  Rows(const CsrView& matrix) : sparse_(matrix) {}

 private:
  friend detail::Access;
  detail::FloatArray values_;
  std::optional<CsrView> sparse_;
  const detail::FloatColumns* columns_ = nullptr;
};

}  // namespace ftrl
