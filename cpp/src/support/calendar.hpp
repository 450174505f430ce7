// Seconds since 1970, as days and as text.
#pragma once

#include <cstdint>
#include <string>

namespace ftrl::detail {

/// What a time is measured against. The values are part of the saved format.
enum class Clock : std::uint8_t { kNaive, kUtc, kTimeOfDay };

constexpr std::int64_t kSecondsInDay = 86400;

/// Rounds down, for a positive divisor.
inline std::int64_t floor_divided(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
inline std::int64_t floor_remainder(std::int64_t value, std::int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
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
std::string iso_text(std::int64_t seconds, std::uint32_t nanoseconds, Clock clock);

}  // namespace ftrl::detail
