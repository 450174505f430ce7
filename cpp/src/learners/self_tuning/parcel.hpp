// Records on their way between the processes of one run. Unlike a checkpoint's they are neither
// sorted nor checked, which would take as long as learning a shard.
#pragma once

#include "learners/self_tuning/records.hpp"
#include "support/xxh64.hpp"

namespace ftrl::detail {

/// The first half of a SlotRecord, which is all that a merge needs and all that it leaves.
struct HalfRecord {
  float weights[kCopies];
  float square;
};

/// A view of words that hold a Head, and then an entry for each slot: its number, and a record or
/// a half for each output.
class Parcel {
 public:
  Parcel() = default;
  explicit Parcel(std::span<const double> words);

  /// Of the records in use, with words that are in `memory`. Given the `start` that they were
  /// unpacked from, it has the halves of those that have changed.
  static Parcel of(const SlotRecords& records, const Parcel* start, Buffer& memory);
  /// Into records that have seen nothing.
  void unpack(SlotRecords& records) const;

  [[nodiscard]] std::span<const double> words() const { return words_; }
  [[nodiscard]] size_t size() const { return head_.entries; }
  /// The place of each entry's slot among those records.
  [[nodiscard]] std::vector<std::int32_t> places_in(SlotRecords& records) const;
  [[nodiscard]] HalfRecord half(size_t entry, size_t output) const {
    return load_bytes<HalfRecord>(record_at(entry, output));
  }

 private:
  struct Head {
    std::uint64_t entries, outputs, record_bytes;
    [[nodiscard]] size_t bytes_before(size_t entry) const {
      return sizeof(Head) + entry * (sizeof(std::int32_t) + outputs * record_bytes);
    }
  };
  [[nodiscard]] const char* entry_at(size_t entry) const {
    return reinterpret_cast<const char*>(words_.data()) + head_.bytes_before(entry);
  }
  [[nodiscard]] const char* record_at(size_t entry, size_t output) const {
    return entry_at(entry) + sizeof(std::int32_t) + output * head_.record_bytes;
  }

  std::span<const double> words_;
  Head head_{};
};

}  // namespace ftrl::detail
