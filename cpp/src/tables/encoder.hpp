// Turning a block of rows into the sparse rows that the kernels take.
#pragma once

#include "input/repeats.hpp"
#include "tables/grid.hpp"

namespace ftrl::detail::tables {

/// The features that need no state, for a learner of that `dim`. What it returns is valid until its
/// next call.
class Encoder {
 public:
  SparseBatch encode(const MatchedBatch& batch, size_t first, size_t count, size_t dim);
  SparseBatch encode(std::span<const RowFeatures::Feature> row, size_t dim);

 private:
  /// Turns the grid into rows, without its gaps.
  void append_grid(size_t count);
  void append(std::span<const RowFeatures::Feature> row, size_t dim);
  /// Ends a row of `count` entries, adding up those that share a slot.
  void end_row(size_t count, bool may_repeat);
  void make_room(size_t entries);
  [[nodiscard]] SparseBatch rows() const;

  std::vector<size_t> offsets_;
  std::vector<std::int32_t> indices_;
  std::vector<double> values_;
  bool all_ones_ = true;  // of `values_`, which then needs no writing for categories
  Grid grid_;
  RepeatMerger merger_;
  RowScratch scratch_;
};

}  // namespace ftrl::detail::tables
