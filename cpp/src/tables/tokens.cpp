#include "tables/tokens.hpp"

#include <algorithm>

namespace ftrl::detail::tables {
namespace {

/// A byte of a word in lower case, and 0 for one that splits words.
constexpr std::array<char, 256> kWordBytes = [] {
  std::array<char, 256> bytes{};
  for (size_t c = 0; c < bytes.size(); ++c) {
    if (c >= 128 || c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'))
      bytes[c] = static_cast<char>(c);
    if (c >= 'A' && c <= 'Z') bytes[c] = static_cast<char>(c - 'A' + 'a');
  }
  return bytes;
}();

}  // namespace

std::optional<std::int64_t> integer_in(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  bool usual = !digits.empty() && digits.size() < 20 && (digits[0] != '0' || text.size() == 1);
  std::uint64_t size = 0;
  for (size_t k = 0; usual && k < digits.size(); ++k) {
    const auto digit = static_cast<unsigned>(digits[k] - '0');
    usual = digit < 10;
    size = 10 * size + digit;
  }
  if (!usual || (size != 0 && (size - (negative ? 1 : 0)) >> 63U != 0)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - size : size);
}

Hash real_token(double value, Hash key) {
  if (is_whole(value)) return integer_token(static_cast<std::int64_t>(value), key);
  if (std::abs(value) >= 0x1p63) return xxh64(spelling(Cell::of_real(value)), key + kTextSalt);
  return xxh64_of_words(key + kRealSalt, std::bit_cast<Hash>(value));
}

Hash time_token(const Cell& time, Hash key) { return xxh64(spelling(time), key + kTextSalt); }

void WordRuns::split(std::string_view text, Hash key) {
  lowered_.resize(text.size());
  std::ranges::transform(text, lowered_.begin(),
                         [](char c) { return kWordBytes[static_cast<std::uint8_t>(c)]; });
  words_.clear();
  hashes_.clear();
  for (size_t first = 0; first < lowered_.size();) {
    const std::string_view word = lowered_.c_str() + first;
    first += word.size() + 1;
    if (word.empty()) continue;
    words_.push_back(word);
    hashes_.push_back(xxh64(word, key + kWordSalt));
  }
}

void WordRuns::append(std::string_view text, Hash key, size_t longest_run,
                      std::vector<Hash>& tokens, std::vector<std::string>* names) {
  split(text, key);
  const size_t base = tokens.size();
  seen_.assign(std::bit_ceil(4 * std::min(words_.size() * longest_run, kMostFeatures) + 4), 0);
  const size_t mask = seen_.size() - 1;
  for (size_t first = 0; first < words_.size() && tokens.size() - base <= kMostFeatures; ++first) {
    Hash token = hashes_[first];
    for (size_t last = first; last < std::min(first + longest_run, words_.size()); ++last) {
      if (last > first) token = xxh64_of_words(token, hashes_[last]);
      size_t place = token & mask;
      while (seen_[place] != 0 && tokens[base + seen_[place] - 1] != token)
        place = (place + 1) & mask;
      if (seen_[place] != 0) continue;
      tokens.push_back(token);
      seen_[place] = static_cast<std::uint32_t>(tokens.size() - base);
      if (names == nullptr) continue;
      std::string& name = names->emplace_back(words_[first]);
      for (size_t next = first + 1; next <= last; ++next) name.append(" ").append(words_[next]);
    }
  }
}

}  // namespace ftrl::detail::tables
