// UTF-8 that may be invalid, as bytes and text from other programs can be.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/plain.hpp"

namespace ftrl::detail {

/// What a byte that begins no valid character is read as.
constexpr char32_t kNoCharacter = 0x110000;

/// The character at `place`, which it moves past.
FTRL_INLINE inline char32_t next_character(std::string_view text, std::size_t& place) {
  const char32_t lead = static_cast<std::uint8_t>(text[place++]);
  if (lead < 0x80) return lead;
  // Above 63 unless that byte continues a character.
  const auto tail = [&](std::size_t k) -> char32_t {
    return place + k < text.size() ? static_cast<std::uint8_t>(text[place + k]) ^ 0x80U : 64;
  };
  const auto taken = [&](char32_t point, std::size_t more, bool is_valid) {
    place += is_valid ? more : 0;
    return is_valid ? point : kNoCharacter;
  };
  const char32_t a = tail(0);
  if (lead < 0xE0) return taken((lead & 31U) << 6U | a, 1, lead >= 0xC2 && a < 64);
  const char32_t b = tail(1);
  if (lead < 0xF0) {
    const char32_t point = (lead & 15U) << 12U | a << 6U | b;
    return taken(point, 2, (a | b) < 64 && point >= 0x800 && point >> 11U != 0xD800U >> 11U);
  }
  const char32_t c = tail(2);
  const char32_t point = (lead & 15U) << 18U | a << 12U | b << 6U | c;
  return taken(point, 3, (a | b | c) < 64 && point >= 0x10000 && point < kNoCharacter);
}

/// Writes up to four bytes, and returns their end.
char* put_character(char32_t point, char* out);
bool is_utf8(std::string_view text);
/// Valid UTF-8 with no NUL: each other byte is written as in \xff.
std::string printable(std::string_view text);

}  // namespace ftrl::detail
