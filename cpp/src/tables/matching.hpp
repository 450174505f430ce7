// A batch that has been matched to a schema, to be read by columns or by rows.
#pragma once

#include "tables/categories.hpp"
#include "tables/column_matching.hpp"

namespace ftrl::detail::tables {

/// Scratch for going through a batch row by row.
struct RowScratch {
  Arena arena;
  std::vector<Cell> cells;
  MatchedRow row;
  RowFeatures features;
};

/// A batch in which every cell that will be used fits its column.
class MatchedBatch {
 public:
  struct Input {
    ColumnId id;
    Column column;
    std::vector<HashedDictionary> dictionaries{};  // for each chunk, once they are hashed

    /// Of rows from `first` on, as the function of this name does for one chunk.
    void hash_categories(size_t first, const HashRun& run, std::int32_t absent, Arena& arena) const;
  };

  /// Messages count rows from `first_row`.
  MatchedBatch(const Matcher& matcher, TableBatch batch, size_t first_row);

  /// Hashes each dictionary once, ahead of the rows.
  void hash_dictionaries();
  /// Calls visit(row, entries) for rows [first, first + count).
  void each_row(size_t first, size_t count, RowScratch& scratch,
                const std::function<void(size_t, std::span<const Entry>)>& visit) const;

  [[nodiscard]] const Schema& schema() const { return matcher_.schema; }
  [[nodiscard]] size_t rows() const { return batch_.rows; }
  [[nodiscard]] size_t first_row() const { return first_row_; }
  /// In the order of their names.
  [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
  /// Whether it has columns, and no cell gives more than one category.
  [[nodiscard]] bool is_flat() const { return flat_; }
  /// How many rows to encode at a time, so that they stay in the cache.
  [[nodiscard]] size_t block_rows() const;
  /// Calls visit(first, count) on blocks of that many.
  template <class Visit>
  void each_block(Visit&& visit) const {
    for (size_t first = 0, step = block_rows(); first < rows(); first += step)
      visit(first, std::min(step, rows() - first));
  }

 private:
  Matcher matcher_;  // for rows that have been checked
  TableBatch batch_;
  size_t first_row_;
  MatchedColumns columns_;  // whose own are moved into the inputs
  std::vector<Input> inputs_;
  bool flat_;
  size_t longest_ = 1;  // no row has more features
};

}  // namespace ftrl::detail::tables
