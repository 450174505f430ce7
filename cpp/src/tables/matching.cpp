#include "tables/matching.hpp"

#include <algorithm>
#include <unordered_set>

#include "kernels/interface.hpp"

namespace ftrl::detail::tables {
namespace {

/// Whether the type alone shows that every cell fits.
bool fits_by_type(const Chunk& chunk, const KnownColumn& known) {
  if (chunk.dictionary) return fits_by_type(*chunk.dictionary, known);
  if (chunk.storage == Storage::kNulls) return true;
  if (known.role == Role::kTime)
    return chunk.storage == Storage::kTime && chunk.clock == known.clock;
  return (chunk.holds_integers() && known.role != Role::kText) ||
         (chunk.holds_text() && known.role != Role::kNumeric);
}

/// A quick pass over plain doubles, which need only be within the limit.
bool fits_by_size(const Chunk& chunk, Role role) {
  if (chunk.storage != Storage::kDouble || role == Role::kText || role == Role::kTime) return false;
  const char* place = chunk.data + static_cast<std::ptrdiff_t>(chunk.offset) * chunk.stride;
  size_t too_large = 0;
  for (size_t k = 0; k < chunk.length; ++k, place += chunk.stride)
    too_large += std::abs(load_bytes<double>(place)) > kLimit ? 1 : 0;
  return too_large == 0;
}

/// At its first cell that is not null, if it has one.
ColumnId admit_column(Schema::Draft& draft, std::string_view name, const Column& column) {
  ColumnId id = kNoColumn;
  column.scan(0, column.length(), [&](size_t /*row*/, const Cell& cell) {
    if (!cell.is_null())
      id = draft.admit(name, column.chunks()[0].dictionary ? Role::kCategorical : role_for(cell),
                       cell);
    return cell.is_null();
  });
  return id;
}

}  // namespace

void Matcher::match(std::span<const NamedCell> row, std::optional<size_t> number,
                    MatchedRow& out) const {
  auto& [entries, order] = out;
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
    if (id == kNoColumn ? takes_on(name)
                        : draft != nullptr && !(schema[id].learned || schema[id].ignored))
      id = draft->admit(name, role_for(cell), cell);
    if (id == kNoColumn || !schema[id].role) continue;
    if (!surely_fits(schema[id], cell)) require_fit(schema[id], cell, number);
    sorted = sorted && (next == entries.data() || schema[next[-1].column].precedes(schema[id]));
    *next++ = {id, cell};
  }
  entries.resize(static_cast<size_t>(next - entries.data()));
  if (sorted) return;
  std::ranges::sort(order, {}, [&](MatchedRow::Guess guess) { return row[guess.place].name; });
  std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
    return schema[a.column].precedes(schema[b.column]);
  });
  const auto repeat = std::ranges::adjacent_find(entries, {}, &Entry::column);
  if (repeat != entries.end())
    refuse("a row has the name ", in_quotes(schema[repeat->column].name), " twice");
}

MatchedBatch::MatchedBatch(const Matcher& matcher, TableBatch batch, size_t first_row)
    : matcher_(matcher), batch_(std::move(batch)), first_row_(first_row), flat_(batch_.column) {
  if (batch_.column) match_columns();
  matcher_.draft = nullptr;
  if (flat_) return;
  RowScratch scratch;
  const auto measure = [&](size_t row, std::span<const Entry> entries) {
    longest_ =
        std::max(longest_, scratch.features.require_few(schema(), entries, first_row_ + row));
  };
  if (batch_.column) {
    each_row(0, rows(), scratch, measure);
    return;
  }
  for (size_t row = 0; row < rows(); ++row) {
    matcher.match(batch_.row(row), first_row_ + row, scratch.row);
    measure(row, scratch.row.entries);
  }
}

void MatchedBatch::require_columns() const {
  std::unordered_set<std::string_view> present;
  size_t features = 0;
  for (const std::string& name : batch_.names) {
    const ColumnId id = schema().find(name);
    const bool used = id == kNoColumn ? matcher_.takes_on(name) : !schema()[id].ignored;
    if (!present.insert(name).second && (used || matcher_.is_target(name)))
      refuse("the table has two columns named ", in_quotes(name));
    features += used && !matcher_.is_target(name) ? 1 : 0;
    if (features > kMostColumns)
      refuse("a model takes at most ", kMostColumns, " columns, but the table has more");
  }
  for (ColumnId id = 0; id < schema().size(); ++id) {
    const KnownColumn& column = schema()[id];
    if (column.ignored || present.contains(column.name)) continue;
    refuse("the table lacks the column ", in_quotes(column.name), ", which ",
           column.learned ? "the model has learned from" : "the features name");
  }
}

void MatchedBatch::match_columns() {
  const size_t width = batch_.names.size();
  if (batch_.is_array && schema().array_width() != 0 && width > schema().array_width()) {
    refuse("the array has ", width, " columns, but the model has learned from one with ",
           schema().array_width(),
           "; pass the same columns in the same order, or a table with names");
  }
  if (batch_.is_array && schema().array_width() == 0 && matcher_.draft != nullptr)
    matcher_.draft->admit_array(width);
  require_columns();
  for (size_t place = 0; place < batch_.names.size(); ++place) match_column(place);
  std::ranges::sort(inputs_, [&](const Input& a, const Input& b) {
    return schema()[a.id].precedes(schema()[b.id]);
  });
  longest_ += schema().crosses().size();
  for (const Input& input : inputs_) {
    check_cells(input);
    longest_ += cell_width(schema(), input.id);
  }
}

void MatchedBatch::match_column(size_t place) {
  const std::string& name = batch_.names[place];
  ColumnId id = schema().find(name);
  if (matcher_.is_target(name) || (id != kNoColumn && schema()[id].ignored)) return;
  if (id == kNoColumn ? !matcher_.takes_on(name) : matcher_.draft == nullptr && !schema()[id].role)
    return;
  Column column = batch_.column(place);
  if (column.length() != rows())
    refuse("the column ", in_quotes(name), " has ", column.length(), " rows, and the table ",
           rows());
  if (matcher_.draft != nullptr && (id == kNoColumn || !schema()[id].learned)) {
    id = admit_column(*matcher_.draft, name, column);
    if (id == kNoColumn) return;
  }
  inputs_.push_back({id, std::move(column)});
}

void MatchedBatch::check_cells(const Input& input) {
  const KnownColumn& known = schema()[input.id];
  const Role role = known.role.value_or(Role::kCategorical);
  flat_ = flat_ && role != Role::kText;
  input.column.each_run(0, rows(),
                        [&](size_t number, size_t /*start*/, size_t count, size_t first) {
                          const Chunk& chunk = input.column.chunks()[number];
                          if (fits_by_type(chunk, known) || fits_by_size(chunk, role)) return;
                          input.column.scan(first, count, [&](size_t row, const Cell& cell) {
                            if (!surely_fits(known, cell))
                              require_fit(known, cell, first_row_ + row);
                            flat_ = flat_ && cell.kind != Cell::Kind::kList;
                            return true;
                          });
                        });
}

void MatchedBatch::hash_dictionaries() {
  for (Input& input : inputs_) {
    const KnownColumn& known = schema()[input.id];
    if (!flat_ || known.role != Role::kCategorical) continue;
    for (const Chunk& chunk : input.column.chunks())
      input.dictionaries.emplace_back(chunk, known.key);
  }
}

void MatchedBatch::Input::hash_categories(size_t first, const HashRun& run, std::int32_t absent,
                                          Arena& arena) const {
  column.each_run(first, run.count, [&](size_t number, size_t start, size_t count, size_t done) {
    tables::hash_categories(
        column.chunks()[number], dictionaries.empty() ? nullptr : &dictionaries[number], start,
        {count, run.seed, run.dim, run.hashes + done, run.slots + done}, absent, arena);
  });
}

size_t MatchedBatch::block_rows() const {
  if (flat_)
    return std::clamp<size_t>(8192 / longest_ / kGridStep, 1, kMostRunRows / kGridStep) * kGridStep;
  return std::clamp<size_t>(32768 / longest_, 1, 256);  // the bound on a text is loose
}

void MatchedBatch::each_row(
    size_t first, size_t count, RowScratch& scratch,
    const std::function<void(size_t, std::span<const Entry>)>& visit) const {
  if (!batch_.column) {
    for (size_t row = first; row < first + count; ++row) {
      matcher_.match(batch_.row(row), row, scratch.row);
      visit(row, scratch.row.entries);
    }
    return;
  }
  constexpr size_t kRun = 16;
  scratch.cells.resize(kRun * inputs_.size());
  for (size_t start = first; start < first + count; start += kRun) {
    const size_t run = std::min(kRun, first + count - start);
    scratch.arena.clear();
    for (size_t c = 0; c < inputs_.size(); ++c)
      inputs_[c].column.read(start, run, &scratch.cells[c * kRun], scratch.arena);
    for (size_t k = 0; k < run; ++k) {
      scratch.row.entries.clear();
      for (size_t c = 0; c < inputs_.size(); ++c) {
        const Cell& cell = scratch.cells[c * kRun + k];
        if (!cell.is_null()) scratch.row.entries.push_back({inputs_[c].id, cell});
      }
      visit(start + k, scratch.row.entries);
    }
  }
}

}  // namespace ftrl::detail::tables
