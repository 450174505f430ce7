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
  column_->scan(start_ + first, count, [&](size_t place, const Cell& cell) {
    const size_t row = place - start_;
    out[row - first] = number_of(cell, classes, argument_, first_row_ + row);
    return true;
  });
}

void TargetColumn::show_to(ClassFinder& finder) const {
  std::uint64_t small_ones_seen = 0;  // which spares most rows a search
  column_->scan(start_, rows_, [&](size_t place, const Cell& cell) {
    const bool whole = cell.kind == Cell::Kind::kInteger || cell.kind == Cell::Kind::kBool;
    if (whole && static_cast<std::uint64_t>(cell.as.integer) < 64) {
      const std::uint64_t bit = std::uint64_t{1} << cell.as.integer;
      if ((std::exchange(small_ones_seen, small_ones_seen | bit) & bit) != 0) return true;
    }
    finder.add(cell, first_row_ + place - start_);
    return true;
  });
}

double number_of(const Cell& cell, const Classes* classes, const char* argument,
                 std::optional<size_t> row) {
  if (classes != nullptr) {
    const size_t place = classes->find(cell);
    if (place == classes->size()) classes->refuse_label(cell, row);
    return static_cast<double>(static_cast<int>(place));
  }
  if (cell.is_number()) return cell.number();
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
