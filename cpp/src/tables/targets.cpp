#include "tables/targets.hpp"

#include "parts/losses.hpp"
#include "tables/slips.hpp"

namespace ftrl::detail::tables {

namespace {

/// Labels that change less often may well equal a feature by chance, as tomorrow's do today's.
constexpr size_t kTellingChanges = 20;

[[noreturn]] void refuse_feature(const char* argument, std::string_view name) {
  refuse(argument, " names the column ", in_quotes(name), ", which is one of the model's features");
}

size_t place_of(std::string_view name, const TableBatch& batch) {
  return static_cast<size_t>(std::ranges::find(batch.names, name) - batch.names.begin());
}

/// Calls visit(row, the batch's cell under that name, the value) on each row that has one, until it
/// returns false. The batch's values begin at `start`.
template <class Visit>
void each_pair(const TableBatch& batch, std::string_view name, const Column& values, size_t start,
               Visit visit) {
  if (!batch.column) {
    return values.scan(start, batch.rows, [&](size_t place, const Cell& value) {
      const std::span<const NamedCell> row = batch.row(place - start);
      const auto found = std::ranges::find(row, name, &NamedCell::name);
      return found == row.end() || visit(place - start, found->cell, value);
    });
  }
  const size_t place = place_of(name, batch);
  if (place == batch.names.size()) return;
  const Column column = batch.column(place);
  require_size(in_column(name, std::nullopt), column.length(), batch.rows);
  constexpr size_t kRun = 256;
  std::vector<Cell> cells(2 * kRun);
  Arena arena;
  for (size_t first = 0; first < batch.rows; first += kRun) {
    const size_t count = std::min(kRun, batch.rows - first);
    arena.clear();
    column.read(first, count, cells.data(), arena);
    values.read(start + first, count, &cells[kRun], arena);
    for (size_t k = 0; k < count; ++k) {
      if (!visit(first + k, cells[k], cells[kRun + k])) return;
    }
  }
}

}  // namespace

TargetColumn::TargetColumn(const char* argument, const Target& target, const Schema& schema,
                           const TableBatch& batch, size_t first_row, Namesake& namesake)
    : argument_(argument), first_row_(first_row), rows_(batch.rows) {
  if (target.values) {
    column_ = &*target.values;
    start_ = first_row;
    if (column_->length() < first_row + rows_)
      refuse(argument, " has ", column_->length(), " entries, but the table has more rows");
  }
  if (!target.name || (target.values && batch.is_array)) return;
  const ColumnId id = schema.find(*target.name);
  const bool is_ignored = id != kNoColumn && schema[id].ignored;
  const KnownColumn* const feature = id == kNoColumn || is_ignored ? nullptr : &schema[id];
  if (feature == nullptr) left_out_ = *target.name;
  if (!target.values) {
    if (feature != nullptr) refuse_feature(argument, feature->name);
    read_named(*target.name, batch);
    return;
  }
  const Column& given = target.unscaled ? *target.unscaled : *column_;
  require_size(argument, given.length(), column_->length());
  if (id == kNoColumn) require_same(*target.name, given, batch);
  if (feature == nullptr || namesake.differs) return;
  if (first_row == 0) namesake = {feature->name, feature->learned};
  Hash last = 0;
  each_pair(batch, feature->name, given, start_,
            [&](size_t /*row*/, const Cell& cell, const Cell& value) {
              namesake.differs = value.is_null() || !same_value(cell, value);
              if (namesake.differs) return false;
              const Hash token = category_token(value, 0);
              namesake.changes += std::exchange(last, token) == token ? 0 : 1;
              return true;
            });
}

void Namesake::require_difference(const char* argument) const {
  if (!differs && changes >= (was_learned ? kTellingChanges : 1)) refuse_feature(argument, name);
}

void TargetColumn::require_same(std::string_view name, const Column& values,
                                const TableBatch& batch) const {
  each_pair(batch, name, values, start_, [&](size_t row, const Cell& cell, const Cell& value) {
    if (same_value(cell, value)) return true;
    if (value.is_null()) refuse_number(value, argument_, first_row_ + row);
    refuse(
        argument_, " bears the name of the column ", in_quotes(name), ", but in row ",
        first_row_ + row, " it has ", describe(value), ", and the column ", describe(cell),
        "; put the column in ignore if it gives the label away, or to keep it as a feature, name "
        "its role or pass ",
        argument_, ".to_numpy()");
  });
}

void TargetColumn::read_named(std::string_view name, const TableBatch& batch) {
  column_ = &own_;
  if (!batch.column) {
    for (size_t r = 0; r < rows_; ++r) {
      const std::span<const NamedCell> row = batch.row(r);
      const auto found = std::ranges::find(row, name, &NamedCell::name);
      if (found == row.end())
        refuse("row ", first_row_ + r, " lacks ", in_quotes(name), ", which ", argument_, " names");
      cells_.push_back(found->cell);
    }
    own_ = Column(Chunk::of_cells(cells_));
    return;
  }
  const size_t place = place_of(name, batch);
  if (place == batch.names.size()) refuse_absent(name, text(argument_, " names"), batch.names);
  own_ = batch.column(place);
  require_size(argument_, own_.length(), rows_);
}

Cell TargetColumn::cell(size_t row, Arena& arena) const {
  Cell found;
  column_->read(start_ + row, 1, &found, arena);
  return found;
}

void TargetColumn::read(size_t first, size_t count, const Classes* classes,
                        std::vector<double>& out) const {
  out.resize(count);
  Arena arena;
  column_->each(start_ + first, count, arena,
                [classes, to = out.data(), argument = argument_, row = first_row_ + first](
                    size_t k, const Cell& cell)
                    FTRL_INLINE { to[k] = number_of(cell, classes, argument, row + k); });
}

void TargetColumn::show_to(ClassFinder& finder) const {
  std::uint64_t small_ones_seen = 0;  // which spares most rows a search
  column_->scan(start_, rows_, [&](size_t place, const Cell& cell) {
    const auto whole = static_cast<std::uint64_t>(whole_number(cell).value_or(-1));
    const std::uint64_t bit = whole < 64 ? std::uint64_t{1} << whole : 0;
    if ((small_ones_seen & bit) == 0) finder.add(cell, first_row_ + place - start_);
    small_ones_seen |= bit;
    return true;
  });
}

void refuse_number(Cell cell, const char* argument, std::optional<size_t> row) {
  if (cell.is_null()) refuse(where(argument, row), " is missing: it is a null or NaN");
  refuse_type(where(argument, row), " must be a number, but is ", describe(cell));
}

Labels labels_for(const Loss& loss, std::span<const double> y,
                  std::optional<std::span<const double>> weights, std::optional<size_t> first_row) {
  // The place of a class is any small number, which the squared loss lets through.
  const bool classifies = is<losses::Logistic>(loss);
  Labels labels = checked_labels(classifies ? losses::Squared() : loss, y, weights, y.size(),
                                 first_row.has_value(), first_row.value_or(0));
  if (classifies) labels.loss = LossKind::kLogistic;
  return labels;
}

}  // namespace ftrl::detail::tables
