#include "tables/tally.hpp"

#include <bit>
#include <utility>

#include "tables/spellings.hpp"
#include "tables/tokens.hpp"

namespace ftrl::detail::tables {
namespace {

constexpr std::uint64_t kEnoughToRefuse = 20, kEnoughToTrust = 1000;
/// Beyond one for every nine numbers.
constexpr std::uint64_t kMostOthers = 100;
/// For a few values that all look like numbers, as versions do. A "?" may yet come.
constexpr std::uint64_t kEnoughToTrustFew = 10'000;
/// Of the 64 marks, about 60 distinct values set this many.
constexpr std::uint64_t kManyMarks = 40;

bool is_long_integer(const Cell& cell) {
  return (cell.kind == Cell::Kind::kInteger || cell.kind == Cell::Kind::kLongInteger) &&
         std::abs(cell.number()) >= kMostExact;
}

Likeness likeness_of(const Cell& cell) {
  if (cell.kind == Cell::Kind::kText) return tables::likeness_of(cell.text());
  if (!cell.is_number()) return Likeness::kNoNumber;
  if (cell.number() == 0) return Likeness::kZero;
  return cell.number() == std::floor(cell.number()) ? Likeness::kWhole : Likeness::kFraction;
}

}  // namespace

Tally::Tally(Role role, const Cell& first) {
  if (role == Role::kCategorical && first.kind == Cell::Kind::kText) doubt_ = Doubt::kAmounts;
  if (role == Role::kNumeric && is_long_integer(first)) doubt_ = Doubt::kIds;
}

void Tally::take(const Cell& cell, std::string_view column, std::optional<size_t> row) {
  if (doubt_ == Doubt::kAmounts) take_category(cell, row);
  if (doubt_ == Doubt::kIds) take_amount(cell, column, row);
}

void Tally::take_category(const Cell& cell, std::optional<size_t> row) {
  const Likeness likeness = likeness_of(cell);
  numbers_ += likeness >= Likeness::kWhole ? 1 : 0;
  fractions_ += likeness == Likeness::kFraction ? 1 : 0;
  if (likeness == Likeness::kFraction) marks_ |= std::uint64_t{1} << category_token(cell, 0) % 64;
  if (likeness == Likeness::kNoNumber) {
    others_ += cell.kind == Cell::Kind::kText && is_placeholder(cell.text()) ? 0 : 1;
    if (example_.empty()) {
      example_ = cell.kind == Cell::Kind::kText ? in_quotes(cell.text()) : describe(cell);
      example_row_ = row;
    }
  }
  if (others_ > kMostOthers + numbers_ / 9 ||
      (numbers_ >= kEnoughToTrust && 3 * fractions_ < numbers_) ||
      (numbers_ >= kEnoughToTrustFew && !shows_amounts()))
    *this = {};
}

void Tally::take_amount(const Cell& cell, std::string_view column, std::optional<size_t> row) {
  const std::string digits = is_long_integer(cell) ? spelling(cell) : "";
  if (!digits.empty() && digits != example_ && Cell::nearest_double(example_) == cell.number()) {
    refuse(in_column(column, row), " has the integer ", digits,
           ", which as a float64 is the same as ", example_,
           " before it; name the column in categorical if these are ids, or in numeric if "
           "they are amounts");
  }
  example_ = digits;
  if (++numbers_ >= kEnoughToTrust) *this = {};
}

bool Tally::shows_amounts() const {
  const bool has_many_values =
      std::cmp_greater_equal(std::popcount(marks_), std::min(kManyMarks, 2 * fractions_ / 3));
  return numbers_ >= kEnoughToRefuse && 9 * others_ <= numbers_ && 3 * fractions_ >= numbers_ &&
         (has_many_values || !example_.empty());
}

void Tally::require_no_amounts(std::string_view column) const {
  if (!shows_amounts()) return;
  refuse(
      in_column(column, example_row_),
      example_.empty() ? " is text, but all of it looks like numbers with fractions"
                       : " has " + example_ + ", but the rest looks like numbers with fractions",
      "; if they are amounts, convert them to numbers, or if they are as plain as 12.5, name the "
      "column in numeric; if they are codes, name it in categorical");
}

void Tally::write(ByteWriter& out) const {
  out.field(static_cast<std::uint8_t>(doubt_));
  if (!is_open()) return;
  for (const std::uint64_t count : {numbers_, fractions_, others_, marks_}) out.field(count);
  out.text(example_);
}

Tally Tally::read(ByteReader& in) {
  Tally tally;
  tally.doubt_ = static_cast<Doubt>(in.get<std::uint8_t>());
  if (!tally.is_open()) return tally;
  for (std::uint64_t* count : {&tally.numbers_, &tally.fractions_, &tally.others_, &tally.marks_})
    in.field(*count);
  tally.example_ = in.text();
  if (tally.doubt_ > Doubt::kIds || !is_utf8(tally.example_))
    refuse("a column's tally is malformed");
  return tally;
}

}  // namespace ftrl::detail::tables
