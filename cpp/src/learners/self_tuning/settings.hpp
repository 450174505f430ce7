// The settings of the learner of a table model that was given none.
#pragma once

#include "engine/settings.hpp"
#include "ftrl/tables.hpp"

namespace ftrl::detail {

extern const Family kSelfTuning;

/// Its `dim` is the option `slots`.
struct TuningSettings {
  std::uint64_t tiles = TuningOptions().tiles;
  std::uint64_t horizon = 0;  // for none

  std::vector<Field> fields() { return {{"tiles", &tiles}, {"horizon", &horizon}}; }
};

void require_tuning_sizes(size_t slots, size_t tiles);
std::unique_ptr<Settings> tuning_settings(const TuningOptions& options);

/// Its slots are in three stretches, so that no kind of feature can flood another: `slots` for
/// indicators, then these for amounts, then `slots` for tiles.
constexpr size_t kAmountSlots = size_t{1} << 18U;
constexpr size_t first_tile_slot(size_t slots) { return slots + kAmountSlots; }
constexpr size_t all_slots(size_t slots) { return first_tile_slot(slots) + slots; }

}  // namespace ftrl::detail
