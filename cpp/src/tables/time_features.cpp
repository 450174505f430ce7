#include "tables/time_features.hpp"

#include <algorithm>
#include <numbers>

namespace ftrl::detail::tables {
namespace {

template <size_t Steps>
std::array<std::array<double, 2>, Steps> waves_of(double period) {
  std::array<std::array<double, 2>, Steps> waves{};
  for (size_t k = 0; k < Steps; ++k) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(k) / period;
    // Rounded, so that libraries whose last bits differ give the same features.
    waves[k] = {std::round(0x1p20 * std::sin(angle)) / 0x1p20,
                std::round(0x1p20 * std::cos(angle)) / 0x1p20};
  }
  return waves;
}

}  // namespace

TimeFeatures::TimeFeatures(double seconds) {
  static const auto kOfMinute = waves_of<1440>(1440);
  static const auto kOfDay = waves_of<366>(365.25);
  const auto whole = static_cast<std::int64_t>(std::min(seconds, 0x1p62));
  const auto minute = static_cast<unsigned>(floor_remainder(whole, kSecondsInDay) / 60);
  const CalendarDay day = calendar_day(whole);
  parts = {minute / 60, day.weekday, day.month, 24 * day.weekday + minute / 60};
  waves = {kOfMinute[minute][0], kOfMinute[minute][1], kOfDay[day.day_of_year][0],
           kOfDay[day.day_of_year][1]};
}

std::string TimeFeatures::indicator_name(const KnownColumn& column, size_t k) const {
  constexpr std::array kWeekdays{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                 "Friday", "Saturday", "Sunday"};
  const std::string hour = text(" in hour ", parts[0]);
  if (k == 0 || column.clock == Clock::kTimeOfDay) return column.name + hour;
  if (k == 2) return text(column.name, " in month ", parts[2] + 1);
  return text(column.name, " on ", kWeekdays[parts[1]], k == 1 ? "" : hour);
}

std::string TimeFeatures::wave_name(const KnownColumn& column, size_t k) {
  return column.name +
         (k < 2 || column.clock == Clock::kTimeOfDay ? " (time of day)" : " (time of year)");
}

}  // namespace ftrl::detail::tables
