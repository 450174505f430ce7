// Text that spells a value of another type: a number, a gap, a flag or a range.
#pragma once

#include <optional>

#include "tables/cell.hpp"

namespace ftrl::detail::tables {

/// As "?", "-", "" or "N/A".
bool is_placeholder(std::string_view text);
/// The value of a plain decimal, such as -12.5 or 1e-3. It may have spaces around it.
std::optional<double> number_in(std::string_view text);

enum class Likeness : std::uint8_t { kNoNumber, kZero, kWhole, kFraction };
/// It also knows numbers as people write them, such as "$1,200.50", "12,5" and "7.5 %". A comma is
/// taken for the mark of a fraction where it could be one.
Likeness likeness_of(std::string_view text);

/// How a column of categories writes values that have several spellings. The values are part of the
/// saved format, and those from kTrue on are places in a list of words for true and false.
enum class Spelling : std::uint8_t {
  kAsGiven,
  kUnseen,  // it has had only placeholders
  kBools,
  kRanges,
  kTrue,  // these three differ only in case
  kLowerTrue,
  kUpperTrue
};
bool is_known(Spelling spelling);
inline bool keeps_text(Spelling spelling) {
  return spelling < Spelling::kBools || spelling > Spelling::kUpperTrue;
}
inline bool keeps_bools(Spelling spelling) { return spelling < Spelling::kTrue; }
/// That of a column which begins with this cell.
Spelling spelling_for(const Cell& first);
/// The same category as such a column writes it. A column of bools reads "True" and "no" as bools,
/// one of such words reads bools as its own, and one of ranges reads "(0.0, 5.0]" as "(0,
/// 5]".
Cell respelled(const Cell& cell, Spelling spelling, Arena& arena);

}  // namespace ftrl::detail::tables
