// What Unicode says of a character: its part in a word, and its simple case folding.
#pragma once

#include <vector>

#include "support/utf8.hpp"

namespace ftrl::detail::tables {

enum class CharacterKind : std::uint8_t {
  kBreak,   // it separates words
  kLetter,  // or a digit, or _
  kMark,    // it joins what comes before it
  kWord     // a letter of a script that is written without spaces
};

class Characters {
 public:
  struct Character {
    char32_t folded;
    CharacterKind kind;
  };

  /// It is made at the first call, which ASCII text never makes.
  static const Characters& all();

  /// kNoCharacter is a break.
  [[nodiscard]] FTRL_INLINE Character operator[](char32_t point) const {
    if (point >= kListed) [[unlikely]]
      return {point, kind_of(point)};
    return {listed_[point] / 4, static_cast<CharacterKind>(listed_[point] % 4)};
  }

 private:
  /// No code point from here on folds.
  static constexpr char32_t kListed = 0x1F000;

  Characters();
  static CharacterKind kind_of(char32_t point);

  std::vector<char32_t> listed_;  // 4 times the folded code point, plus the kind
};

}  // namespace ftrl::detail::tables
