// What names a series of a Panel, or a forecast that waits for its outcome.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ftrl/rows.hpp"

namespace ftrl {

/// A date, a time or a duration. A date is the same key as the local time of its midnight.
struct TimeKey {
  /// A local time has no zone.
  enum class Kind : std::uint8_t { kLocal, kUtc, kTimeOfDay, kDuration, kDate };
  using Microseconds = std::chrono::microseconds;

  TimeKey(Microseconds given, Kind its_kind = Kind::kDuration) : time(given), kind(its_kind) {}
  TimeKey(std::chrono::year_month_day date)
      : TimeKey(std::chrono::sys_days(date).time_since_epoch(), Kind::kDate) {}
  TimeKey(std::chrono::local_time<Microseconds> local)
      : TimeKey(local.time_since_epoch(), Kind::kLocal) {}
  TimeKey(std::chrono::sys_time<Microseconds> utc) : TimeKey(utc.time_since_epoch(), Kind::kUtc) {}
  // NOLINTNEXTLINE(modernize-use-nullptr): the check mistakes the 0 that <=> is compared with
  friend auto operator<=>(const TimeKey&, const TimeKey&) = default;

  /// Dates and times count from 1970, and must be in the years 1 to 9999.
  Microseconds time;
  Kind kind;
};

using KeyPart = std::variant<std::int64_t, std::uint64_t, std::string, TimeKey>;
/// An integer is the same key in either type, and comes back signed if it fits. 7 is not "7". A
/// tuple has 1 to 16 parts, and a tuple of one is that part.
using Key = std::variant<std::int64_t, std::uint64_t, std::string, TimeKey, std::vector<KeyPart>>;

/// A view of a key for each row.
class Keys {
 public:
  template <detail::ArrayOf<std::int32_t, std::int64_t, std::uint64_t, std::string, Key> Range>
  Keys(const Range& keys) : keys_(std::span<const std::ranges::range_value_t<Range>>(keys)) {}

 private:
  friend detail::Access;
  std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>,
               std::span<const std::uint64_t>, std::span<const std::string>, std::span<const Key>>
      keys_;
};

}  // namespace ftrl
