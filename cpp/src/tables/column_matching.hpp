// Matching the columns of a batch to a schema, and checking every cell.
#pragma once

#include <deque>

#include "tables/row_matching.hpp"

namespace ftrl::detail::tables {

/// The columns in use, with one for each field of a struct and each position of a vector.
struct MatchedColumns {
  /// In the order of their names. Every cell is as its column reads it.
  std::vector<std::pair<ColumnId, Column>> columns;
  bool are_flat = true;  // no cell gives more than one category

  // What they point to, beside the batch.
  Arena arena;
  std::deque<std::vector<Cell>> cells;
};

/// Messages count rows from `first_row`.
MatchedColumns match_columns(const Matcher& matcher, const TableBatch& batch, size_t first_row);

}  // namespace ftrl::detail::tables
