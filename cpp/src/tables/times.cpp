#include "tables/times.hpp"

#include <chrono>

namespace ftrl::detail::tables {
namespace {

/// Reads the fields of ISO 8601, and remembers whether any was wrong.
class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  Cell read() {
    const bool has_date = rest_.size() > 2 && rest_[2] != ':';
    std::int64_t seconds = has_date ? date() : 0;
    std::uint32_t nanoseconds = 0;
    Clock clock = has_date ? Clock::kNaive : Clock::kTimeOfDay;
    if (!has_date || skip("T ")) {
      seconds += 3600 * number(2, 23);
      seconds += 60 * after(":", 59);
      if (skip(":")) seconds += number(2, 60);
      if (skip(".")) nanoseconds = fraction();
      if (has_date && !rest_.empty()) {
        seconds -= zone();
        clock = Clock::kUtc;
      }
    }
    return is_valid_ && rest_.empty() ? Cell::of_time(seconds, nanoseconds, clock) : Cell();
  }

 private:
  bool skip(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_[0]) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }
  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
  }
  std::int64_t number(size_t digits, std::int64_t most) {
    std::int64_t value = 0;
    for (; digits > 0 && at_digit(); --digits, rest_.remove_prefix(1))
      value = 10 * value + (rest_[0] - '0');
    is_valid_ = is_valid_ && digits == 0 && value <= most;
    return value;
  }
  std::int64_t after(std::string_view mark, std::int64_t most) {
    is_valid_ = skip(mark) && is_valid_;
    return number(2, most);
  }

  std::int64_t date() {
    const auto year = static_cast<int>(number(4, 9999));
    const auto month = static_cast<unsigned>(after("-", 12));
    const auto day = static_cast<unsigned>(after("-", 31));
    is_valid_ = is_valid_ &&
                (std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day)).ok();
    return is_valid_ ? seconds_of_date(year, month, day) : 0;
  }
  std::uint32_t fraction() {
    std::int64_t nanoseconds = 0;
    for (std::int64_t worth = 100'000'000; at_digit(); worth /= 10)
      nanoseconds += worth * number(1, 9);
    return static_cast<std::uint32_t>(nanoseconds);
  }
  /// The seconds by which it is ahead of UTC.
  std::int64_t zone() {
    if (skip("Z")) return 0;
    const std::int64_t sign = rest_[0] == '-' ? -1 : 1;
    const std::int64_t hours = after("+-", 23);
    return sign * (3600 * hours + (skip(":") || at_digit() ? 60 * number(2, 59) : 0));
  }

  std::string_view rest_;
  bool is_valid_ = true;
};

}  // namespace

Cell time_in(const Cell& cell) {
  if (cell.kind == Cell::Kind::kText) return IsoReader(cell.text()).read();
  return cell.kind == Cell::Kind::kTime ? cell : Cell();
}

}  // namespace ftrl::detail::tables
