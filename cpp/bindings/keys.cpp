#include "keys.hpp"

#include <charconv>

#include "gil.hpp"

namespace ftrl::python {
namespace {

using detail::KeyBuilder;
using detail::KeyView;
using tables::Cell;

/// For messages.
struct KeyPlace {
  const char* name;
  std::optional<std::size_t> row;
};

std::optional<TimeKey> time_key_of(const Cell& cell) {
  constexpr double kMostSeconds = 1e12;
  if (!(std::abs(cell.number()) < kMostSeconds)) return std::nullopt;
  if (cell.kind != Cell::Kind::kTime) {
    const std::int64_t whole = std::llround(cell.number() * 1e6);
    if (static_cast<double>(whole) / 1e6 != cell.number()) return std::nullopt;
    return TimeKey::Microseconds(whole);
  }
  const TimeKey key(TimeKey::Microseconds(cell.as.integer * 1'000'000 + cell.size / 1000),
                    cell.source == Cell::Source::kDate    ? TimeKey::Kind::kDate
                    : cell.clock == detail::Clock::kNaive ? TimeKey::Kind::kLocal
                    : cell.clock == detail::Clock::kUtc   ? TimeKey::Kind::kUtc
                                                          : TimeKey::Kind::kTimeOfDay);
  return cell.size % 1000 == 0 && detail::is_valid(key) ? std::optional(key) : std::nullopt;
}

/// A whole number is an integer whatever holds it, since a null makes pandas turn them into floats.
[[gnu::noinline]] KeyView uncommon_part(const Cell& cell, KeyPlace at) {
  if (const auto whole = tables::whole_number(cell)) return KeyView::of(*whole);
  if (cell.kind == Cell::Kind::kLongInteger) {
    const std::string digits(cell.text());
    std::uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    if (const auto read = std::from_chars(digits.data(), end, value);
        read.ec == std::errc() && read.ptr == end)
      return KeyView::of(value);
  }
  if (cell.kind == Cell::Kind::kTime || cell.source == Cell::Source::kDuration) {
    if (const auto time = time_key_of(cell)) return KeyView::of(*time);
    detail::refuse(detail::where(at.name, at.row), " is ", describe(cell),
                   ", but a key's time must be in whole microseconds, and in the years 1 to 9999");
  }
  const std::string place = detail::where(at.name, at.row);
  constexpr const char* kRule =
      ", but a key must be a string, an integer of at most 64 bits, a date, a time or a duration, "
      "or a tuple of those";
  if (cell.is_null()) detail::refuse(place, " is missing", kRule);
  if (cell.is_plain_number())
    detail::refuse(place, " is ", describe(cell), kRule,
                   may_be_rounded(cell) ? tables::kMayBeRounded : "");
  tables::refuse_type(place, " is ", describe(cell), kRule);
}

FTRL_INLINE inline KeyView part_in(const Cell& cell, KeyPlace at) {
  if (cell.kind == Cell::Kind::kInteger) return KeyView::of(cell.as.integer);
  if (cell.kind == Cell::Kind::kText && cell.source != Cell::Source::kBytes)
    return KeyView::of(cell.text());
  return uncommon_part(Cell(cell), at);
}

FTRL_INLINE inline bool has_parts(const Cell& cell) {
  return cell.kind == Cell::Kind::kList || cell.kind == Cell::Kind::kStruct;
}

[[gnu::noinline]] void add_parts(KeyBuilder& key, const Cell& cell, KeyPlace at) {
  if (!has_parts(cell)) return key.add(part_in(cell, at));
  if (cell.size == 0 || cell.size > KeyBuilder::kMostParts) {
    detail::refuse(detail::where(at.name, at.row), " must have 1 to ", KeyBuilder::kMostParts,
                   " parts");
  }
  for (std::size_t k = 0; k < cell.size; ++k)
    key.add(part_in(cell.kind == Cell::Kind::kList ? cell.items()[k] : cell.fields()[k].cell, at));
}

[[gnu::noinline]] KeyView tuple_in(KeyBuilder& key, const Cell& cell, KeyPlace at) {
  key.clear();
  add_parts(key, cell, at);
  return key.view();
}

/// A tuple points into `room`.
FTRL_INLINE inline KeyView key_in(const Cell& cell, KeyBuilder& room, KeyPlace at) {
  return has_parts(cell) ? tuple_in(room, Cell(cell), at) : part_in(cell, at);
}

struct KeyToObject {
  py::object operator()(std::int64_t number) const { return py::int_(number); }
  py::object operator()(std::uint64_t number) const { return py::int_(number); }
  py::object operator()(const std::string& words) const { return py::str(words); }
  py::object operator()(TimeKey key) const {
    return call(imported("ftrl._forecasts.keys", "time_of"), key.time.count(),
                static_cast<int>(key.kind));
  }
  py::object operator()(const std::vector<KeyPart>& parts) const {
    py::list all;
    for (const KeyPart& part : parts) all.append(std::visit(*this, part));
    return py::tuple(all);
  }
};

}  // namespace

Key as_key(py::handle object) {
  CellReader reader(CellReader::Also::kPeriods);
  KeyBuilder room;
  return key_in(reader.cell(object.ptr()), room, {"key", std::nullopt}).copy();
}

py::object from_key(const Key& key) { return std::visit(KeyToObject(), key); }

py::list to_list(const std::vector<Key>& keys) {
  py::list all;
  for (const Key& key : keys) all.append(from_key(key));
  return all;
}

KeyColumns::KeyColumns(py::handle forms, const char* name) : name_(name) {
  for (const py::handle form : forms.cast<py::list>()) {
    columns_.push_back(input_.column(form.cast<py::tuple>()));
    if (columns_.back().length() != columns_[0].length())
      detail::refuse("the columns of ", name, " must be equally long");
  }
  if (columns_.empty() || columns_.size() > KeyBuilder::kMostParts) {
    detail::refuse(name, " must have 1 to ", KeyBuilder::kMostParts, " columns, but has ",
                   columns_.size());
  }
}

detail::KeySource KeyColumns::source() const {
  return {columns_[0].length(), [this](std::size_t first, std::span<KeyView> out) {
            // It holds the text of UUIDs until this thread reads more keys.
            thread_local tables::Arena arena;
            arena.clear();
            const std::span keys = detail::key_builders().first(out.size());
            const char* const name = name_;
            if (columns_.size() == 1) {
              return columns_[0].each(first, out.size(), arena,
                                      [=](std::size_t k, const Cell& cell) FTRL_INLINE {
                                        out[k] = key_in(cell, keys[k], {name, first + k});
                                      });
            }
            for (KeyBuilder& key : keys) key.clear();
            std::array<Cell, detail::kKeysInBlock> cells;
            for (const tables::Column& column : columns_) {
              column.read(first, out.size(), cells.data(), arena);
              for (std::size_t k = 0; k < out.size(); ++k)
                add_parts(keys[k], cells.at(k), {name, first + k});
            }
            std::ranges::transform(keys, out.begin(), &KeyBuilder::view);
          }};
}

}  // namespace ftrl::python
