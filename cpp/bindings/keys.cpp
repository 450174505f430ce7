#include "keys.hpp"

#include <charconv>

namespace ftrl::python {
namespace {

using detail::KeyView;

/// A whole number is an integer whatever holds it, since a null makes pandas turn them into floats.
[[gnu::noinline]] KeyView uncommon_key(const tables::Cell& cell, std::optional<std::size_t> row) {
  if (const auto whole = tables::whole_number(cell)) return KeyView::of(*whole);
  if (cell.kind == tables::Cell::Kind::kLongInteger) {
    const std::string digits(cell.text());
    std::uint64_t value = 0;
    const char* const end = digits.data() + digits.size();
    if (const auto read = std::from_chars(digits.data(), end, value);
        read.ec == std::errc() && read.ptr == end)
      return KeyView::of(value);
  }
  const std::string place = detail::where(row ? "keys" : "key", row);
  constexpr const char* kRule = ", but a key must be a string, or an integer of at most 64 bits";
  if (cell.is_null()) detail::refuse(place, " is missing", kRule);
  if (cell.is_plain_number())
    detail::refuse(place, " is ", describe(cell), kRule,
                   may_be_rounded(cell) ? tables::kMayBeRounded : "");
  tables::refuse_type(place, " is ", describe(cell), kRule, "; pass a date or a tuple as text");
}

FTRL_INLINE inline KeyView key_in(const tables::Cell& cell, std::optional<std::size_t> row) {
  if (cell.kind == tables::Cell::Kind::kInteger) return KeyView::of(cell.as.integer);
  if (cell.kind == tables::Cell::Kind::kText && cell.source != tables::Cell::Source::kBytes)
    return KeyView::of(cell.text());
  return uncommon_key(tables::Cell(cell), row);
}

}  // namespace

Key as_key(py::handle object) {
  return key_in(CellReader().cell(object.ptr()), std::nullopt).copy();
}

detail::KeySource KeyColumn::source() const {
  return {column_.length(), [this](std::size_t first, std::span<KeyView> out) {
            // It holds the text of UUIDs until this thread reads more keys.
            thread_local tables::Arena arena;
            arena.clear();
            column_.each(first, out.size(), arena,
                         [=](std::size_t k, const tables::Cell& cell)
                             FTRL_INLINE { out[k] = key_in(cell, first + k); });
          }};
}

}  // namespace ftrl::python
