#include "tables/words.hpp"

#include <algorithm>
#include <bit>

#include "tables/unicode.hpp"

namespace ftrl::detail::tables {
namespace {

using Bytes = std::uint8_t __attribute__((vector_size(16)));

/// Those of words in lower case, and 0 for those that split words. Any beyond ASCII is a letter.
Bytes word_bytes(Bytes bytes) {
  const Bytes lower = bytes | 32U;
  const auto is_letter = static_cast<Bytes>(lower - 'a' < 26);
  const auto is_other = static_cast<Bytes>((bytes - '0' < 10) | (bytes == '_') | (bytes >= 128));
  return (lower & is_letter) | (bytes & is_other);
}

/// A bit for each of eight bytes that is not 0.
Hash nonzero_bits(const char* bytes) {
  constexpr Hash kLow = 0x7F7F7F7F7F7F7F7FU;
  const auto word = load_bytes<Hash>(bytes);
  return ((((word & kLow) + kLow) | word) & ~kLow) * 0x0002040810204081U >> 56U;
}

bool is_all_ascii(std::string_view text) {
  Hash bits = 0;
  size_t k = 0;
  for (; k + sizeof bits <= text.size(); k += sizeof bits) bits |= load_bytes<Hash>(&text[k]);
  for (; k < text.size(); ++k) bits |= static_cast<std::uint8_t>(text[k]);
  return (bits & 0x8080808080808080U) == 0;
}

}  // namespace

char* WordRuns::room_for(size_t bytes) {
  if (folded_.size() < bytes) folded_.resize(bytes);
  return folded_.data();
}

void WordRuns::split_bytes(std::string_view text) {
  constexpr size_t kRun = 64;                           // a bit for each
  const size_t size = (text.size() / kRun + 1) * kRun;  // so it ends with a break
  char* const bytes = room_for(size);
  std::memset(bytes + size - kRun, 0, kRun);
  std::ranges::copy(text, bytes);
  const char* start = nullptr;
  for (char* run = bytes; run != bytes + size; run += kRun) {
    for (char* part = run; part != run + kRun; part += sizeof(Bytes)) {
      const Bytes changed = word_bytes(load_bytes<Bytes>(part));
      std::memcpy(part, &changed, sizeof changed);
    }
    Hash letters = 0;
    for (size_t k = 0; k < kRun; k += 8) letters |= nonzero_bits(run + k) << k;
    // Each bit is then where a word starts or ends.
    for (Hash edges = letters ^ (letters << 1U | Hash{start != nullptr}); edges != 0;
         edges &= edges - 1) {
      const char* const edge = run + std::countr_zero(edges);
      if (start != nullptr) words_.emplace_back(start, static_cast<size_t>(edge - start));
      start = start == nullptr ? edge : nullptr;
    }
  }
}

void WordRuns::split_characters(std::string_view text) {
  const Characters& characters = Characters::all();
  char* end = room_for(text.size() + text.size() / 2);  // two bytes may fold to three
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
