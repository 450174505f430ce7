#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace ftrl::detail {

/// Slot -> a positive number, for the few slots in use among many.
class SlotMap {
 public:
  explicit SlotMap(std::size_t expected = 0)
      : entries_(std::bit_ceil(3 * expected + 16)),
        shift_(static_cast<unsigned>(std::countl_zero(std::uint64_t{entries_.size() - 1}))) {}

  /// 0 if it is absent.
  [[nodiscard]] std::uint32_t find(std::int32_t slot) const { return entries_[place(slot)].number; }
  void prefetch(std::int32_t slot) const { __builtin_prefetch(&entries_[home(slot)]); }

  /// The slot must be absent.
  void insert(std::int32_t slot, std::uint32_t number) {
    if (3 * size_ >= entries_.size()) {
      SlotMap larger(size_ + 1);
      for (const Entry entry : entries_) {
        if (entry.number != 0) larger.entries_[larger.place(entry.slot)] = entry;
      }
      larger.size_ = size_;
      *this = std::move(larger);
    }
    entries_[place(slot)] = {slot, number};
    ++size_;
  }

 private:
  struct Entry {
    std::int32_t slot;
    std::uint32_t number;
  };

  [[nodiscard]] std::size_t home(std::int32_t slot) const {
    return (static_cast<std::uint64_t>(slot) * 0x9E3779B97F4A7C15U) >> shift_;
  }
  [[nodiscard]] std::size_t place(std::int32_t slot) const {
    std::size_t at = home(slot);
    // One test for a hit and for a gap, since which of them comes cannot be predicted.
    while (std::uint64_t{entries_[at].number} *
               static_cast<std::uint32_t>(entries_[at].slot - slot) !=
           0)
      at = (at + 1) & (entries_.size() - 1);
    return at;
  }

  std::vector<Entry> entries_;
  unsigned shift_;
  std::size_t size_ = 0;
};

}  // namespace ftrl::detail
