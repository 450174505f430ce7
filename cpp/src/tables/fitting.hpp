// Whether a cell fits its column, and what it is read as there.
#pragma once

#include "tables/schema.hpp"
#include "tables/times.hpp"

namespace ftrl::detail::tables {

/// The role that a column takes from its first value.
inline Role role_for(const Cell& cell) {
  // A bare date may be a category, but a moment as text would seldom come twice.
  constexpr size_t kDateSize = 10;
  const Cell time =
      cell.kind != Cell::Kind::kText || cell.size > kDateSize ? time_in(cell) : Cell();
  if (!time.is_null() && (cell.kind == Cell::Kind::kTime || time.clock != Clock::kTimeOfDay))
    return Role::kTime;
  return cell.is_number() && cell.kind != Cell::Kind::kBool ? Role::kNumeric : Role::kCategorical;
}

const char* name_of_times(Clock clock);

/// A null, or a list of nothing else. It says nothing of a column's role.
bool is_blank(const Cell& cell);

/// A blank, or text that the column reads as a null. `column` is null if the model lacks it.
bool is_gap(const KnownColumn* column, const Cell& cell);

/// The cell as its column, which has a role, reads it. One that does not fit is refused.
Cell fitted(const KnownColumn& column, const Cell& cell, std::optional<size_t> row, Arena& arena);

/// True for the common cells that it would return as they are.
FTRL_INLINE inline bool surely_fits(const KnownColumn& column, const Cell& cell) {
  if (column.role == Role::kNumeric) {
    return cell.kind <= Cell::Kind::kInteger ||
           (cell.kind == Cell::Kind::kReal && std::abs(cell.as.real) <= kLimit);
  }
  if (cell.is_null()) return true;
  if (column.role == Role::kTime)
    return cell.kind == Cell::Kind::kTime && cell.clock == column.clock;
  if (cell.kind == Cell::Kind::kText) return keeps_text(column.spelling);
  return column.role == Role::kCategorical && keeps_bools(column.spelling) &&
         (cell.kind <= Cell::Kind::kInteger ||
          (cell.kind == Cell::Kind::kReal && !may_be_rounded(cell)));
}

/// Whether a new column that begins with this cell holds a number in each position of a list.
/// `column` is null if the features do not name it.
bool begins_vectors(const KnownColumn* column, const Cell& cell);
/// For a cell of a column with parts that is neither blank nor has those parts.
[[noreturn]] void refuse_shape(const KnownColumn& column, const Cell& cell,
                               std::optional<size_t> row);

/// As in embedding[3] and user.age.
std::string_view name_of_position(std::string_view column, size_t place, Arena& arena);
std::string_view name_of_field(std::string_view column, std::string_view field, Arena& arena);

}  // namespace ftrl::detail::tables
