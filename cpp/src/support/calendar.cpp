#include "support/calendar.hpp"

#include <array>
#include <chrono>
#include <cstdio>

namespace ftrl::detail {

CalendarDay calendar_day(std::int64_t seconds) {
  using namespace std::chrono;
  // The calendar repeats after 400 years, weekdays included, and <chrono> has few years.
  constexpr std::int64_t kDaysInCycle = 146097;
  const std::int64_t count = floor_divided(seconds, kSecondsInDay);
  const sys_days today{days(floor_remainder(count, kDaysInCycle))};
  const year_month_day date(today);
  return {static_cast<int>(date.year()) + 400 * floor_divided(count, kDaysInCycle),
          static_cast<unsigned>(date.month()) - 1, static_cast<unsigned>(date.day()) - 1,
          weekday(today).iso_encoding() - 1,
          static_cast<unsigned>((today - sys_days(date.year() / 1 / 1)).count())};
}

std::int64_t seconds_of_date(int year, unsigned month, unsigned day) {
  const std::chrono::sys_days date(std::chrono::year(year) / std::chrono::month(month) /
                                   std::chrono::day(day));
  return kSecondsInDay * date.time_since_epoch().count();
}

std::string iso_text(std::int64_t seconds, std::uint32_t nanoseconds, Clock clock) {
  const CalendarDay date = calendar_day(seconds);
  const auto second = static_cast<int>(floor_remainder(seconds, kSecondsInDay));
  std::array<char, 48> day{};
  std::array<char, 48> time{};
  std::snprintf(day.data(), day.size(), "%04lld-%02u-%02u", static_cast<long long>(date.year),
                date.month + 1, date.day + 1);
  std::snprintf(time.data(), time.size(), "%02d:%02d:%02d.%09u", second / 3600, second / 60 % 60,
                second % 60, nanoseconds);
  std::string hours = time.data();
  hours.resize(nanoseconds == 0 ? hours.find('.') : hours.find_last_not_of('0') + 1);
  if (clock == Clock::kTimeOfDay) return hours;
  if (clock == Clock::kNaive && second == 0 && nanoseconds == 0) return day.data();
  return day.data() + ("T" + hours) + (clock == Clock::kUtc ? "Z" : "");
}

}  // namespace ftrl::detail
