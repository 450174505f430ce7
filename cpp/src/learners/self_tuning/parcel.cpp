#include "learners/self_tuning/parcel.hpp"

#include <algorithm>

namespace ftrl::detail {
namespace {

constexpr size_t words_for(size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double); }

/// Each size is a constant, so that neither is a call.
FTRL_INLINE inline void copy_record(void* to, const void* from, size_t bytes) {
  bytes == sizeof(SlotRecord) ? std::memcpy(to, from, sizeof(SlotRecord))
                              : std::memcpy(to, from, sizeof(HalfRecord));
}

}  // namespace

Parcel::Parcel(std::span<const double> words)
    : words_(words), head_(load_bytes<Head>(reinterpret_cast<const char*>(words.data()))) {
  require_size("a parcel", words.size(), words_for(head_.bytes_before(size())));
}

Parcel Parcel::of(const SlotRecords& records, const Parcel* start, Buffer& memory) {
  const size_t places = records.places();
  bool keeps = false;
  for (size_t place = 0; start == nullptr && !keeps && place < places; ++place)
    keeps = std::ranges::any_of(records.at_place(place),
                                [](const SlotRecord& record) { return record.epoch != 0; });
  Head head{0, records.outputs(), keeps ? sizeof(SlotRecord) : sizeof(HalfRecord)};
  memory = Buffer(words_for(head.bytes_before(places)));
  char* const first = reinterpret_cast<char*>(memory.data());
  const Parcel before = start == nullptr ? Parcel() : *start;
  for (size_t place = 0; place < places; ++place) {
    const std::span<const SlotRecord> own = records.at_place(place);
    char* const entry = first + head.bytes_before(head.entries);
    const std::int32_t slot = records.slot_at(place);
    std::memcpy(entry, &slot, sizeof slot);
    // An entry that is not wanted is written over, since a branch could not be predicted.
    bool is_wanted = place >= before.size() && own[0].square != 0;
    for (size_t c = 0; c < own.size(); ++c) {
      copy_record(entry + sizeof slot + c * head.record_bytes, &own[c], head.record_bytes);
      using Bits = std::array<std::uint64_t, 2>;
      if (place >= before.size()) continue;
      const auto now = load_bytes<Bits>(reinterpret_cast<const char*>(&own[c]));
      const auto then = load_bytes<Bits>(before.record_at(place, c));
      is_wanted |= ((now[0] ^ then[0]) | (now[1] ^ then[1])) != 0;
    }
    head.entries += is_wanted ? 1 : 0;
  }
  std::memcpy(first, &head, sizeof head);
  return Parcel(memory.span().first(words_for(head.bytes_before(head.entries))));
}

void Parcel::unpack(SlotRecords& records) const {
  const std::vector<std::int32_t> places = places_in(records);
  for (size_t entry = 0; entry < size(); ++entry) {
    const std::span<SlotRecord> own = records.at_place(static_cast<size_t>(places[entry]));
    for (size_t c = 0; c < own.size(); ++c)
      copy_record(&own[c], record_at(entry, c), head_.record_bytes);
  }
}

std::vector<std::int32_t> Parcel::places_in(SlotRecords& records) const {
  std::vector<std::int32_t> slots(size());
  for (size_t entry = 0; entry < size(); ++entry)
    slots[entry] = load_bytes<std::int32_t>(entry_at(entry));
  records.place(slots);
  return slots;
}

}  // namespace ftrl::detail
