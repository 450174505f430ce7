#include "tables/column.hpp"

#include <charconv>

#include "tables/times.hpp"

namespace ftrl::detail::tables {
namespace {

double widen_half(std::uint16_t bits) {
  const int exponent = bits / 1024 % 32;
  const int fraction = bits % 1024;
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15U == 0 ? size : -size;
}

/// The digits of a little-endian integer of up to 256 bits.
std::string digits_of(const char* bytes, size_t size, bool is_signed) {
  std::array<std::uint32_t, 8> storage{};
  std::memcpy(storage.data(), bytes, size);
  std::span limbs(storage.data(), size / 4);
  const bool negative = is_signed && limbs.back() >> 31U != 0;
  for (bool carry = true; std::uint32_t& limb : limbs.first(negative ? limbs.size() : 0)) {
    limb = ~limb + (carry ? 1 : 0);
    carry = carry && limb == 0;
  }
  std::string digits;
  do {
    std::uint64_t rest = 0;
    for (size_t k = limbs.size(); k-- > 0; rest %= 10) {
      rest = rest << 32U | limbs[k];
      limbs[k] = static_cast<std::uint32_t>(rest / 10);
    }
    digits += static_cast<char>('0' + rest);
    while (!limbs.empty() && limbs.back() == 0) limbs = limbs.first(limbs.size() - 1);
  } while (!limbs.empty());
  if (negative) digits += '-';
  return {digits.rbegin(), digits.rend()};
}

/// A whole decimal is an integer, and any other is the nearest double.
Cell decimal(std::string digits, std::int64_t scale, Arena& arena) {
  if (digits == "0") return Cell::of_integer(0);
  for (; scale > 0 && digits.back() == '0'; --scale) digits.pop_back();
  if (scale > 0) return Cell::of_real(Cell::nearest_double(digits + "e-" + std::to_string(scale)));
  digits.append(static_cast<size_t>(-scale), '0');
  std::int64_t value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc())
    return Cell::of_integer(value);
  return Cell::of_text(arena.keep(digits), Cell::Kind::kLongInteger);
}

/// A month has no one length.
Cell interval(const char* bytes) {
  const auto [months, days] = load_bytes<std::array<std::int32_t, 2>>(bytes);
  if (months != 0) return Cell::of_text("interval with months", Cell::Kind::kOther);
  constexpr std::int64_t kTicks = 1'000'000'000;
  return Cell::of_duration(
      __int128_t{days} * kSecondsInDay * kTicks + load_bytes<std::int64_t>(bytes + 8), kTicks);
}

}  // namespace

Cell Chunk::uncommon(size_t row, Arena& arena) const {
  const auto bytes = [&] { return data + static_cast<std::ptrdiff_t>(row) * stride; };
  constexpr std::int64_t kNumPyNaT = std::numeric_limits<std::int64_t>::min();
  switch (storage) {
    case Storage::kBits:
      return Cell::of_bool(bit_is_set(data, row));
    case Storage::kBools:
      return Cell::of_bool(at<std::uint8_t>(row) != 0);
    case Storage::kUInt8:
      return Cell::of_integer(at<std::uint8_t>(row));
    case Storage::kUInt16:
      return Cell::of_integer(at<std::uint16_t>(row));
    case Storage::kUInt32:
      return Cell::of_integer(at<std::uint32_t>(row));
    case Storage::kUInt64:
      return Cell::of_unsigned(at<std::uint64_t>(row), arena);
    case Storage::kHalf:
      return Cell::of_real(widen_half(at<std::uint16_t>(row)));
    case Storage::kDecimal:
    case Storage::kUInt128:
      return decimal(digits_of(bytes(), static_cast<size_t>(stride), storage == Storage::kDecimal),
                     parameter, arena);
    case Storage::kTime: {
      const std::int64_t ticks = stride == 4 ? at<std::int32_t>(row) : at<std::int64_t>(row);
      if (parameter == 0) return Cell::of_date(ticks * kSecondsInDay);
      return ticks == kNumPyNaT ? Cell() : time_of_ticks(ticks, parameter, clock);
    }
    case Storage::kDuration:
      return at<std::int64_t>(row) == kNumPyNaT
                 ? Cell()
                 : Cell::of_duration(at<std::int64_t>(row), parameter);
    case Storage::kInterval:
      return interval(bytes());
    case Storage::kText32:
    case Storage::kText64:
    case Storage::kTextView: {
      Cell found;
      each_text(row - offset, 1, [&](size_t /*k*/, const Cell& cell) { found = cell; });
      return found.kind == Cell::Kind::kText ? Cell::of_bytes(found.text(), arena) : found;
    }
    case Storage::kFixedBytes:
      return Cell::of_bytes({bytes(), static_cast<size_t>(stride)}, arena);
    case Storage::kUuid:
      return Cell::of_uuid({bytes(), 16}, arena);
    case Storage::kNulls:
      return {};
    case Storage::kOther:
      return Cell::of_text(type_name, Cell::Kind::kOther);
    default:
      return nested(row, arena);
  }
}

const char* Chunk::end_of_short_text(size_t rows) const {
  const size_t end = offset + std::min(rows, length);
  if (storage == Storage::kTextView) return data + 16 * end;
  return static_cast<const char*>(buffers[0]) +
         (storage == Storage::kText32 ? at<std::uint32_t>(end) : at<std::uint64_t>(end));
}

void Chunk::read(size_t first, size_t count, Cell* out, Arena& arena) const {
  if (count == 0) return;
  each_stored(first, count, arena, [out](size_t k, const Cell& cell) { out[k] = cell; });
  for (size_t k = 0; dictionary && k < count; ++k) {
    const size_t place = place_of(out[k]);
    out[k] = {};
    if (place < dictionary->length) dictionary->read(place, 1, out + k, arena);
  }
}

Chunk Chunk::of_cells(std::span<const Cell> cells) {
  return {.storage = Storage::kCells,
          .length = cells.size(),
          .data = reinterpret_cast<const char*>(cells.data()),
          .stride = sizeof(Cell)};
}

void Column::read(size_t first, size_t count, Cell* out, Arena& arena) const {
  each_run(first, count, [&](size_t chunk, size_t start, size_t run, size_t done) {
    chunks_[chunk].read(start, run, out + done, arena);
  });
}

}  // namespace ftrl::detail::tables
