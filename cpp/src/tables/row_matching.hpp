// Matching the names of a row to a schema, and checking its cells.
#pragma once

#include "tables/fitting.hpp"
#include "tables/row_features.hpp"
#include "tables/table.hpp"

namespace ftrl::detail::tables {

/// Its entries may point into the row, and are valid until it is filled again.
struct MatchedRow {
  std::vector<Entry> entries;

  /// Most rows have the same names as the last. These are its places in the order of those names,
  /// and the columns that they were.
  struct Guess {
    std::uint32_t place;
    ColumnId id;
  };
  std::vector<Guess> order;
  std::vector<NamedCell> spread;     // the row, with a cell for each field and position
  std::vector<NamedCell> strangers;  // its cells whose names the model did not know
  /// Hashes of a schema with a name that is near none of its own, such as a request's id.
  std::array<Hash, 64> harmless{};
  Arena arena;
};

struct Matcher {
  const Schema& schema;
  Schema::Draft* draft = nullptr;  // if null, unknown columns are passed over
  KeyRule keys = KeyRule::kChecked;
  /// The columns of the labels and the weights.
  std::array<std::optional<std::string_view>, 2> targets{};

  /// Finds the entries of a row, and checks them.
  void match(std::span<const NamedCell> row, std::optional<size_t> number, MatchedRow& out) const;

  [[nodiscard]] bool is_target(std::string_view name) const {
    return name == targets[0] || name == targets[1];
  }
  /// pandas and Dask save an unnamed index under these names, and a row's old place can give its
  /// label away.
  static bool is_saved_index(std::string_view name) {
    return name.starts_with("__index_level_") || name == "__null_dask_index__";
  }
  /// Whether a column that the schema lacks is taken on.
  [[nodiscard]] bool takes_on(std::string_view name) const {
    return draft != nullptr && !is_saved_index(name);
  }

 private:
  void spread(const NamedCell& named, std::optional<size_t> number, MatchedRow& out) const;
  /// The column of a cell that has none with a role, or that is learned for the first time.
  ColumnId meet(const NamedCell& named, ColumnId id, MatchedRow& out) const;
  void add_other_keys(std::optional<size_t> number, MatchedRow& out) const;
};

}  // namespace ftrl::detail::tables
