// Judging from a column's first cells whether the role that its type gave it can be trusted.
#pragma once

#include <optional>

#include "saving/bytes.hpp"
#include "tables/cell.hpp"

namespace ftrl::detail::tables {

/// It looks for two things: categories that are really amounts, as when one "?" has made a column
/// text; and amounts that are really ids, which float64 would merge. It closes once the column is
/// plainly neither.
class Tally {
 public:
  /// A closed one.
  Tally() = default;
  /// For a column that takes its role from this first cell.
  Tally(Role role, const Cell& first);
  static Tally read(ByteReader& in);
  void write(ByteWriter& out) const;

  [[nodiscard]] bool is_open() const { return doubt_ != Doubt::kNone; }
  /// Of a cell that is not null.
  void take(const Cell& cell, std::string_view column, std::optional<size_t> row);
  [[nodiscard]] bool shows_amounts() const;
  /// After each call's cells, since later ones may show that they are categories.
  void require_no_amounts(std::string_view column) const;

 private:
  enum class Doubt : std::uint8_t { kNone, kAmounts, kIds };

  void take_category(const Cell& cell, std::optional<size_t> row);
  void take_amount(const Cell& cell, std::string_view column, std::optional<size_t> row);

  Doubt doubt_ = Doubt::kNone;
  std::uint64_t numbers_ = 0, fractions_ = 0, others_ = 0;  // zeros and placeholders are neither
  std::uint64_t marks_ = 0;            // each fraction sets one bit, by its hash
  std::string example_;                // the first category that is no number, or the last amount
  std::optional<size_t> example_row_;  // in the call that had it; it is not saved
};

}  // namespace ftrl::detail::tables
