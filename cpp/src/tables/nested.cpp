// The members of Chunk for lists, structs and runs, and for the columns that they hold.
#include "tables/column.hpp"

namespace ftrl::detail::tables {
namespace {

Chunk part_of(const Chunk& whole, size_t place, std::string_view field) {
  return {.storage = Storage::kPart,
          .length = whole.length,
          .parameter = static_cast<std::int64_t>(place),
          .name = field,
          .children = std::make_shared<std::vector<Chunk>>(1, whole)};
}

}  // namespace

Cell Chunk::one(size_t row, Arena& arena) const {
  if (row >= length) refuse("the table is malformed: a value lies outside its column");
  Cell cell;
  read(row, 1, &cell, arena);
  return cell;
}

std::pair<size_t, size_t> Chunk::items_of(size_t row) const {
  const auto range = [&]<class T>(T /*offset*/, bool is_view) -> std::pair<size_t, size_t> {
    const T size = is_view ? load_bytes<T>(static_cast<const char*>(buffers[0]) + row * sizeof(T))
                           : at<T>(row + 1) - at<T>(row);
    return {at<T>(row), size};
  };
  const bool is_view = storage >= Storage::kListView32;
  const auto size = static_cast<size_t>(parameter);
  const auto [first, count] = storage == Storage::kFixedList ? std::pair(row * size, size)
                              : stride == 4                  ? range(std::uint32_t{}, is_view)
                                                             : range(std::uint64_t{}, is_view);
  if (count > 0 && (first > child(0).length || count > child(0).length - first))
    refuse("the table is malformed: a list lies outside its items");
  return {first, count};
}

Cell Chunk::nested(size_t row, Arena& arena) const {
  if (storage == Storage::kPart) return part(row, arena);
  if (storage == Storage::kStruct) {
    auto* const fields = arena.allocate<NamedCell>(children->size());
    for (size_t k = 0; k < children->size(); ++k)
      fields[k] = {child(k).name, child(k).one(row, arena)};
    return Cell::of_fields(fields, children->size());
  }
  if (storage == Storage::kRuns) {
    size_t run = 0;
    for (size_t end = child(0).length; run < end;) {
      const size_t middle = (run + end) / 2;
      if (std::cmp_greater(child(0).one(middle, arena).as.integer, row)) {
        end = middle;
      } else {
        run = middle + 1;
      }
    }
    return child(1).one(run, arena);
  }
  const std::pair items = items_of(row);
  return Cell::of_list(items.second, arena, [&](Cell* cells) {
    child(0).read(items.first, items.second, cells, arena);
  });
}

Cell Chunk::part(size_t row, Arena& arena) const {
  const Chunk& whole = child(0);
  const auto place = static_cast<size_t>(parameter);
  if (whole.holds_lists()) {  // so the rest stays unread
    if (!whole.is_valid(whole.offset + row)) return {};
    const auto [first, count] = whole.items_of(whole.offset + row);
    return place < count ? whole.child(0).one(first + place, arena) : Cell();
  }
  const Cell cell = whole.one(row, arena);
  if (cell.kind == Cell::Kind::kList) return place < cell.size ? cell.items()[place] : Cell();
  if (cell.kind != Cell::Kind::kStruct) return {};
  if (place < cell.size && cell.fields()[place].name == name) return cell.fields()[place].cell;
  const auto found = std::ranges::find(cell.fields(), name, &NamedCell::name);
  return found == cell.fields().end() ? Cell() : found->cell;
}

Chunk Chunk::regular() const {
  if (!holds_lists() || validity != nullptr) return *this;
  const auto [first, size] = items_of(offset);
  for (size_t k = 1; k < length; ++k) {
    if (items_of(offset + k) != std::pair(first + k * size, size)) return *this;
  }
  return {
      .storage = Storage::kFixedList,
      .length = length,
      .parameter = static_cast<std::int64_t>(size),
      .children = std::make_shared<std::vector<Chunk>>(1, child(0).slice(first, length * size))};
}

Chunk Chunk::position(size_t place) const {
  const auto size = static_cast<size_t>(parameter);
  if (storage != Storage::kFixedList || place >= size || validity != nullptr ||
      child(0).validity != nullptr ||
      (child(0).storage != Storage::kFloat && child(0).storage != Storage::kDouble))
    return part_of(*this, place, {});
  // An embedding, which is read as the columns of a matrix are.
  const Chunk items = child(0).slice(offset * size, length * size);
  return {.storage = items.storage,
          .length = length,
          .data = items.data + static_cast<std::ptrdiff_t>(items.offset + place) * items.stride,
          .stride = items.stride * parameter};
}

Chunk Chunk::field(std::string_view field_name, size_t likely_place) const {
  if (storage != Storage::kStruct || likely_place >= children->size() ||
      child(likely_place).name != field_name)
    return part_of(*this, likely_place, field_name);
  Chunk own = child(likely_place).slice(offset, length);
  if (validity == nullptr) return own;
  std::vector<std::uint8_t> bits(length / 8 + 1);
  for (size_t k = 0; k < length; ++k) {
    if (is_valid(offset + k) && own.is_valid(own.offset + k))
      bits[k / 8] |= static_cast<std::uint8_t>(1U << k % 8);
  }
  own.own_validity = std::make_shared<std::vector<std::uint8_t>>(std::move(bits));
  own.validity = own.own_validity->data();
  own.validity_start = own.offset;
  return own;
}

Chunk Chunk::slice(size_t first, size_t count) const {
  if (first + count > length) refuse("the table is malformed: a column is shorter than its table");
  Chunk rows = *this;
  rows.offset += first;
  rows.length = count;
  return rows;
}

}  // namespace ftrl::detail::tables
