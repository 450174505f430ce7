// Timestamps, dates and times of day. A date is the naive timestamp of its midnight, as in pandas.
#pragma once

#include "tables/cell.hpp"

namespace ftrl::detail::tables {

constexpr std::int64_t kSecondsInDay = 86400;

/// Rounds down, for a positive divisor.
inline std::int64_t floor_divided(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
inline std::int64_t floor_remainder(std::int64_t value, std::int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

inline Cell time_of_ticks(std::int64_t ticks, std::int64_t per_second, Clock clock) {
  const std::int64_t nanoseconds =
      floor_remainder(ticks, per_second) * (1'000'000'000 / per_second);
  return Cell::of_time(floor_divided(ticks, per_second), static_cast<std::uint32_t>(nanoseconds),
                       clock);
}

/// In the Gregorian calendar. Months, days and weekdays count from 0, and Monday is the first.
struct CalendarDay {
  std::int64_t year;
  unsigned month, day, weekday, day_of_year;
};
CalendarDay calendar_day(std::int64_t seconds);
/// To its midnight. The month and the day count from 1.
std::int64_t seconds_of_date(int year, unsigned month, unsigned day);

/// As in 2024-05-17, 2024-05-17T08:30:00, 2024-05-17T08:30:00.25Z or 08:30:00.
std::string iso_text(const Cell& time);
/// A time as it is, or the one that a text spells in ISO 8601. Anything else gives a null.
Cell time_in(const Cell& cell);

}  // namespace ftrl::detail::tables
