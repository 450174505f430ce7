// The hash of each kind of feature. These are part of the saved format; docs/checkpoints.md has
// them.
#pragma once

#include "support/xxh64.hpp"
#include "tables/cell.hpp"

namespace ftrl::detail::tables {

/// Added to a column's key, so that features of different kinds never share their input.
enum Salt : std::uint8_t {
  kTextSalt,
  kIntegerSalt,
  kRealSalt,
  kValueSalt,
  kCoarseSalt,
  kFineSalt,
  kWordSalt,
  kTimeSalt,
  // These are the self-tuning model's.
  kProfileSalt,
  kGapSalt,
  kAxisSalt
};

FTRL_INLINE inline std::int32_t slot_of(Hash hash, size_t dim) {
  return static_cast<std::int32_t>((static_cast<__uint128_t>(hash) * dim) >> 64U);
}

FTRL_INLINE inline Hash integer_token(std::int64_t value, Hash key) {
  return xxh64_of_words(key + kIntegerSalt, static_cast<Hash>(value));
}

/// False for most text that is no integer, without a branch on any one character.
FTRL_INLINE inline bool may_be_integer(std::string_view text) {
  const size_t size = text.size();
  if (size - 1 >= 20) return false;
  constexpr Hash kEachByte = 0x0101010101010101U;
  const auto byte = [&](size_t k) { return Hash{static_cast<std::uint8_t>(text[k])}; };
  Hash word = 0;
  if (size >= 8) {
    word = load_bytes<Hash>(text.data());
  } else if (size >= 4) {
    word = load_bytes<std::uint32_t>(text.data()) * 0x100000001U;
  } else {
    word = byte(size - 1) * (kEachByte << 8U) | byte(0);
  }
  return (word & 0xF0 * kEachByte) == 0x30 * kEachByte || text[0] == '-';
}

/// The 64-bit integer of which the text is the usual spelling, if there is one.
std::optional<std::int64_t> integer_in(std::string_view text);
Hash real_token(double value, Hash key);
Hash time_token(const Cell& time, Hash key);

/// Of a cell that is a number, a time or a text.
FTRL_INLINE inline Hash category_token(const Cell& cell, Hash key) {
  if (cell.kind == Cell::Kind::kInteger || cell.kind == Cell::Kind::kBool)
    return integer_token(cell.as.integer, key);
  if (cell.kind == Cell::Kind::kReal) return real_token(cell.as.real, key);
  if (cell.kind == Cell::Kind::kTime) return time_token(Cell(cell), key);
  if (may_be_integer(cell.text())) [[unlikely]] {
    if (const auto integer = integer_in(cell.text())) return integer_token(*integer, key);
  }
  return xxh64(cell.text(), key + kTextSalt);
}

FTRL_INLINE inline Hash value_token(Hash key) { return xxh64_of_words(key + kValueSalt); }

/// `third` is null for a cross of two columns.
FTRL_INLINE inline Hash cross_token(Hash seed, Hash first, Hash second, const Hash* third) {
  return third != nullptr ? xxh64_of_words(seed, first, second, *third)
                          : xxh64_of_words(seed, first, second);
}

}  // namespace ftrl::detail::tables
