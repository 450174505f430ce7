// Keys, whatever held them.
#pragma once

#include <array>
#include <functional>

#include "ftrl/keys.hpp"
#include "saving/bytes.hpp"
#include "support/plain.hpp"

namespace ftrl::detail {

/// It points to its text. Equal keys have equal kinds, bits and text.
struct KeyView {
  /// The values are part of the saved format. The last four are in the order of TimeKey's.
  enum class Kind : std::uint8_t {
    kSigned,
    kUnsigned,
    kText,
    kTuple,  // its text is the bytes of its parts
    kLocal,
    kUtc,
    kTimeOfDay,
    kDuration
  };

  static KeyView of(std::int64_t value) { return {static_cast<std::uint64_t>(value), {}}; }
  static KeyView of(std::int32_t value) { return of(std::int64_t{value}); }
  static KeyView of(std::uint64_t value) {
    return {value, {}, value >> 63U == 0 ? Kind::kSigned : Kind::kUnsigned};
  }
  static KeyView of(std::string_view text) { return {0, text, Kind::kText}; }
  static KeyView of(const std::string& text) { return of(std::string_view(text)); }
  static KeyView of(TimeKey key);
  [[nodiscard]] FTRL_INLINE bool has_text() const {
    return kind == Kind::kText || kind == Kind::kTuple;
  }
  [[nodiscard]] Key copy() const;

  std::uint64_t bits;
  std::string_view text;
  Kind kind = Kind::kSigned;
  std::uint16_t dates = 0;  // a bit for each part that came as a date, and goes back as one
};

/// Whether it is in the range of its kind.
bool is_valid(TimeKey key);

/// Builds a key from its parts, and holds its text.
class KeyBuilder {
 public:
  static constexpr std::size_t kMostParts = 16;

  KeyBuilder() = default;
  explicit KeyBuilder(const Key& key) { assign(key); }

  void assign(const Key& key);
  void clear();
  /// A part is no tuple.
  void add(KeyView part);
  [[nodiscard]] KeyView view() const;

 private:
  ByteWriter parts_;
  std::size_t count_ = 0;
  std::uint16_t dates_ = 0;
};

/// For messages: 7, 'seven', 2024-05-17 or ('north', 3).
std::string describe(KeyView key);
/// Equal keys, and no others, have equal bytes.
void write_identity(ByteWriter& out, KeyView key);
/// These point into the reader's bytes.
KeyView read_identity(ByteReader& in);
KeyView read_key(ByteReader& in);
void write_key(ByteWriter& out, KeyView key);

/// What is thrown for a key that names nothing.
struct UnknownKey : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

constexpr std::size_t kKeysInBlock = 256;

/// A key for each row. Several threads may read it at once. A read is of at most a block, and its
/// keys last until that thread next reads any source.
struct KeySource {
  std::size_t count;
  std::function<void(std::size_t first, std::span<KeyView> out)> read;
};
KeySource source_of(const Keys& keys);
/// This thread's, one for each key of a block.
std::span<KeyBuilder> key_builders();

/// Calls take(keys) on those of rows [first, end), a block at a time.
template <class Take>
void read_keys(const KeySource& source, std::size_t first, std::size_t end, Take take) {
  std::array<KeyView, kKeysInBlock> block;
  for (; first < end; first += block.size()) {
    const auto read = std::span(block).first(std::min(block.size(), end - first));
    source.read(first, read);
    take(read);
  }
}

}  // namespace ftrl::detail
