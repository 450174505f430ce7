// Adding up the entries of a sparse row that share an index.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "kernels/host.hpp"

namespace ftrl::detail {

/// Whether a quick test shows that a row has no repeats. It reads kIndexSlack entries past the end.
inline bool surely_distinct(const CommonKernels& kernels, const std::int32_t* indices,
                            size_t count) {
  return count <= kLongestCompared && kernels.all_distinct(indices, count);
}

class RepeatMerger {
 public:
  /// Makes room for rows of this many distinct indices.
  void reserve(size_t longest_row) {
    if (4 * longest_row >= slots_.size())
      slots_.resize(std::bit_ceil(std::max<size_t>(2048, 4 * longest_row + 1)));
  }

  /// Writes each index where it first occurs, and returns how many there are. It may write over its
  /// input.
  template <class Index, class Value>
  size_t merge(const Index* from_indices, const Value* from_values, size_t count,
               std::int32_t* to_indices, double* to_values) {
    const size_t mask = slots_.size() - 1;
    const auto shift = static_cast<unsigned>(std::countl_zero(std::uint64_t{mask}));
    std::uint64_t* const table = slots_.data();
    const std::uint64_t base = written_ + 1;
    size_t size = 0;
    for (size_t k = 0; k < count; ++k) {
      const auto index = static_cast<std::int32_t>(from_indices[k]);
      size_t slot = (static_cast<std::uint64_t>(index) * 0x9E3779B97F4A7C15U) >> shift;
      while (table[slot] >= base && to_indices[table[slot] - base] != index) [[unlikely]] {
        slot = (slot + 1) & mask;
      }
      if (table[slot] >= base) [[unlikely]] {
        to_values[table[slot] - base] += from_values[k];
      } else {
        table[slot] = base + size;
        to_indices[size] = index;
        to_values[size++] = from_values[k];
      }
    }
    written_ += size;
    return size;
  }

 private:
  /// A hash table of 1 + the position at which an index was written, counted over all rows so far,
  /// so that it never needs clearing: a slot is taken only if it points into the current row.
  std::vector<std::uint64_t> slots_;
  std::uint64_t written_ = 0;
};

}  // namespace ftrl::detail
