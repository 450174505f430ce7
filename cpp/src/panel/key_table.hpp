#pragma once

#include <vector>

#include "input/keys.hpp"
#include "support/xxh64.hpp"

namespace ftrl::detail::panel {

/// Numbers keys from 0, in the order in which they first come. A key takes 24 to 48 bytes, and its
/// text.
class KeyTable {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  [[nodiscard]] size_t size() const { return entries_.size(); }
  /// Valid until a key is added.
  [[nodiscard]] KeyView operator[](size_t number) const {
    const Entry& entry = entries_[number];
    const KeyView key{entry.bits, {}, entry.kind, entry.dates};
    if (!key.has_text()) return key;
    return {0, text_of(entry), entry.kind, entry.dates};
  }

  /// Its number, or kAbsent.
  [[nodiscard]] std::uint32_t find(const KeyView& key) const { return slots_[slot_of(key)]; }
  /// Its number, which it is given if it is new.
  std::uint32_t add(const KeyView& key) {
    const size_t slot = slot_of(key);
    return slots_[slot] != kAbsent ? slots_[slot] : append(key, slot);
  }
  /// Asks for the memory that a search for this key will read first.
  void expect(const KeyView& key) const { __builtin_prefetch(&slots_[home_of(key)]); }
  /// Makes room for so many keys in all.
  void reserve(size_t count);
  /// Forgets every key, and keeps its room.
  void clear();
  /// Forgets all but the first `count` keys.
  void truncate(size_t count);

 private:
  struct Entry {
    std::uint64_t bits;  // for text, where it starts
    std::uint32_t size;
    KeyView::Kind kind;
    std::uint16_t dates;
  };

  [[nodiscard]] std::string_view text_of(const Entry& entry) const {
    return {texts_.data() + entry.bits, entry.size};
  }
  [[nodiscard]] size_t home_of(const KeyView& key) const {
    // The top bits of this product spread a run of integers almost evenly.
    const std::uint64_t word = key.has_text() ? xxh64(key.text, 0) : key.bits ^ key.bits >> 32U;
    return word * 0x9E3779B97F4A7C15U >> shift_;
  }
  [[nodiscard]] size_t slot_of(const KeyView& key) const {
    size_t slot = home_of(key);
    for (; slots_[slot] != kAbsent; slot = (slot + 1) & (slots_.size() - 1)) {
      const Entry& held = entries_[slots_[slot]];
      if (held.kind != key.kind) continue;
      if (key.has_text() ? text_of(held) == key.text : held.bits == key.bits) break;
    }
    return slot;
  }
  std::uint32_t append(const KeyView& key, size_t slot);

  std::vector<Entry> entries_;
  std::string texts_;
  std::vector<std::uint32_t> slots_ = std::vector(16, kAbsent);  // at most half full
  unsigned shift_ = 60;
};

}  // namespace ftrl::detail::panel
