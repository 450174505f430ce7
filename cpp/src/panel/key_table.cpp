#include "panel/key_table.hpp"

namespace ftrl::detail::panel {

std::uint32_t KeyTable::append(const KeyView& key, size_t slot) {
  if (size() >= size_t{1} << 31U) refuse("a Panel holds at most 2^31 series");
  if (key.text.size() > kAbsent) refuse("a key must be shorter than 4 GB");
  if (2 * (size() + 1) > slots_.size()) {
    reserve(slots_.size());
    slot = slot_of(key);
  }
  const std::uint64_t bits = key.has_text() ? texts_.size() : key.bits;
  if (!key.text.empty()) texts_ += key.text;
  entries_.push_back({bits, static_cast<std::uint32_t>(key.text.size()), key.kind, key.dates});
  return slots_[slot] = static_cast<std::uint32_t>(size() - 1);
}

void KeyTable::reserve(size_t count) {
  if (2 * count <= slots_.size()) return;
  entries_.reserve(count);
  slots_ = std::vector(std::bit_ceil(2 * count), kAbsent);
  shift_ = 64 - static_cast<unsigned>(std::countr_zero(slots_.size()));
  for (std::uint32_t number = 0; number < size(); ++number) {
    size_t free = home_of((*this)[number]);
    while (slots_[free] != kAbsent) free = (free + 1) & (slots_.size() - 1);
    slots_[free] = number;
  }
}

void KeyTable::clear() {
  entries_.clear();
  texts_.clear();
  std::ranges::fill(slots_, kAbsent);
}

void KeyTable::truncate(size_t count) {
  // No key was ever pushed along by a later one, so the last can simply be taken out.
  for (; size() > count; entries_.pop_back()) {
    const KeyView last = (*this)[size() - 1];
    slots_[slot_of(last)] = kAbsent;
    texts_.resize(texts_.size() - last.text.size());
  }
}

}  // namespace ftrl::detail::panel
