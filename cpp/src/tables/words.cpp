#include "tables/words.hpp"

#include <algorithm>

#include "tables/unicode.hpp"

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

bool is_all_ascii(std::string_view text) {
  Hash bits = 0;
  size_t k = 0;
  for (; k + sizeof bits <= text.size(); k += sizeof bits) bits |= load_bytes<Hash>(&text[k]);
  for (; k < text.size(); ++k) bits |= static_cast<std::uint8_t>(text[k]);
  return (bits & 0x8080808080808080U) == 0;
}

}  // namespace

void WordRuns::split_bytes(std::string_view text) {
  folded_.resize(text.size());
  std::ranges::transform(text, folded_.begin(),
                         [](char c) { return kWordBytes[static_cast<std::uint8_t>(c)]; });
  for (size_t first = 0; first < folded_.size();) {
    const std::string_view word = folded_.c_str() + first;
    first += word.size() + 1;
    if (!word.empty()) words_.emplace_back(word.data(), word.size());
  }
}

void WordRuns::split_characters(std::string_view text) {
  const Characters& characters = Characters::all();
  folded_.resize(text.size() + text.size() / 2);  // two bytes may fold to three
  char* end = folded_.data();
  const char* start = end;
  const auto end_word = [&] {
    if (start != end) words_.emplace_back(start, static_cast<size_t>(end - start));
    start = end;
  };
  bool is_whole = false;  // so that only a mark can join the word
  for (size_t place = 0; place < text.size();) {
    size_t first = place;
    const char32_t point = next_character(text, place);
    const auto [folded, kind] = characters[point];
    if (kind != CharacterKind::kMark) {
      if (is_whole || kind != CharacterKind::kLetter) end_word();
      is_whole = kind == CharacterKind::kWord;
    }
    if (kind == CharacterKind::kBreak) continue;
    if (folded != point) {
      end = put_character(folded, end);
    } else {
      while (first < place) *end++ = text[first++];
    }
  }
  end_word();
}

void WordRuns::append(std::string_view text, Hash key, WordRule rule, std::vector<Hash>& tokens,
                      std::vector<std::string>* names) {
  words_.clear();
  if (rule.is_ascii || is_all_ascii(text)) {
    split_bytes(text);
  } else {
    split_characters(text);
  }
  const size_t count = words_.size();
  hashes_.resize(count);
  std::ranges::transform(words_, hashes_.begin(),
                         [key](std::string_view word) { return xxh64(word, key + kWordSalt); });
  const size_t base = tokens.size();
  seen_.assign(std::bit_ceil(4 * std::min(count * rule.longest_run, kMostFeatures) + 4), 0);
  const size_t mask = seen_.size() - 1;
  for (size_t first = 0; first < count && tokens.size() - base <= kMostFeatures; ++first) {
    Hash token = hashes_[first];
    for (size_t last = first; last < std::min(first + rule.longest_run, count); ++last) {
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
