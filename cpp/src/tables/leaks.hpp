// Noticing a feature that is a copy of the labels.
#pragma once

#include "tables/row_features.hpp"

namespace ftrl::detail::tables {

/// Whether they are one category, as 1, 1.0, "1" and True are.
bool same_value(const Cell& a, const Cell& b);

/// It follows the columns that have equalled the label in every row so far, but for those whose
/// roles are named. One is refused if it has done so for 100 rows whose labels are not all alike.
/// Where they are, as with a rare event, 10 other labels must come first.
///
/// With few classes an honest column can do that at the top of a sorted table, so a later row of
/// the same call clears it.
class LeakWatch {
 public:
  static LeakWatch closed();
  static LeakWatch read(ByteReader& in, const Schema& schema);
  void write(ByteWriter& out, const Schema& schema) const;

  /// The same watch, for a schema that has all the columns of its own.
  [[nodiscard]] LeakWatch moved(const Schema& from, const Schema& to) const;

  [[nodiscard]] bool is_open() const { return rows_ == 0 || !suspects_.empty(); }
  void take(const Schema& schema, std::span<const Entry> row, const Cell& label);
  /// After each call's rows.
  void require_no_copy(const Schema& schema) const;

 private:
  std::vector<ColumnId> suspects_;  // in the order of their names
  std::uint64_t rows_ = 0;
  std::uint64_t unlike_ = 0;  // the labels that differ from the first
  Hash first_label_ = 0;
  Hash marks_ = 0;  // each label sets one bit, by its hash
  bool varied_at_first_ = false;
};

}  // namespace ftrl::detail::tables
