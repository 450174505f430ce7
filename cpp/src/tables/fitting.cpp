#include "tables/fitting.hpp"

#include <algorithm>
#include <charconv>

namespace ftrl::detail::tables {
namespace {

/// A cell, and where it is.
class Placed {
 public:
  Placed(const KnownColumn& column, std::optional<size_t> row) : column_(column), row_(row) {}

  /// `holder` is for the item of a list.
  void require_single(const Cell& cell, const char* holder = "") const {
    if (cell.kind == Cell::Kind::kStruct && *holder == 0) {
      refuse_type(found(cell),
                  ", which takes no role as a whole; name its fields in Features, as in ",
                  in_quotes(column_.name + ".field"), ", or put the column in ignore");
    }
    if (cell.kind >= Cell::Kind::kList)
      refuse_type(found(cell, holder),
                  "; convert it to numbers or strings, or put the column in ignore");
    if (cell.is_number() && std::abs(cell.number()) > kLimit)
      refuse(found(cell, holder), "; a number must be finite, and at most 1e100 in size");
    if (column_.role == Role::kCategorical && may_be_rounded(cell))
      refuse(found(cell, holder), kMayBeRounded, ", or name it in numeric if it holds amounts");
  }

  void require_time(const Cell& cell) const {
    const Cell time = time_in(cell);
    if (time.is_null()) {
      refuse_type(found(cell),
                  ", but the column holds times; make it a timestamp or ISO text such as "
                  "2024-05-17T08:30, or a null, or train with the column in categorical");
    }
    if (const Clock clock = column_.clock.value_or(time.clock); clock != time.clock) {
      refuse(found(cell), ", but the column holds ", name_of_times(clock),
             "; give it only that kind, or train with it in categorical");
    }
  }

  [[nodiscard]] Cell amount(const Cell& cell) const {
    if (cell.is_number() || (cell.kind == Cell::Kind::kTime && column_.has_named_role)) return cell;
    if (cell.kind == Cell::Kind::kList && !column_.learned) return {};  // a vector, still unlearned
    if (cell.kind == Cell::Kind::kText && column_.has_named_role) {
      if (const Cell time = time_in(cell); !time.is_null()) return time;
      if (const auto number = number_in(cell.text())) {
        require_single(Cell::of_real(*number));
        return Cell::of_real(*number);
      }
    }
    const bool would_do =
        cell.kind == Cell::Kind::kText && (is_placeholder(cell.text()) || number_in(cell.text()));
    refuse_type(found(cell),
                ", but the column is numeric; make it a number, or train with the column named in ",
                would_do ? "numeric, which then reads such text, or in " : "", "categorical");
  }

  void require_categories(const Cell& list) const {
    if (list.size > kMostFeatures)
      refuse(in_column(column_.name, row_), " has a list of more than ", kMostFeatures, " items");
    for (const Cell& item : list.items()) {
      require_single(item, "a list with ");
      if (item.kind == Cell::Kind::kReal && !is_whole(item.as.real) && !column_.has_named_role) {
        refuse_type(found(item, "a list with "),
                    ", but the column's lists hold categories; name it in numeric for a column for "
                    "each position, or in categorical for a category for each item");
      }
    }
  }

  [[nodiscard]] std::string found(const Cell& cell, const char* holder = "") const {
    return text(in_column(column_.name, row_), " has ", holder, describe(cell));
  }

 private:
  const KnownColumn& column_;
  std::optional<size_t> row_;
};

}  // namespace

const char* name_of_times(Clock clock) {
  constexpr std::array kNames{"times with no zone", "times with a zone", "times of day"};
  return kNames[static_cast<size_t>(clock)];
}

bool is_blank(const Cell& cell) {
  return cell.is_null() || (cell.kind == Cell::Kind::kList && cell.size <= kMostFeatures &&
                            std::ranges::all_of(cell.items(), &Cell::is_null));
}

bool is_gap(const KnownColumn* column, const Cell& cell) {
  if (column == nullptr || cell.kind != Cell::Kind::kText) return is_blank(cell);
  if (column->role == Role::kTime) return cell.size == 0;
  return column->role == Role::kNumeric && column->has_named_role && is_placeholder(cell.text());
}

Cell fitted(const KnownColumn& column, const Cell& cell, std::optional<size_t> row, Arena& arena) {
  const Placed placed(column, row);
  if (cell.kind != Cell::Kind::kList) placed.require_single(cell);
  if (is_gap(&column, cell)) return {};
  if (column.role == Role::kNumeric) return placed.amount(cell);
  if (column.role == Role::kTime) placed.require_time(cell);
  if (column.role == Role::kText && cell.kind != Cell::Kind::kText)
    refuse_type(placed.found(cell), ", but the column is text");
  if (cell.kind == Cell::Kind::kList) placed.require_categories(cell);
  return respelled(cell, column.spelling, arena);
}

bool begins_vectors(const KnownColumn* column, const Cell& cell) {
  if (cell.kind != Cell::Kind::kList || cell.size > kMostFeatures || is_blank(cell)) return false;
  if (column != nullptr && (column->ignored || column->learned || column->crossed)) return false;
  if (column != nullptr && column->has_named_role) return column->role == Role::kNumeric;
  const auto is_real = [](const Cell& item) { return item.kind == Cell::Kind::kReal; };
  const auto is_amount = [](const Cell& item) { return item.is_null() || item.is_number(); };
  return std::ranges::any_of(cell.items(), is_real) && std::ranges::all_of(cell.items(), is_amount);
}

void refuse_shape(const KnownColumn& column, const Cell& cell, std::optional<size_t> row) {
  if (column.has_fields) {
    refuse_type(
        in_column(column.name, row), " has ", describe(cell),
        ", but the column holds structs; make it one or a null, or train with it in ignore");
  }
  refuse_type(in_column(column.name, row), " has ", describe(cell),
              cell.kind == Cell::Kind::kList ? text(" of length ", cell.size) : "",
              ", but the column holds lists of ", column.positions,
              " numbers; give them all that length, or train with it in categorical for a category "
              "for each item");
}

std::string_view name_of_position(std::string_view column, size_t place, Arena& arena) {
  constexpr size_t kMostDigits = 20;
  char* const first = arena.allocate<char>(column.size() + kMostDigits + 2);
  char* next = std::ranges::copy(column, first).out;
  *next++ = '[';
  next = std::to_chars(next, next + kMostDigits, place).ptr;
  *next++ = ']';
  return {first, static_cast<size_t>(next - first)};
}

std::string_view name_of_field(std::string_view column, std::string_view field, Arena& arena) {
  const size_t size = column.size() + 1 + field.size();
  char* const first = arena.allocate<char>(size);
  *std::ranges::copy(column, first).out = '.';
  std::ranges::copy(field, first + column.size() + 1);
  return {first, size};
}

}  // namespace ftrl::detail::tables
