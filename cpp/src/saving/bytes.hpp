// Little-endian fields. ByteWriter and ByteReader have the same members, so one list serves both.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/checks.hpp"

namespace ftrl::detail {

static_assert(std::endian::native == std::endian::little, "big-endian hosts would need swaps here");

/// The format that is written. docs/checkpoints.md has it, and the older ones that are read.
constexpr std::uint32_t kLatestVersion = 3;

struct Functions;

template <class T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

class ByteWriter {
 public:
  template <Number T>
  void field(T value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void field(bool value) { field(static_cast<std::uint8_t>(value)); }
  void doubles(std::span<const double> values) {
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }
  void counted_doubles(std::span<const double> values) {
    field(static_cast<std::uint32_t>(values.size()));
    doubles(values);
  }
  void name(std::string_view word) {
    field(static_cast<std::uint8_t>(word.size()));
    bytes += word;
  }
  void text(std::string_view words) {
    field(static_cast<std::uint32_t>(words.size()));
    bytes += words;
  }

  std::string bytes;
};

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::uint32_t format = kLatestVersion)
      : version(format), rest_(bytes) {}

  template <Number T>
  void field(T& value) {
    std::memcpy(&value, take(sizeof value), sizeof value);
  }
  void field(bool& value) {
    const auto byte = get<std::uint8_t>();
    if (byte > 1) refuse("a flag is neither 0 nor 1");
    value = byte == 1;
  }
  void doubles(std::span<double> values) {
    if (!values.empty()) std::memcpy(values.data(), take(values.size_bytes()), values.size_bytes());
  }
  std::string_view name() {
    const std::size_t size = get<std::uint8_t>();
    return {take(size), size};
  }
  std::string_view text() {
    const std::size_t size = get<std::uint32_t>();
    return {take(size), size};
  }
  /// How many items follow, each of at least `item_bytes`. So a forged count allocates nothing.
  std::size_t count(std::size_t item_bytes) {
    const std::size_t items = get<std::uint32_t>();
    if (items > left() / item_bytes) refuse("a list runs past the end");
    return items;
  }
  /// At most `most` numbers, each within the limit. `what` words a refusal.
  std::vector<double> counted_doubles(std::size_t most, std::string_view what) {
    std::vector<double> values(count(sizeof(double)));
    if (values.size() > most) refuse(what, " is too long");
    doubles(values);
    require_moderate(what, values);
    return values;
  }
  /// Passes over the next byte if it has this value.
  bool skip(std::uint8_t byte) {
    const bool next = rest_.starts_with(static_cast<char>(byte));
    if (next) rest_.remove_prefix(1);
    return next;
  }
  template <class T>
  T get() {
    T value{};
    field(value);
    return value;
  }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }
  const char* take(std::size_t size) {
    if (size > rest_.size()) refuse("a field runs past the end");
    const char* first = rest_.data();
    rest_.remove_prefix(size);
    return first;
  }
  /// A reader of the next `size` bytes, which this one passes over.
  ByteReader part(std::size_t size) {
    ByteReader inner = *this;
    inner.rest_ = {take(size), size};
    return inner;
  }
  void require_end() const {
    if (!rest_.empty()) refuse("bytes are left over");
  }

  std::uint32_t version;
  const Functions* functions = nullptr;  // only a pickle has any

 private:
  std::string_view rest_;
};

}  // namespace ftrl::detail
