// The features of the self-tuning model. docs/algorithms.md defines them.
//
// A row has the intercept, the features of the watched columns, those of its other readings, and
// the tiles. tuned_rows.cpp makes them for any row, and tuned_columns.cpp for many rows of a flat
// block.
#pragma once

#include "tables/profiles.hpp"
#include "weights/kernels.hpp"

namespace ftrl::detail::tables {

/// A feature's name, and the columns or the cross that it comes from.
struct FeatureOrigin {
  std::string name;
  std::vector<size_t> sources;  // as RowFeatures::Feature's; none for the intercept
};

/// The low half is left for the tiles.
FTRL_INLINE inline std::int32_t slot_of_token(Hash token, size_t slots) {
  return static_cast<std::int32_t>((token >> 32U) * slots >> 32U);
}
/// Of a word that has its key added.
FTRL_INLINE inline std::int32_t slot_of_word(std::uint32_t word, size_t slots) {
  return static_cast<std::int32_t>(std::uint64_t{scrambled(word)} * slots >> 32U);
}

/// Calls put(k, place) for each of the axes that a column of times has. A null time is a gap.
FTRL_INLINE inline void place_time(const ColumnProfile& column, const TimeFeatures* time,
                                   auto put) {
  size_t count = 0;
  const auto part = [&](size_t k) {
    put(count++, scrambled(column.keys[k] + (time == nullptr ? 255 : time->parts[k])));
  };
  const auto wave = [&](size_t k) {
    put(count++, Axis::position(time == nullptr ? 0 : time->waves[k]));
  };
  if (column.rarity[1] != kNeverDealt) part(0), wave(0), wave(1);
  if (column.rarity[0] != kNeverDealt) part(1), part(2), wave(2), wave(3);
}

/// Sparse rows, to which each call appends. Features that share a slot stay apart.
class TunedFeatures {
 public:
  void clear();
  /// The features that a prediction has, and if it `learns`, then those of what is new in the row.
  void add(const Schema& schema, const Profiles& profiles, RowReadings row, bool learns);
  /// The features that predictions have.
  void add(const Schema& schema, const Profiles& profiles, const ColumnReadings& rows);
  /// As `add`, with each feature's origin. `names` are those of the readings, or null for no names.
  void add_with_origins(const Schema& schema, const Profiles& profiles, RowReadings row,
                        const std::vector<std::string>* names, std::vector<FeatureOrigin>& origins);

  [[nodiscard]] TableRows rows() const;
  [[nodiscard]] std::span<std::int32_t> slots() { return {slots_.data(), offsets_.back()}; }

 private:
  template <bool Traces>
  class RowMaker;
  class LaneMaker;

  /// For that many more entries.
  void make_room(size_t entries) {
    const size_t room = offsets_.back() + entries + kRowSlack;
    if (room <= slots_.size()) return;
    slots_.resize(room + offsets_.back() / 2);
    values_.resize(slots_.size());
  }

  std::vector<size_t> offsets_{0};
  std::vector<std::uint32_t> served_;
  std::vector<std::int32_t> slots_;
  std::vector<double> values_;

  // Scratch.
  std::vector<std::uint32_t> places_;          // on each axis
  std::vector<std::uint32_t> of_watched_;      // the reading or the lane of each watched column
  std::vector<std::uint32_t> others_, novel_;  // readings
  std::vector<std::uint32_t> cells_;
  std::vector<std::int32_t> lane_slots_;
  std::vector<Hash> gaps_;
  std::vector<float> work_;
};

}  // namespace ftrl::detail::tables
