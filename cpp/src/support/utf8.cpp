#include "support/utf8.hpp"

namespace ftrl::detail {

char* put_character(char32_t point, char* out) {
  unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>(more == 0 ? point : 0xFF80U >> more | point >> (6 * more));
  while (more-- > 0) *out++ = static_cast<char>(0x80U | (point >> (6 * more) & 63U));
  return out;
}

bool is_utf8(std::string_view text) {
  for (std::size_t place = 0; place < text.size();) {
    if (next_character(text, place) == kNoCharacter) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  for (std::size_t place = 0; place < text.size();) {
    const std::size_t first = place;
    const unsigned byte = static_cast<std::uint8_t>(text[first]);
    if (next_character(text, place) == kNoCharacter || byte == 0) {
      shown += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    } else {
      shown += text.substr(first, place - first);
    }
  }
  return shown;
}

}  // namespace ftrl::detail
