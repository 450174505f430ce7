#include "tables/names.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "tables/unicode.hpp"

namespace ftrl::detail::tables {
namespace {

struct Sign {
  char32_t point;  // folded
  bool is_letter, starts_word;

  bool operator==(const Sign& other) const { return point == other.point; }
};

bool is_digit(char32_t point) { return point >= '0' && point <= '9'; }

Characters::Character character_of(char32_t point) {
  if (point >= 0x80) return Characters::all()[point];
  const char32_t lower = point | 32U;
  if (lower >= 'a' && lower <= 'z') return {lower, CharacterKind::kLetter};
  return {point, CharacterKind::kBreak};
}

/// Calls visit(sign) on the characters that count. A spacer counts only between digits.
template <class Visit>
void each_sign(std::string_view name, Visit visit) {
  constexpr std::u32string_view kSpacers = U" \t\r\n_-.,'\"()\u00A0\uFEFF";
  char32_t last = 0;
  bool is_spaced = false;
  bool was_small = false;  // a letter in lower case, after which a capital starts a word
  bool was_letter = false;
  for (size_t place = 0; place < name.size();) {
    const char32_t point = next_character(name, place);
    const auto [folded, kind] = character_of(point);
    const bool is_letter = kind == CharacterKind::kLetter || kind == CharacterKind::kMark;
    if (!is_letter && kSpacers.find(point) != std::u32string_view::npos) {
      is_spaced = true;
      continue;
    }
    if (is_spaced && is_digit(last) && is_digit(point)) visit(Sign{' ', false, true});
    const bool starts_word =
        !is_letter || is_spaced || !was_letter || (was_small && folded != point);
    visit(Sign{folded, is_letter, starts_word});
    last = point;
    is_spaced = false;
    was_letter = is_letter;
    was_small = folded == point;
  }
}

std::vector<Sign> signs_of(std::string_view name) {
  std::vector<Sign> signs;
  each_sign(name, [&](Sign sign) { signs.push_back(sign); });
  return signs;
}

size_t size_of_word(const std::vector<Sign>& signs, size_t place) {
  size_t first = place;
  size_t end = place + 1;
  while (!signs[first].starts_word) --first;
  while (end < signs.size() && !signs[end].starts_word) ++end;
  return end - first;
}

}  // namespace

bool nearly_same(std::string_view a, std::string_view b) {
  std::vector<Sign> longer = signs_of(a);
  std::vector<Sign> shorter = signs_of(b);
  if (longer.size() < shorter.size()) longer.swap(shorter);
  if (longer == shorter) return true;
  const auto place =
      static_cast<size_t>(std::ranges::mismatch(longer, shorter).in1 - longer.begin());
  if (longer.size() > shorter.size() + 1 || !longer[place].is_letter) return false;
  const size_t word = size_of_word(longer, place);
  // Another first letter makes another word, as in height and weight.
  const bool is_inside = !longer[place].starts_word;
  if (longer.size() > shorter.size()) {
    longer.erase(longer.begin() + static_cast<std::ptrdiff_t>(place));
    return is_inside && word >= 4 && longer == shorter;
  }
  if (!shorter[place].is_letter) return false;
  if (place + 1 < longer.size() && longer[place + 1] == shorter[place] &&
      longer[place] == shorter[place + 1]) {
    std::swap(longer[place], longer[place + 1]);
    return word >= 3 && longer == shorter;
  }
  longer[place] = shorter[place];
  return is_inside && word >= 4 && longer.size() >= 5 && longer == shorter;
}

std::optional<std::pair<std::string, std::string>> first_slip(
    const std::vector<std::string>& names, const std::vector<std::string>& others) {
  std::map<std::uint32_t, std::vector<std::pair<NameSketch, const std::string*>>> groups;
  for (const std::string& other : others) {
    const NameSketch sketch(other);
    groups[sketch.group()].emplace_back(sketch, &other);
  }
  for (const std::string& name : names) {
    const NameSketch sketch(name);
    for (const auto& [its_sketch, other] : groups[sketch.group()]) {
      if (sketch.may_match(its_sketch) && nearly_same(name, *other)) return std::pair(name, *other);
    }
  }
  return std::nullopt;
}

NameSketch::NameSketch(std::string_view name) {
  each_sign(name, [this](Sign sign) {
    if (sign.is_letter) letters_ |= 1U << sign.point % 32;
    if (!sign.is_letter) rest_ = 31 * rest_ + sign.point;
  });
}

bool NameSketch::may_match(NameSketch other) const {
  return rest_ == other.rest_ && std::popcount(letters_ ^ other.letters_) <= 2;
}

}  // namespace ftrl::detail::tables
