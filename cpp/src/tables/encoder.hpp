// Turning a block of rows into the sparse rows that the kernels take.
#pragma once

#include "input/repeats.hpp"
#include "tables/matching.hpp"

namespace ftrl::detail::tables {

/// What it returns is valid until its next call.
class Encoder {
 public:
  SparseBatch encode(const MatchedBatch& batch, size_t first, size_t count, size_t dim);
  SparseBatch encode(std::span<const RowFeatures::Feature> row, size_t dim);

 private:
  /// A flat block is hashed a column at a time, into a grid with a lane for each feature.
  struct Grid {
    size_t first, rows, lanes, dim;
  };
  using Token = std::optional<Hash>;
  static constexpr std::int32_t kAbsent = -1;

  void encode_flat(const MatchedBatch& batch, Grid grid);
  /// These two also write tokens for the crosses, unless `tokens` is null.
  void add_categories(const MatchedBatch::Input& input, Hash key, Grid grid, size_t lane,
                      Token* tokens);
  void add_numbers(const Column& column, Hash key, bool bins, Grid grid, size_t lane,
                   Token* tokens);
  void add_cross(const Schema& schema, const Cross& cross, Grid grid, size_t lane);
  /// Closes the gaps of the grid, and adds up the features of a row that share a slot.
  void pack(Grid grid);

  void append(std::span<const RowFeatures::Feature> row, size_t dim);
  /// Merges the repeats among `count` entries from `first`, and returns how many are left.
  size_t merge(size_t first, size_t count);
  void make_room(size_t entries);
  [[nodiscard]] SparseBatch rows() const;

  std::vector<size_t> offsets_;
  std::vector<std::int32_t> indices_;
  std::vector<double> values_;
  bool all_ones_ = true;  // of `values_`, which then needs no writing for categories
  bool has_gaps_ = false;
  std::vector<std::optional<size_t>> crossed_;  // by column, where its tokens start
  std::vector<Token> tokens_;
  RepeatMerger merger_;
  RowScratch scratch_;
};

}  // namespace ftrl::detail::tables
