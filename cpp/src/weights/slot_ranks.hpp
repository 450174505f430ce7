#pragma once

#include <span>

#include "weights/slot_map.hpp"

namespace ftrl::detail {

/// Slot -> its place in a fixed list, counted from 1, or 0 if it is absent. A list that is dense
/// enough takes a bit for every slot, which the cache holds better than a hash table.
class SlotRanks {
 public:
  /// They ascend, up to `dim`.
  SlotRanks(std::span<const std::int32_t> slots, std::size_t dim) {
    if (dim / kGroupSlots > 8 * slots.size()) {
      map_ = SlotMap(slots.size());
      for (std::uint32_t k = 0; k < slots.size(); ++k) map_.insert(slots[k], k + 1);
      return;
    }
    groups_.resize(dim / kGroupSlots + 1);
    for (std::uint32_t k = 0; k < slots.size(); ++k) {
      const auto slot = static_cast<std::uint32_t>(slots[k]);
      Group& group = groups_[slot / kGroupSlots];
      if (group.present == 0) group.before = k;
      group.present |= 1U << slot % kGroupSlots;
    }
  }

  [[nodiscard]] std::uint32_t find(std::int32_t slot) const {
    if (groups_.empty()) return map_.find(slot);
    const Group group = groups_[static_cast<std::uint32_t>(slot) / kGroupSlots];
    const std::uint32_t up_to = group.present << (~static_cast<std::uint32_t>(slot) % kGroupSlots);
    return (group.before + ones_in(up_to)) * (up_to >> (kGroupSlots - 1));
  }
  void prefetch(std::int32_t slot) const {
    groups_.empty() ? map_.prefetch(slot)
                    : __builtin_prefetch(&groups_[static_cast<std::uint32_t>(slot) / kGroupSlots]);
  }

 private:
  static constexpr std::uint32_t kGroupSlots = 32;
  struct Group {
    std::uint32_t present, before;
  };

  /// On plain x86-64, std::popcount is a call.
  static std::uint32_t ones_in(std::uint32_t bits) {
    bits -= bits >> 1U & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2U & 0x33333333U);
    return ((bits + (bits >> 4U)) & 0x0F0F0F0FU) * 0x01010101U >> 24U;
  }

  std::vector<Group> groups_;
  SlotMap map_;
};

}  // namespace ftrl::detail
