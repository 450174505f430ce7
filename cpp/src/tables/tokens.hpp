// The hash of each kind of feature. These are part of the saved format; docs/checkpoints.md has
// them.
#pragma once

#include "tables/cell.hpp"
#include "tables/xxh64.hpp"

namespace ftrl::detail::tables {

/// Added to a column's key, so that features of different kinds never share their input.
enum Salt : std::uint8_t {
  kTextSalt,
  kIntegerSalt,
  kRealSalt,
  kValueSalt,
  kCoarseSalt,
  kFineSalt,
  kWordSalt
};

/// A bin is what is left of a double's bits after such a shift.
constexpr unsigned kCoarseShift = 51;
constexpr unsigned kFineShift = 48;

inline std::int32_t slot_of(Hash hash, size_t dim) {
  return static_cast<std::int32_t>((static_cast<__uint128_t>(hash) * dim) >> 64U);
}

inline Hash integer_token(std::int64_t value, Hash key) {
  return xxh64_of_words(key + kIntegerSalt, static_cast<Hash>(value));
}

/// False for most text that is no integer, without a branch on any one character.
inline bool may_be_integer(std::string_view text) {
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

/// Text that is the usual spelling of an integer is that integer.
Hash token_of_digits(std::string_view text, Hash key);
Hash real_token(double value, Hash key);

/// Of a cell that is a number or a text.
[[gnu::always_inline]] inline Hash category_token(const Cell& cell, Hash key) {
  if (cell.kind == Cell::Kind::kInteger || cell.kind == Cell::Kind::kBool)
    return integer_token(cell.as.integer, key);
  if (cell.kind == Cell::Kind::kReal) return real_token(cell.as.real, key);
  if (may_be_integer(cell.text())) [[unlikely]] {
    return token_of_digits(cell.text(), key);
  }
  return xxh64(cell.text(), key + kTextSalt);
}

inline Hash value_token(Hash key) { return xxh64_of_words(key + kValueSalt); }

/// Adding 0 turns -0 into 0.
inline Hash bin_of(double value, unsigned shift) {
  return std::bit_cast<Hash>(value + 0.0) >> shift;
}
inline Hash coarse_token(double value, Hash key) {
  return xxh64_of_words(key + kCoarseSalt, bin_of(value, kCoarseShift));
}
inline Hash fine_token(double value, Hash key) {
  return xxh64_of_words(key + kFineSalt, bin_of(value, kFineShift));
}

/// Hashes the distinct runs of words in a text.
class WordRuns {
 public:
  /// Appends their tokens, and if `names` is given, their words. It stops past kMostFeatures.
  void append(std::string_view text, Hash key, size_t longest_run, std::vector<Hash>& tokens,
              std::vector<std::string>* names);

 private:
  void split(std::string_view text, Hash key);

  std::string lowered_;
  std::vector<std::string_view> words_;
  std::vector<Hash> hashes_;
  std::vector<std::uint32_t> seen_;  // a hash table of 1 + the place of a token
};

}  // namespace ftrl::detail::tables
