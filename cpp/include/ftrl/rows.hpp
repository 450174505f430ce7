// Views of the caller's data. They own nothing and are read in place.
#pragma once

#include <concepts>
#include <cstddef>
#include <ranges>
#include <span>

namespace ftrl {

namespace detail {

template <class Range, class... Allowed>
concept ArrayOf = std::ranges::contiguous_range<Range> &&
                  (std::same_as<std::ranges::range_value_t<Range>, Allowed> || ...);

/// An array whose entries have 4 bytes (`narrow`) or 8.
struct Array {
  const void* data = nullptr;
  std::size_t size = 0;
  bool narrow = false;

  template <class Range>
  static Array of(const Range& range) {
    return {std::ranges::data(range), std::ranges::size(range),
            sizeof(std::ranges::range_value_t<Range>) == 4};
  }
};

struct Access;

}  // namespace detail

/// The rows of a batch.
class Rows {
 public:
  /// A row-major matrix of float or double with the learner's `dim` columns, such as a std::span.
  template <detail::ArrayOf<float, double> Range>
  Rows(const Range& values) : values_(detail::Array::of(values)) {}

 private:
  friend detail::Access;
  detail::Array values_;
};

}  // namespace ftrl
