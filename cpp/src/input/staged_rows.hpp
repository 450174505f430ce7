#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "input/repeats.hpp"

namespace ftrl::detail {

/// The most sparse rows that a kernel is handed at once.
constexpr size_t kBatchRows = 256;
constexpr size_t kStagedEntries = 8192;

/// Sparse rows rewritten as the kernels take them. It grows to the longest row seen.
struct StagedRows {
  std::array<size_t, kBatchRows + 1> offsets;
  std::vector<std::int32_t> indices;
  std::vector<double> values;
  RepeatMerger merger;

  [[nodiscard]] size_t room() const { return values.size(); }
  void reserve(size_t longest_row) {
    if (std::max(kStagedEntries, longest_row) > room()) {
      indices.resize(std::max(kStagedEntries, longest_row) + kIndexSlack);
      values.resize(std::max(kStagedEntries, longest_row));
    }
    merger.reserve(longest_row);
  }
};

}  // namespace ftrl::detail
