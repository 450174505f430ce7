// Timestamps, dates and times of day. A date is the naive timestamp of its midnight, as in pandas.
#pragma once

#include "tables/cell.hpp"

namespace ftrl::detail::tables {

inline Cell time_of_ticks(std::int64_t ticks, std::int64_t per_second, Clock clock) {
  const std::int64_t nanoseconds =
      floor_remainder(ticks, per_second) * (1'000'000'000 / per_second);
  return Cell::of_time(floor_divided(ticks, per_second), static_cast<std::uint32_t>(nanoseconds),
                       clock);
}

/// A time as it is, or the one that a text spells in ISO 8601. Anything else gives a null.
Cell time_in(const Cell& cell);

}  // namespace ftrl::detail::tables
