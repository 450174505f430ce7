// The labels and the weights of a batch.
#pragma once

#include "tables/matching.hpp"
#include "tables/model.hpp"

namespace ftrl::detail::tables {

/// The argument y or sample_weight of `learn`. With neither member, it was left out.
struct Target {
  std::optional<std::string> name{};  // of its column, or the one that its values bear
  std::optional<Column> values{};     // for the whole table; if there are none, that column's
  std::optional<Column> unscaled{};   // the values that bore the name, if these were made from them
};

/// How a Target's values compare with the feature whose name they bear, over one call. They may be
/// tomorrow's values of it, but not today's.
struct Namesake {
  std::string name{};
  bool was_learned = false, differs = false;
  size_t changes = 0;  // among the values, the first included

  void require_difference(const char* argument) const;
};

/// One batch's stretch of a Target.
class TargetColumn {
 public:
  TargetColumn(const char* argument, const Target& target, const Schema& schema,
               const TableBatch& batch, size_t first_row, Namesake& namesake);
  TargetColumn(const TargetColumn&) = delete;
  TargetColumn& operator=(const TargetColumn&) = delete;

  [[nodiscard]] bool is_given() const { return column_ != nullptr; }
  /// The column that is no feature on its account.
  [[nodiscard]] std::optional<std::string_view> left_out() const { return left_out_; }
  [[nodiscard]] Cell cell(size_t row, Arena& arena) const;
  /// Writes rows [first, first + count) of the batch as numbers, or as places among `classes`.
  void read(size_t first, size_t count, const Classes* classes, std::vector<double>& out) const;
  void show_to(ClassFinder& finder) const;

 private:
  void read_named(std::string_view name, const TableBatch& batch);
  /// Values that bear a column's name may be that column, or something made from it.
  void require_same(std::string_view name, const Column& values, const TableBatch& batch) const;

  const char* argument_;
  std::optional<std::string_view> left_out_;
  size_t first_row_, rows_;
  std::vector<Cell> cells_;  // picked out of a batch of rows
  Column own_;
  const Column* column_ = nullptr;
  size_t start_ = 0;  // of the batch in it
};

[[noreturn]] void refuse_number(Cell cell, const char* argument, std::optional<size_t> row);

/// A label as the kernels take it. `classes` is null for a number.
FTRL_INLINE inline double number_of(const Cell& cell, const Classes* classes, const char* argument,
                                    std::optional<size_t> row) {
  if (classes == nullptr) {
    if (!cell.is_number()) refuse_number(cell, argument, row);
    return cell.number();
  }
  const size_t place = classes->find(cell);
  if (place == classes->size()) classes->refuse_label(cell, row);
  return static_cast<int>(place);
}

/// Checks numbers that were read so, and returns them for a kernel.
Labels labels_for(const Loss& loss, std::span<const double> y,
                  std::optional<std::span<const double>> weights, std::optional<size_t> first_row);

}  // namespace ftrl::detail::tables
