#include "engine/touched_columns.hpp"

namespace ftrl::detail {

void TouchedColumns::clear() {
  constexpr std::size_t kLeastTrackedDim = std::size_t{1} << 16U;
  all_ = dim_ < kLeastTrackedDim;
  if (!all_) marks_.assign(dim_ / kBlockColumns / 64 + 1, 0);
  blocks_ = entries_ = 0;
}

void TouchedColumns::mark(std::size_t block) {
  const std::uint64_t bit = std::uint64_t{1} << (block % 64);
  if ((marks_[block / 64] & bit) != 0) return;
  marks_[block / 64] |= bit;
  if (++blocks_ > most_blocks()) all_ = true;
}

void TouchedColumns::add(std::span<const std::int32_t> columns) {
  entries_ += columns.size();
  if (entries_ > dim_) all_ = true;
  if (all_) return;
  for (const std::int32_t column : columns) mark(static_cast<std::size_t>(column) / kBlockColumns);
}

void TouchedColumns::add_run(std::size_t first, std::size_t end) {
  for (std::size_t block = first / kBlockColumns; !all_ && block * kBlockColumns < end; ++block)
    mark(block);
}

}  // namespace ftrl::detail
