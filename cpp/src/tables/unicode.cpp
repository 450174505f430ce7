#include "tables/unicode.hpp"

#include <algorithm>

#include "tables/unicode_table.hpp"

namespace ftrl::detail::tables {

const Characters& Characters::all() {
  // Never destroyed, since a thread may still be predicting when the process exits.
  static const Characters& kAll = *new Characters;
  return kAll;
}

Characters::Characters() : listed_(kListed) {
  static_assert(kFoldingRuns.back().last < static_cast<std::int32_t>(kListed));
  for (char32_t point = 0, run = 0; point < kListed; ++point) {
    run += kKindStarts[run + 1] / 4 == point ? 1 : 0;
    listed_[point] = 4 * point + kKindStarts[run] % 4;
  }
  for (const auto& [first, last, step, shift] : kFoldingRuns) {
    for (std::int32_t point = first; point <= last; point += step)
      listed_[static_cast<std::size_t>(point)] += static_cast<char32_t>(4 * shift);
  }
}

CharacterKind Characters::kind_of(char32_t point) {
  return static_cast<CharacterKind>(std::ranges::upper_bound(kKindStarts, 4 * point + 3)[-1] % 4);
}

}  // namespace ftrl::detail::tables
