#include "tables/spellings.hpp"

#include <algorithm>
#include <array>

namespace ftrl::detail::tables {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// False, and then true.
constexpr std::array<std::string_view, 20> kFlagWords{
    "False", "True", "false", "true", "FALSE", "TRUE", "No", "Yes", "no", "yes",
    "NO",    "YES",  "N",     "Y",    "n",     "y",    "F",  "T",   "f",  "t"};

constexpr std::int64_t kTrueAndFalseWords = 6;

size_t place_among_flags(const Cell& cell) {
  if (cell.kind != Cell::Kind::kText) return kFlagWords.size();
  return static_cast<size_t>(std::ranges::find(kFlagWords, cell.text()) - kFlagWords.begin());
}

std::string_view trimmed(std::string_view text, std::string_view unwanted) {
  text.remove_prefix(std::min(text.find_first_not_of(unwanted), text.size()));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

/// As pandas.cut writes one.
bool is_range(const Cell& cell) {
  if (cell.kind != Cell::Kind::kText) return false;
  const std::string_view text = cell.text();
  return (text.starts_with('(') || text.starts_with('[')) &&
         (text.ends_with(')') || text.ends_with(']')) &&
         text.find(", ") != std::string_view::npos &&
         text.find_first_not_of("0123456789()[], .+-einf") == std::string_view::npos;
}

}  // namespace

bool is_placeholder(std::string_view text) {
  constexpr std::array<std::string_view, 15> kWords{"unknown", "Unknown", "missing", "NA",   "N/A",
                                                    "n/a",     "#N/A",    "NaN",     "nan",  "null",
                                                    "NULL",    "None",    "\\N",     "<NA>", "—"};
  text = trimmed(text, " \t?-.");
  return text.empty() || std::ranges::find(kWords, text) != kWords.end();
}

std::optional<double> number_in(std::string_view text) {
  text = trimmed(text, " \t");
  const auto take = [&](std::string_view any_of, size_t most) {
    const std::string_view run = text.substr(0, std::min(text.find_first_not_of(any_of), most));
    text.remove_prefix(run.size());
    return run;
  };
  const std::string sign(take("+-", 1));
  std::string digits(take(kDigits, text.size()));
  const std::string_view fraction = take(".", 1).empty() ? "" : take(kDigits, text.size());
  digits += fraction;
  std::int64_t exponent = 0;
  if (!take("eE", 1).empty()) {
    const bool is_negative = take("+-", 1) == "-";
    const std::string_view size = take(kDigits, 9);
    if (size.empty()) return std::nullopt;
    exponent = (is_negative ? -1 : 1) * std::stoll(std::string(size));
  }
  if (digits.empty() || !text.empty()) return std::nullopt;
  return Cell::nearest_double(sign + digits + "e" +
                              std::to_string(exponent - std::ssize(fraction)));
}

Likeness likeness_of(std::string_view text) {
  // These are the bytes of the signs, which no letter of ASCII shares.
  const std::string_view bare = trimmed(text, " \t+-−%$£€¥₹\u00A0");
  const size_t mark = bare.find_last_of(".,");
  if (bare.find_first_of(kDigits) == std::string_view::npos ||
      (bare.find_first_not_of("0123456789.,' \u00A0\u202F") != std::string_view::npos &&
       !number_in(bare)))
    return Likeness::kNoNumber;
  if (bare.find_first_of("123456789") == std::string_view::npos) return Likeness::kZero;
  if (mark == std::string_view::npos) return Likeness::kWhole;
  // One that comes twice groups thousands, or is that of a date, a version or a list.
  const bool is_fraction =
      bare.find(bare[mark]) == mark && bare.find_first_of(kDigits, mark) == mark + 1;
  return is_fraction ? Likeness::kFraction : Likeness::kWhole;
}

bool is_known(Spelling spelling) {
  return static_cast<size_t>(spelling) <
         static_cast<size_t>(Spelling::kTrue) + kFlagWords.size() / 2;
}

Spelling spelling_for(const Cell& first) {
  if (first.kind == Cell::Kind::kBool) return Spelling::kBools;
  if (const size_t place = place_among_flags(first); place < kFlagWords.size())
    return static_cast<Spelling>(static_cast<size_t>(Spelling::kTrue) + place / 2);
  if (first.kind == Cell::Kind::kText && is_placeholder(first.text())) return Spelling::kUnseen;
  return is_range(first) ? Spelling::kRanges : Spelling::kAsGiven;
}

Cell respelled(const Cell& cell, Spelling spelling, Arena& arena) {
  if (spelling == Spelling::kBools) {
    const size_t place = place_among_flags(cell);
    return place < kFlagWords.size() ? Cell::of_bool(place % 2 == 1) : cell;
  }
  if (!keeps_bools(spelling)) {
    const size_t pair = static_cast<size_t>(spelling) - static_cast<size_t>(Spelling::kTrue);
    const auto word = [&](std::int64_t flag) {
      return Cell::of_text(kFlagWords[2 * pair + static_cast<size_t>(flag)]);
    };
    if (cell.kind == Cell::Kind::kBool) return word(cell.as.integer);
    // N may be one code among others, such as 0. Only True and False are surely flags.
    if (keeps_text(spelling)) return cell;
    const auto place = static_cast<std::int64_t>(place_among_flags(cell));
    const std::int64_t flag =
        place < kTrueAndFalseWords ? place % 2 : whole_number(cell).value_or(-1);
    return flag == 0 || flag == 1 ? word(flag) : cell;
  }
  if (spelling != Spelling::kRanges || !is_range(cell)) return cell;
  std::string range(cell.text());
  for (const char* const needless : {".0,", ".0]", ".0)"}) {
    if (const size_t place = range.find(needless); place != std::string::npos)
      range.erase(place, 2);
  }
  return Cell::of_text(arena.keep(range));
}

}  // namespace ftrl::detail::tables
