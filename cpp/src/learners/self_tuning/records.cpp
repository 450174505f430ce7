#include "learners/self_tuning/records.hpp"

#include <algorithm>
#include <cmath>

#include "learners/self_tuning/settings.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {
namespace {

constexpr size_t kRecordDoubles = sizeof(SlotRecord) / sizeof(double);

/// Several outputs take whole cache lines.
size_t width_for(size_t outputs) { return outputs == 1 ? 1 : outputs + outputs % 2; }

}  // namespace

SlotRecords::SlotRecords(size_t slots, size_t outputs)
    : first_tile_(first_tile_slot(slots)),
      dim_(all_slots(slots)),
      outputs_(outputs),
      index_(Buffer::sparse(std::max(dim_ / 2 + 1, kLeastMappedEntries))) {
  move_to(kReserved, width_for(outputs));
  used_ = kReserved;
}

void SlotRecords::use_huge_pages() {
  // A huge page whose first touch is a read would be split by the first write.
  Buffer huge(index_.size());
  for (size_t k = 0; k < huge.size(); k += 512) huge.data()[k] = 0;
  for (const std::int32_t slot : slots_)
    reinterpret_cast<std::int32_t*>(huge.data())[slot] = index()[slot];
  index_ = std::move(huge);
  has_huge_pages_ = true;
}

std::int32_t SlotRecords::add(std::int32_t slot) {
  const size_t number = kReserved + slots_.size();
  slots_.push_back(slot);
  return index()[slot] = static_cast<std::int32_t>(
             2 * number + (static_cast<size_t>(slot) >= first_tile_ ? 1 : 0));
}

void SlotRecords::locate(std::span<std::int32_t> slots) {
  // A small page takes two faults, so huge ones soon cost less.
  if (!has_huge_pages_ && slots_.size() + slots.size() / 16 > dim_ / 8192) use_huge_pages();
  const std::int32_t* const indices = index();
  constexpr size_t kAhead = 128;
  const auto take = [&](std::int32_t& slot)
                        FTRL_INLINE { slot = indices[slot] != 0 ? indices[slot] : add(slot); };
  size_t k = 0;
#pragma GCC unroll 4
  for (; k + kAhead < slots.size(); ++k) {
    __builtin_prefetch(indices + slots[k + kAhead]);
    take(slots[k]);
  }
  std::ranges::for_each(slots.subspan(k), take);
  located_.store(slots_.size(), std::memory_order_relaxed);
}

void SlotRecords::move_to(size_t capacity, size_t width) {
  require_memory(capacity * width * kRecordDoubles);
  Buffer larger(capacity * width * kRecordDoubles);
  for (size_t number = 0; number < used_; ++number)
    std::copy_n(at(number), outputs_,
                reinterpret_cast<SlotRecord*>(larger.data()) + number * width);
  records_ = std::move(larger);
  capacity_ = capacity;
  width_ = width;
}

RecordTable SlotRecords::table() {
  const size_t needed = kReserved + located_.load(std::memory_order_relaxed);
  const size_t bytes = needed * width_ * sizeof(SlotRecord);
  if (needed > capacity_) {
    // Pages cost nothing until they are touched, so it grows in long strides. The last copy comes
    // early, since the old records and the new are held at once.
    const size_t all = dim_ + kReserved;
    const size_t wanted = needed * (bytes < (size_t{1} << 26U) ? 8 : 2);
    move_to(2 * wanted > all ? all : wanted, width_);
  }
  used_ = needed;
  return {reinterpret_cast<float*>(at(0)), width_ * kRecordFloats, outputs_, bytes > (1U << 19U)};
}

void SlotRecords::place(std::span<std::int32_t> slots) {
  locate(slots);
  table();
  for (std::int32_t& slot : slots) slot = slot / 2 - static_cast<std::int32_t>(kReserved);
}

std::vector<std::int32_t> SlotRecords::in_use() const {
  std::vector<std::int32_t> found;
  for (size_t number = kReserved; number < used_; ++number) {
    if (at(number)->square != 0) found.push_back(slots_[number - kReserved]);
  }
  std::ranges::sort(found);
  return found;
}

void SlotRecords::add_outputs(size_t outputs) {
  if (outputs > width_) move_to(used_, width_for(std::max(outputs, width_ + width_ / 4)));
  for (size_t number = 0; outputs_ == 1 && number < used_; ++number) {
    SlotRecord* const records = at(number);
    records[1] = records[0];
    records[0] = {{}, records[1].square, {}, 0};
  }
  outputs_ = outputs;
}

void SlotRecords::scale_weights(double ratio) {
  const auto scale = [ratio](float& weight) {
    weight = std::abs(weight * ratio) < 1e-30 ? 0 : static_cast<float>(weight * ratio);
  };
  for (SlotRecord& record : std::span(at(0), used_ * width_)) {
    std::ranges::for_each(record.weights, scale);
    std::ranges::for_each(record.kept, scale);
  }
}

void SlotRecords::write(ByteWriter& out) const {
  const std::vector<std::int32_t> slots = in_use();
  write_slots(out, slots);
  out.bytes.reserve(out.bytes.size() + slots.size() * outputs_ * sizeof(SlotRecord) + 8);
  for (const std::int32_t slot : slots)
    out.bytes.append(reinterpret_cast<const char*>((*this)[slot]), outputs_ * sizeof(SlotRecord));
}

void SlotRecords::read(ByteReader& in) {
  std::vector<std::int32_t> slots = read_slots(in, dim_ - 1, outputs_ * kRecordDoubles);
  place(slots);
  for (const std::int32_t found : slots) {
    for (SlotRecord& record : at_place(static_cast<size_t>(found))) {
      std::memcpy(&record, in.take(sizeof record), sizeof record);
      const auto floats = std::bit_cast<std::array<float, kRecordFloats>>(record);
      if (record.square < 0 ||
          !std::ranges::all_of(floats, [](float value) { return std::abs(value) <= 1e30F; }))
        refuse("a weight is out of range");
    }
  }
}

}  // namespace ftrl::detail
