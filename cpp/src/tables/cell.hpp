// One value of a table, whatever held it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ftrl/features.hpp"
#include "support/calendar.hpp"
#include "support/checks.hpp"
#include "support/utf8.hpp"

namespace ftrl::detail::tables {

constexpr size_t kMostColumns = 65536;
constexpr size_t kMostClasses = 4096;
constexpr size_t kMostFeatures = size_t{1} << 20U;  // in one row
constexpr size_t kMostDepth = 16;                   // of structs and lists within each other
constexpr std::string_view kTooDeep = "list or struct, nested too deeply";
/// A float64 holds every integer below this in size, and from here on stands for several.
constexpr double kMostExact = 0x1p53;

/// Memory for what cells point to. Nothing in it moves.
class Arena {
 public:
  template <class T>
  T* allocate(size_t count) {
    const size_t words = (count * sizeof(T) + 7) / 8;
    if (pages_.empty() || words > pages_.back().size() - used_) add_page(words);
    used_ += words;
    return reinterpret_cast<T*>(pages_.back().data() + used_ - words);
  }
  std::string_view keep(std::string_view text) {
    char* const copy = allocate<char>(text.size());
    return {copy, text.copy(copy, text.size())};
  }
  void clear() {
    pages_.resize(std::min<size_t>(pages_.size(), 1));
    used_ = 0;
  }

 private:
  void add_page(size_t least_words);
  std::vector<std::vector<std::uint64_t>> pages_;
  size_t used_ = 0;  // of the last page
};

struct NamedCell;

/// It points to its text, its items or its fields, and owns nothing.
struct Cell {
  /// A long integer is beyond int64, and held as decimal text. kOther holds the name of its type.
  /// A time has its seconds since 1970 as the integer, and its nanoseconds as the size.
  enum class Kind : std::uint8_t {
    kNull,
    kBool,
    kInteger,
    kReal,
    kLongInteger,
    kText,
    kTime,
    kList,
    kStruct,
    kOther
  };
  /// What a number, a text or a time was made from. A feature may be any, but not a label or a
  /// matrix.
  enum class Source : std::uint8_t { kItself, kDuration, kBytes, kUuid, kDate };

  static Cell of_bool(bool value) { return {{.integer = value ? 1 : 0}, 0, Kind::kBool}; }
  static Cell of_integer(std::int64_t value) { return {{.integer = value}, 0, Kind::kInteger}; }
  static Cell of_unsigned(std::uint64_t value, Arena& arena);
  static Cell of_real(double value) {
    return {{.real = value}, 0, std::isnan(value) ? Kind::kNull : Kind::kReal};
  }
  static Cell of_text(std::string_view text, Kind kind = Kind::kText) {
    if (text.size() > std::numeric_limits<std::uint32_t>::max()) [[unlikely]] {
      text = "a string of 4 GB or more";
      kind = Kind::kOther;
    }
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is kept beside it
    return {{.chars = text.data()}, static_cast<std::uint32_t>(text.size()), kind};
  }
  static Cell of_time(std::int64_t seconds, std::uint32_t nanoseconds, Clock clock) {
    return {{.integer = seconds}, nanoseconds, Kind::kTime, clock};
  }
  static Cell of_date(std::int64_t midnight) {
    return {{.integer = midnight}, 0, Kind::kTime, Clock::kNaive, Source::kDate};
  }
  /// In seconds. The ticks in one are a power of 1,000.
  static Cell of_duration(__int128_t ticks, std::int64_t per_second);
  /// The category of the text that they spell. Sixteen that spell none are a UUID, as Polars holds
  /// one.
  static Cell of_bytes(std::string_view bytes, Arena& arena);
  /// The category of its text, from its 16 bytes.
  static Cell of_uuid(std::string_view bytes, Arena& arena);
  static Cell of_fields(const NamedCell* fields, size_t count) {
    return {{.fields = fields}, static_cast<std::uint32_t>(count), Kind::kStruct};
  }
  /// fill(items) writes them. A list past the limit stays unread, since it will be refused.
  template <class Fill>
  static Cell of_list(size_t count, Arena& arena, Fill&& fill) {
    if (count > kMostFeatures) return {{.items = nullptr}, kMostFeatures + 1, Kind::kList};
    Cell* const items = arena.allocate<Cell>(count);
    fill(items);
    return {{.items = items}, static_cast<std::uint32_t>(count), Kind::kList};
  }

  [[nodiscard]] bool is_null() const { return kind == Kind::kNull; }
  [[nodiscard]] bool is_number() const { return kind >= Kind::kBool && kind <= Kind::kLongInteger; }
  /// A number that was given as one, and not as a duration.
  [[nodiscard]] bool is_plain_number() const { return is_number() && source == Source::kItself; }
  [[nodiscard]] std::string_view text() const { return {as.chars, size}; }
  [[nodiscard]] std::span<const Cell> items() const { return {as.items, size}; }
  [[nodiscard]] std::span<const NamedCell> fields() const;
  /// The value of any kind of number, or the seconds of a time.
  [[nodiscard]] FTRL_INLINE double number() const {
    if (kind == Kind::kReal) return as.real;
    if (kind <= Kind::kInteger) return static_cast<double>(as.integer);
    return kind == Kind::kTime ? static_cast<double>(as.integer) + 1e-9 * size
                               : nearest_double(text());
  }
  /// Of digits, perhaps with a sign and an exponent, but with no point.
  static double nearest_double(std::string_view digits);

  union {
    std::int64_t integer;
    double real;
    const char* chars;
    const Cell* items;
    const NamedCell* fields;
  } as{};
  std::uint32_t size = 0;
  Kind kind = Kind::kNull;
  Clock clock = Clock::kNaive;
  Source source = Source::kItself;
};

struct NamedCell {
  std::string_view name;
  Cell cell;
};

inline std::span<const NamedCell> Cell::fields() const { return {as.fields, size}; }

/// Whether int64 holds the value exactly.
inline bool is_whole(double value) {
  return value >= -0x1p63 && value < 0x1p63 &&
         static_cast<double>(static_cast<std::int64_t>(value)) == value;
}

/// Whether it is a float so large that it may be another id, rounded.
FTRL_INLINE inline bool may_be_rounded(const Cell& cell) {
  return cell.kind == Cell::Kind::kReal && std::abs(cell.as.real) >= kMostExact;
}

constexpr const char* kMayBeRounded =
    "; a float so large may be another id, rounded, as when a blank makes pandas read integers as "
    "floats, so read the column as integers (dtype=\"Int64\") or as text";

/// The integer that a label or a key stands for.
FTRL_INLINE inline std::optional<std::int64_t> whole_number(const Cell& cell) {
  if (cell.kind == Cell::Kind::kInteger || cell.kind == Cell::Kind::kBool) return cell.as.integer;
  if (cell.kind != Cell::Kind::kReal || !is_whole(cell.as.real) || may_be_rounded(cell) ||
      cell.source != Cell::Source::kItself)
    return std::nullopt;
  return static_cast<std::int64_t>(cell.as.real);
}

/// The cell points into `value` and `arena`.
Cell cell_of(const Value& value, Arena& arena);
/// The shortest text that reads back as this number.
std::string shortest(double value);
/// A number, a time or a text as it reads; a whole number has no point.
std::string spelling(const Cell& cell);
/// For messages: "the number 3", "the text 'a'", "a list".
std::string describe(const Cell& cell);
/// For messages: "the column 'a': row 3".
inline std::string in_column(std::string_view name, std::optional<size_t> row) {
  return where("the column " + in_quotes(name), row);
}

template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void refuse_type(const Pieces&... pieces) {
  throw WrongType(detail::text(pieces...));
}

}  // namespace ftrl::detail::tables
