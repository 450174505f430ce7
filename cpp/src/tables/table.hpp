// A table, as the batches in which it arrives.
#pragma once

#include <functional>
#include <optional>

#include "tables/column.hpp"

namespace ftrl::detail::tables {

/// Rows held as columns, or else row by row. It is valid while its Table lives.
struct TableBatch {
  size_t rows = 0;
  std::span<const std::string> names{};
  /// Called only for the columns in use. It owns the batch's memory. Empty for a batch of rows.
  std::function<Column(size_t)> column{};
  /// Row r is cells [starts[r], starts[r + 1]).
  std::span<const NamedCell> cells{};
  std::span<const size_t> starts{};
  bool is_array = false;  // so its names are only places

  [[nodiscard]] std::span<const NamedCell> row(size_t r) const {
    return cells.subspan(starts[r], starts[r + 1] - starts[r]);
  }
};

/// Whether the names in a table or a row are held against the model's columns. In river's streams
/// and in sparse rows any may come and go.
enum class KeyRule : std::uint8_t { kChecked, kAny };

struct Table {
  std::function<std::optional<TableBatch>()> next;
  /// Whether it is all in memory, so that every batch can be checked before any is learned.
  bool whole = false;
  KeyRule keys = KeyRule::kChecked;
  /// Whether its rows have passed `check_ahead`, which has taken on their columns and counted them.
  bool has_passed = false;
};

}  // namespace ftrl::detail::tables
