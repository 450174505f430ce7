#pragma once

#include <atomic>
#include <vector>

#include "learners/self_tuning/state.hpp"
#include "saving/bytes.hpp"
#include "support/buffer.hpp"

namespace ftrl::detail {

/// The records of the slots that have been seen, side by side in the order in which they came. So
/// memory follows the slots in use, and the common ones share the cache.
///
/// `locate` may run in one thread while another uses `table` and its records.
class SlotRecords {
 public:
  SlotRecords(size_t slots, size_t outputs);

  /// Replaces each slot by its index in a RecordTable.
  void locate(std::span<std::int32_t> slots);
  /// It has room for all that was located.
  RecordTable table();

  /// One for each output. A slot that was never seen has zeros.
  [[nodiscard]] const SlotRecord* operator[](std::int32_t slot) const {
    const size_t number = static_cast<size_t>(index()[slot]) / 2;
    return at(number < used_ ? number : 0);
  }
  void prefetch(std::span<const std::int32_t> slots) const {
    for (const std::int32_t slot : slots) __builtin_prefetch(index() + slot);
    for (const std::int32_t slot : slots) __builtin_prefetch((*this)[slot]);
  }
  /// The slots that have learned, in ascending order.
  [[nodiscard]] std::vector<std::int32_t> in_use() const;

  /// The slots that have been seen have places, in the order in which they came.
  [[nodiscard]] size_t places() const { return used_ - kReserved; }
  [[nodiscard]] std::int32_t slot_at(size_t place) const { return slots_[place]; }
  [[nodiscard]] std::span<SlotRecord> at_place(size_t place) const {
    return {at(kReserved + place), outputs_};
  }
  /// Replaces each slot by its place, and makes room for the new ones.
  void place(std::span<std::int32_t> slots);
  [[nodiscard]] size_t outputs() const { return outputs_; }
  /// The setting of that name, which is also the slot of the intercept.
  [[nodiscard]] size_t slots() const { return dim_ - first_tile_; }

  /// One output becomes the second of several. New outputs have learned nothing.
  void add_outputs(size_t outputs);
  void scale_weights(double ratio);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  [[nodiscard]] std::int32_t* index() const {
    return reinterpret_cast<std::int32_t*>(index_.data());
  }
  [[nodiscard]] SlotRecord* at(size_t number) const {
    return reinterpret_cast<SlotRecord*>(records_.data()) + number * width_;
  }
  void use_huge_pages();
  /// Returns its index.
  std::int32_t add(std::int32_t slot);
  void move_to(size_t capacity, size_t width);

  static constexpr size_t kReserved = 2;

  size_t first_tile_, dim_, outputs_;
  Buffer index_;  // for each slot, its index or 0
  bool has_huge_pages_ = false;
  alignas(64) std::vector<std::int32_t> slots_;  // by number, after the reserved ones
  std::atomic<size_t> located_ = 0;              // their number, for the other thread
  alignas(64) Buffer records_;
  size_t used_ = 0, capacity_ = 0;  // numbers
  size_t width_ = 0;                // records for each
};

}  // namespace ftrl::detail
