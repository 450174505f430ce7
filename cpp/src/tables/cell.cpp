#include "tables/cell.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "tables/times.hpp"

namespace ftrl::detail::tables {

void Arena::add_page(size_t least_words) {
  const size_t usual = size_t{128} << std::min<size_t>(pages_.size(), 10);
  pages_.emplace_back(std::max(least_words, usual));
  used_ = 0;
}

Cell Cell::of_unsigned(std::uint64_t value, Arena& arena) {
  if (value >> 63U == 0) return of_integer(static_cast<std::int64_t>(value));
  return of_text(arena.keep(std::to_string(value)), Kind::kLongInteger);
}

Cell Cell::of_duration(__int128_t ticks, std::int64_t per_second) {
  // So that the unit changes no bit.
  for (; per_second > 1 && ticks % 1000 == 0; per_second /= 1000) ticks /= 1000;
  Cell cell = of_real(static_cast<double>(ticks) / static_cast<double>(per_second));
  cell.source = Source::kDuration;
  return cell;
}

Cell Cell::of_bytes(std::string_view bytes, Arena& arena) {
  if (bytes.size() == 16 && (bytes.find('\0') != std::string_view::npos || !is_utf8(bytes)))
    return of_uuid(bytes, arena);
  Cell cell = of_text(bytes);
  cell.source = Source::kBytes;
  return cell;
}

Cell Cell::of_uuid(std::string_view bytes, Arena& arena) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* const first = arena.allocate<char>(36);
  char* next = first;
  for (size_t k = 0; k < std::min<size_t>(bytes.size(), 16); ++k) {
    if (k == 4 || k == 6 || k == 8 || k == 10) *next++ = '-';
    *next++ = kDigits[static_cast<std::uint8_t>(bytes[k]) / 16];
    *next++ = kDigits[static_cast<std::uint8_t>(bytes[k]) % 16];
  }
  Cell cell = of_text({first, static_cast<size_t>(next - first)});
  cell.source = Source::kUuid;
  return cell;
}

double Cell::nearest_double(std::string_view digits) {
  return std::strtod(std::string(digits).c_str(), nullptr);
}

Cell cell_of(const Value& value, Arena& arena) {
  const auto of_list = [&](const Value::List& list) {
    return Cell::of_list(list.size(), arena, [&](Cell* items) {
      for (const Value& item : list) *items++ = cell_of(item, arena);
    });
  };
  return std::visit(
      Match{[](std::monostate) { return Cell(); }, [](bool flag) { return Cell::of_bool(flag); },
            [](std::int64_t integer) { return Cell::of_integer(integer); },
            [&](std::uint64_t integer) { return Cell::of_unsigned(integer, arena); },
            [](double real) { return Cell::of_real(real); },
            [](const std::string& words) { return Cell::of_text(words); },
            [](Value::Utc time) {
              return time_of_ticks(time.time_since_epoch().count(), 1'000'000, Clock::kUtc);
            },
            [](Value::Naive time) {
              return time_of_ticks(time.time_since_epoch().count(), 1'000'000, Clock::kNaive);
            },
            of_list},
      value.get());
}

std::string shortest(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string spelling(const Cell& cell) {
  if (cell.kind == Cell::Kind::kBool || cell.kind == Cell::Kind::kInteger)
    return std::to_string(cell.as.integer);
  if (cell.kind == Cell::Kind::kTime) return iso_text(cell.as.integer, cell.size, cell.clock);
  if (cell.kind != Cell::Kind::kReal) return printable(cell.text());
  const double value = cell.as.real + 0.0;
  if (value != std::floor(value)) return shortest(value);
  std::array<char, 320> digits{};
  char* const first = digits.data();
  return {first,
          std::to_chars(first, first + digits.size(), value, std::chars_format::fixed, 0).ptr};
}

std::string describe(const Cell& cell) {
  if (cell.source == Cell::Source::kDuration)
    return text("a duration of ", spelling(cell), " seconds");
  if (cell.source == Cell::Source::kUuid || cell.source == Cell::Source::kBytes)
    return (cell.source == Cell::Source::kUuid ? "the UUID " : "the bytes ") +
           in_quotes(cell.text());
  switch (cell.kind) {
    case Cell::Kind::kNull:
      return "a null";
    case Cell::Kind::kBool:
      return cell.as.integer != 0 ? "True" : "False";
    case Cell::Kind::kInteger:
      return "the number " + spelling(cell);
    case Cell::Kind::kReal:
    case Cell::Kind::kLongInteger:
      return "the number " + shortest(cell.number());
    case Cell::Kind::kText:
      return "the text " + in_quotes(cell.text());
    case Cell::Kind::kTime:
      return "the time " + iso_text(cell.as.integer, cell.size, cell.clock);
    case Cell::Kind::kList:
      return "a list";
    case Cell::Kind::kStruct:
      return "a struct";
    case Cell::Kind::kOther:
      break;
  }
  return text("a value of type ", printable(cell.text()));
}

}  // namespace ftrl::detail::tables
