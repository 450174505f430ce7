// Views of columns in their owners' memory: Arrow's layouts, strided arrays, and cells.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>

#include "support/xxh64.hpp"
#include "tables/cell.hpp"

namespace ftrl::detail::tables {

/// Arrow packs bits from the lowest of each byte.
inline bool bit_is_set(const void* bits, size_t place) {
  const unsigned byte = static_cast<const std::uint8_t*>(bits)[place / 8];
  return ((byte >> (place % 8)) & 1U) != 0;
}

enum class Storage : std::uint8_t {
  kNulls,
  kBits,
  kBools,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kHalf,
  kFloat,
  kDouble,
  kDecimal,
  kUInt128,
  kTime,
  kDuration,
  kInterval,  // months, days and nanoseconds
  kText32,
  kText64,
  kTextView,
  kFixedBytes,
  kUuid,
  kList32,
  kList64,
  kListView32,
  kListView64,
  kFixedList,
  kStruct,
  kRuns,  // its children are their ends and their values
  kPart,  // one position or field of its child
  kCells,
  kOther
};

/// One run of a column. Rows are counted from `offset` in every buffer.
struct Chunk {
  static Chunk of_cells(std::span<const Cell> cells);

  /// Writes the cells of rows [first, first + count).
  void read(size_t first, size_t count, Cell* out, Arena& arena) const;
  /// Calls take(k, cell) for row first + k. The commonest layouts are inlined, so that `take` is
  /// compiled for one kind of cell.
  template <class Take>
  void each(size_t first, size_t count, Arena& arena, Take&& take) const;
  /// The same for the codes of a dictionary, and for plain values.
  template <class Take>
  void each_stored(size_t first, size_t count, Arena& arena, Take&& take) const;

  template <class Take>
  void each_text(size_t first, size_t count, Take&& take) const;

  /// `row` includes the offset.
  [[nodiscard]] bool is_valid(size_t row) const {
    return validity == nullptr || bit_is_set(validity, row - validity_start);
  }
  /// Where the short strings of a chunk's first `rows` end, in the buffer that keeps them.
  [[nodiscard]] const char* end_of_short_text(size_t rows) const;
  [[nodiscard]] bool holds_integers() const {
    return storage >= Storage::kBits && storage <= Storage::kUInt64;
  }
  [[nodiscard]] bool holds_text() const {
    return storage >= Storage::kText32 && storage <= Storage::kTextView && !is_binary;
  }
  [[nodiscard]] bool holds_lists() const {
    return storage >= Storage::kList32 && storage <= Storage::kFixedList;
  }
  /// The first item and the number of items, in a chunk of lists. `row` includes the offset.
  [[nodiscard]] std::pair<size_t, size_t> items_of(size_t row) const;
  /// As a fixed list, if its lists have one length and follow each other; or else as it is.
  [[nodiscard]] Chunk regular() const;
  /// That position of its lists, which is a null in one that is too short.
  [[nodiscard]] Chunk position(size_t place) const;
  /// That field of its structs, which is a null in one that lacks it. The name must outlive it.
  [[nodiscard]] Chunk field(std::string_view field_name, size_t likely_place) const;
  [[nodiscard]] Chunk slice(size_t first, size_t count) const;
  /// The place of a code in the dictionary, or its length for a null. pandas marks those with -1.
  [[nodiscard]] size_t place_of(const Cell& code) const {
    if (code.is_null() || code.as.integer < 0) return dictionary->length;
    if (static_cast<size_t>(code.as.integer) >= dictionary->length)
      refuse("the table is malformed: a code lies outside its dictionary");
    return static_cast<size_t>(code.as.integer);
  }

  Storage storage = Storage::kNulls;
  size_t length = 0, offset = 0;
  const std::uint8_t* validity = nullptr;  // a bit for each row; null if all are valid
  const char* data = nullptr;              // values, offsets, views or codes
  std::ptrdiff_t stride = 0;               // the bytes from one of those to the next
  const void* const* buffers = nullptr;    // the characters of strings, or the sizes of list views
  /// A decimal's scale, a fixed list's size, a part's place, or the ticks in a second of a
  /// time or a duration, with 0 for days.
  std::int64_t parameter = 0;
  Clock clock = Clock::kNaive;
  bool is_binary = false;        // so its strings are bytes
  std::string_view type_name{};  // for kOther
  std::string_view name{};       // of a struct's child, or of a part that is a field
  std::shared_ptr<const Chunk> dictionary{};
  std::shared_ptr<const std::vector<Chunk>> children{};  // a list's one child has its items
  /// For a field, which is null where its struct is: the bits, and the row that the first is for.
  std::shared_ptr<const std::vector<std::uint8_t>> own_validity{};
  size_t validity_start = 0;

 private:
  template <class T>
  [[nodiscard]] T at(size_t row) const {
    return load_bytes<T>(data + static_cast<std::ptrdiff_t>(row) * stride);
  }
  template <class Take, class CellAt>
  void loop(size_t first, size_t count, Take take, CellAt cell_at) const;
  [[nodiscard]] Cell uncommon(size_t row, Arena& arena) const;
  [[nodiscard]] Cell nested(size_t row, Arena& arena) const;
  [[nodiscard]] Cell part(size_t row, Arena& arena) const;
  [[nodiscard]] Cell one(size_t row, Arena& arena) const;
  [[nodiscard]] const Chunk& child(size_t place) const { return (*children)[place]; }
};

/// A block of text may look at this many rows past its end.
constexpr size_t kRowsPeeked = 16;

/// Asks for the same place in the next block. A block reads too little of each of its many columns
/// for the processor to notice a stream. The address need not be valid.
inline void fetch_ahead(const char* place, std::ptrdiff_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(place) + bytes),
                     0, 2);
}

template <class Take, class CellAt>
FTRL_INLINE inline void Chunk::loop(size_t first, size_t count, Take take, CellAt cell_at) const {
  const size_t start = offset + first;
  const std::ptrdiff_t step = stride;
  const char* place = data + static_cast<std::ptrdiff_t>(start) * step;
  const bool all_valid = validity == nullptr;
  for (size_t k = 0; k < count; ++k, place += step) {
    fetch_ahead(place, step * static_cast<std::ptrdiff_t>(count + kRowsPeeked + 1));
    if (all_valid || is_valid(start + k)) [[likely]] {
      take(k, cell_at(place));
    } else {
      take(k, Cell());
    }
  }
}

template <class Take>
FTRL_INLINE inline void Chunk::each_text(size_t first, size_t count, Take&& take) const {
  const auto strings = [&]<class T>(T /*offset*/) FTRL_INLINE {
    const auto ahead =
        static_cast<std::ptrdiff_t>(at<T>(offset + first + count) - at<T>(offset + first));
    loop(first, count, take,
         [chars = static_cast<const char*>(buffers[0]), ahead](const char* place) {
           const T begin = load_bytes<T>(place);
           const T end = load_bytes<T>(place + sizeof(T));
           fetch_ahead(chars + begin, ahead);
           return Cell::of_text({chars + begin, static_cast<T>(end - begin)});
         });
  };
  if (storage == Storage::kText32) return strings(std::uint32_t{});
  if (storage == Storage::kText64) return strings(std::uint64_t{});
  // A size, and then up to 12 bytes, or else a prefix, a buffer and an offset in it.
  loop(first, count, take, [this](const char* place) {
    const auto size = load_bytes<std::uint32_t>(place);
    if (size <= 12) return Cell::of_text({place + 4, size});
    const auto [buffer, begin] = load_bytes<std::array<std::uint32_t, 2>>(place + 8);
    return Cell::of_text({static_cast<const char*>(buffers[buffer]) + begin, size});
  });
}

template <class Take>
void Chunk::each_stored(size_t first, size_t count, Arena& arena, Take&& take) const {
  if (holds_text()) return each_text(first, count, take);
  const size_t start = offset + first;
  const auto integers = [&]<class T>(T /*type*/) {
    loop(first, count, take,
         [](const char* place) { return Cell::of_integer(load_bytes<T>(place)); });
  };
  switch (storage) {
    case Storage::kInt8:
      return integers(std::int8_t{});
    case Storage::kInt16:
      return integers(std::int16_t{});
    case Storage::kInt32:
      return integers(std::int32_t{});
    case Storage::kInt64:
      return integers(std::int64_t{});
    case Storage::kFloat:
      return loop(first, count, take,
                  [](const char* place) { return Cell::of_real(load_bytes<float>(place)); });
    case Storage::kDouble:
      return loop(first, count, take,
                  [](const char* place) { return Cell::of_real(load_bytes<double>(place)); });
    default:
      for (size_t row = start; row < start + count; ++row) {
        take(row - start, storage == Storage::kCells ? at<Cell>(row)
                          : is_valid(row)            ? uncommon(row, arena)
                                                     : Cell());
      }
  }
}

template <class Take>
void Chunk::each(size_t first, size_t count, Arena& arena, Take&& take) const {
  if (!dictionary) return each_stored(first, count, arena, take);
  Cell* const cells = arena.allocate<Cell>(count);
  read(first, count, cells, arena);
  for (size_t k = 0; k < count; ++k) take(k, cells[k]);
}

/// Chunks, one after another.
class Column {
 public:
  Column() = default;
  explicit Column(Chunk chunk) { append(std::move(chunk)); }

  void append(Chunk chunk) {
    if (chunk.length == 0) return;
    ends_.push_back(length() + chunk.length);
    chunks_.push_back(std::move(chunk));
  }
  [[nodiscard]] size_t length() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] std::span<const Chunk> chunks() const { return chunks_; }

  /// Calls visit(number of the chunk, first row in it, count, rows before it) over those rows.
  template <class Visit>
  void each_run(size_t first, size_t count, Visit&& visit) const {
    auto c = static_cast<size_t>(std::ranges::upper_bound(ends_, first) - ends_.begin());
    for (size_t done = 0; done < count; ++c) {
      const size_t left = ends_[c] - (first + done);
      const size_t run = std::min(left, count - done);
      visit(c, chunks_[c].length - left, run, done);
      done += run;
    }
  }
  void read(size_t first, size_t count, Cell* out, Arena& arena) const;

  /// The column whose chunks are change(chunk).
  template <class Change>
  [[nodiscard]] Column changed(Change&& change) const {
    Column column;
    for (const Chunk& chunk : chunks_) column.append(std::invoke(change, chunk));
    return column;
  }

  /// Calls take(k, cell) for row first + k.
  template <class Take>
  void each(size_t first, size_t count, Arena& arena, Take take) const {
    each_run(first, count, [&](size_t chunk, size_t start, size_t run, size_t done) {
      chunks_[chunk].each(start, run, arena,
                          [=](size_t k, const Cell& cell) FTRL_INLINE { take(done + k, cell); });
    });
  }

  /// Calls visit(row, cell) on those rows, until it returns false.
  template <class Visit>
  void scan(size_t first, size_t count, Visit&& visit) const {
    std::array<Cell, 64> cells;
    Arena arena;
    // Many a scan ends at its first cell.
    for (size_t done = 0, run = 0; done < count; done += run) {
      run = std::min(done == 0 ? 1 : cells.size(), count - done);
      arena.clear();
      read(first + done, run, cells.data(), arena);
      for (size_t k = 0; k < run; ++k) {
        if (!visit(first + done + k, cells[k])) return;
      }
    }
  }

 private:
  std::vector<Chunk> chunks_;
  std::vector<size_t> ends_;
};

}  // namespace ftrl::detail::tables
