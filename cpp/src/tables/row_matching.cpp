#include "tables/row_matching.hpp"

#include <algorithm>

#include "tables/slips.hpp"

namespace ftrl::detail::tables {
namespace {

bool is_nested(const NamedCell& named) {
  return named.cell.kind == Cell::Kind::kList || named.cell.kind == Cell::Kind::kStruct;
}

/// The categories that stand for a key with no column: its value, or a number's sign and range.
void add_categories(std::string_view key, const Cell& cell, Arena& arena, std::vector<Cell>& out) {
  const auto add = [&](std::string_view relation, const std::string& value) {
    out.push_back(Cell::of_text(arena.keep(printable(key).append(relation).append(value))));
  };
  if (role_for(cell) != Role::kNumeric) return add("=", spelling(cell));
  if (cell.number() == 0) return;
  add(cell.number() > 0 ? " > " : " < ", "0");
  add(" near ", shortest(CoarseBin::inner_edge(cell.number())));
}

}  // namespace

void Matcher::spread(const NamedCell& named, std::optional<size_t> number, MatchedRow& out) const {
  const auto& [name, cell] = named;
  ColumnId id = is_nested(named) ? schema.find(name) : kNoColumn;
  const bool has_fields = cell.kind == Cell::Kind::kStruct && !is_target(name) &&
                          (id == kNoColumn || schema[id].has_fields);
  if (draft != nullptr && !is_target(name) && (id != kNoColumn || !schema.is_full()) &&
      (has_fields ? id == kNoColumn : begins_vectors(schema.if_known(id), cell))) {
    if (id == kNoColumn) out.strangers.push_back(named);
    id = draft->admit(name, Role::kNumeric, cell);
  }
  if (has_fields) {
    out.spread.push_back({name, {}});  // so that the row is seen to have it
    for (const auto& [field, value] : cell.fields())
      spread({name_of_field(name, field, out.arena), value}, number, out);
    return;
  }
  if (id == kNoColumn || cell.kind != Cell::Kind::kList || cell.size == 0 ||
      cell.size != schema[id].positions)
    return out.spread.push_back(named);
  out.spread.push_back({name, {}});
  for (size_t place = 0; place < cell.size; ++place)
    out.spread.push_back({name_of_position(name, place, out.arena), cell.items()[place]});
}

ColumnId Matcher::meet(const NamedCell& named, ColumnId id, MatchedRow& out) const {
  const auto& [name, cell] = named;
  if (id == kNoColumn ? is_saved_index(name) : schema[id].ignored) return kNoColumn;
  if (is_gap(schema.if_known(id), cell)) return kNoColumn;
  if (id == kNoColumn) out.strangers.push_back(named);
  if (draft == nullptr || (id == kNoColumn && schema.is_full())) return kNoColumn;
  return draft->admit(name, role_for(cell), cell);
}

void Matcher::add_other_keys(std::optional<size_t> number, MatchedRow& out) const {
  KnownColumn stand_in("", 0);
  std::vector<Cell> categories;
  std::ranges::sort(out.strangers, {}, &NamedCell::name);
  for (const auto& [name, cell] : out.strangers) {
    if (schema.find(name) != kNoColumn) continue;  // it took one of the last places
    stand_in.name = name;
    stand_in.role = role_for(cell);
    stand_in.has_named_role = true;
    fitted(stand_in, cell, number, out.arena);
    for (const Cell& item : cell.kind == Cell::Kind::kList ? cell.items() : std::span(&cell, 1)) {
      if (!item.is_null()) add_categories(name, item, out.arena, categories);
    }
  }
  if (categories.empty()) return;
  const Cell list = Cell::of_list(categories.size(), out.arena,
                                  [&](Cell* items) { std::ranges::copy(categories, items); });
  ColumnId id = schema.find(kOtherKeys);
  if (id == kNoColumn && draft != nullptr) id = draft->admit(kOtherKeys, Role::kCategorical, list);
  if (id == kNoColumn) return;
  const auto after = std::ranges::find_if(
      out.entries, [&](const Entry& entry) { return schema[id].precedes(schema[entry.column]); });
  out.entries.insert(after, {id, fitted(schema[id], list, number, out.arena)});
}

void Matcher::match(std::span<const NamedCell> row, std::optional<size_t> number,
                    MatchedRow& out) const {
  out.arena.clear();
  out.strangers.clear();
  if (std::ranges::any_of(row, is_nested)) [[unlikely]] {
    out.spread.clear();
    for (const NamedCell& named : row) spread(named, number, out);
    row = out.spread;
  }
  std::vector<Entry>& entries = out.entries;
  std::vector<MatchedRow::Guess>& order = out.order;
  if (order.size() != row.size()) {
    order.resize(row.size());
    for (std::uint32_t place = 0; place < order.size(); ++place) order[place] = {place, kNoColumn};
  }
  entries.resize(row.size());
  Entry* next = entries.data();
  bool sorted = true;
  for (auto& [place, id] : order) {
    const auto& [name, cell] = row[place];
    if (cell.is_null() || is_target(name)) continue;
    if (id >= schema.size() || !same_text(schema[id].name, name)) id = schema.find(name);
    if (id == kNoColumn || !(draft == nullptr ? schema[id].role.has_value() : schema[id].learned)) {
      const ColumnId met = meet(row[place], id, out);
      if (met == kNoColumn) continue;
      id = met;
    }
    const KnownColumn& column = schema[id];
    if (draft != nullptr && column.is_unsettled()) draft->observe(id, cell, number);
    *next = {id, cell};
    if (column.has_parts() || !surely_fits(column, cell)) [[unlikely]] {
      if (column.has_parts() && !is_blank(cell)) refuse_shape(column, cell, number);
      next->cell = fitted(column, cell, number, out.arena);
      if (next->cell.is_null()) continue;
    }
    sorted = sorted && (next == entries.data() || schema[next[-1].column].precedes(column));
    ++next;
  }
  entries.resize(static_cast<size_t>(next - entries.data()));
  if (!sorted) {
    std::ranges::sort(order, {}, [&](MatchedRow::Guess guess) { return row[guess.place].name; });
    std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
      return schema[a.column].precedes(schema[b.column]);
    });
    const auto repeat = std::ranges::adjacent_find(entries, {}, &Entry::column);
    if (repeat != entries.end())
      refuse("a row has the name ", in_quotes(schema[repeat->column].name), " twice");
  }
  if (out.strangers.empty()) return;
  if (schema.is_full()) return add_other_keys(number, out);
  if (keys == KeyRule::kAny) return;
  if (draft != nullptr) return require_no_slip_in_new_keys(schema, row, number, out.strangers);
  require_no_slip_in_request(schema, row, number, out);
}

}  // namespace ftrl::detail::tables
