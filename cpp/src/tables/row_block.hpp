// Rows on their way from cells to a learner, for either kind of table model.
#pragma once

#include "tables/encoder.hpp"
#include "tables/model.hpp"
#include "tables/tuned_features.hpp"

namespace ftrl::detail::tables {

/// `read` comes first. It uses no state that learning changes, so any thread may do it ahead. What
/// the other members return is valid until the next `read`.
class RowBlock {
 public:
  void read(const TableModel& model, const MatchedBatch& batch, size_t first, size_t count);
  /// Checks one row too.
  void read(const TableModel& model, const Matcher& matcher, std::span<const NamedCell> row);
  /// Of that one row.
  [[nodiscard]] std::span<const Entry> entries() const { return matched_.entries; }

  TableRows to_predict(const TableModel& model);
  /// The profiles take the rows in, so blocks must come here in order, and then be learned.
  TableRows to_learn(TrainableModel& model, const Labels& labels);

 private:
  /// Whether so many rows are quicker by columns.
  [[nodiscard]] bool has_columns(size_t count) const { return count >= 4 && readings_.is_flat(); }
  RowReadings row(size_t number) { return only_row_ ? *only_row_ : readings_.row(number); }
  /// Adds some rows from `first` on, and returns their number.
  size_t add_to_learn(const Schema& schema, Profiles& profiles, const double* weights,
                      size_t first);

  size_t count_ = 0;
  std::optional<RowReadings> only_row_;
  std::vector<Survey> surveys_;
  MatchedRow matched_;
  RowFeatures features_;
  Encoder encoder_;
  SparseBatch encoded_{};
  Readings readings_;
  TunedFeatures tuned_;
};

}  // namespace ftrl::detail::tables
