#include "tables/targets.hpp"

#include "parts/losses.hpp"

namespace ftrl::detail::tables {

TargetColumn::TargetColumn(const char* argument, const Target& target, const TableBatch& batch,
                           size_t first_row)
    : argument_(argument), first_row_(first_row), rows_(batch.rows) {
  if (target.values) {
    column_ = &*target.values;
    start_ = first_row;
    if (column_->length() < first_row + rows_)
      refuse(argument, " has ", column_->length(), " entries, but the table has more rows");
    return;
  }
  if (!target.name) return;
  column_ = &own_;
  if (!batch.column) {
    for (size_t r = 0; r < rows_; ++r) {
      const std::span<const NamedCell> row = batch.row(r);
      const auto found = std::ranges::find(row, *target.name, &NamedCell::name);
      if (found == row.end())
        refuse("row ", first_row + r, " lacks ", in_quotes(*target.name), ", which ", argument,
               " names");
      cells_.push_back(found->cell);
    }
    own_ = Column::of_cells(cells_);
    return;
  }
  const auto found = std::ranges::find(batch.names, *target.name);
  if (found == batch.names.end())
    refuse("the table lacks the column ", in_quotes(*target.name), ", which ", argument, " names");
  own_ = batch.column(static_cast<size_t>(found - batch.names.begin()));
  require_size(argument, own_.length(), rows_);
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
