// Predicting with a table model or its snapshot.
#pragma once

#include "tables/row_block.hpp"

namespace ftrl::detail::tables {

/// Makes an output this long, keeping what it holds, and returns its start.
using Resize = std::function<double*(size_t)>;
/// Called often with the rows done, and with their total if that is known.
using Poll = std::function<void(size_t, std::optional<size_t>)>;

enum class Answer : std::uint8_t {
  kPrediction,  // a regressor's value, or the probability of each class
  kClass,       // the place of the likeliest class, which is the first of equals
  kMargin
};

/// Where in the predictions of `rows` rows their margins go, for `finish_predictions`.
double* place_for_margins(const TableModel& model, double* predictions, size_t rows);
void finish_predictions(const TableModel& model, double* predictions, size_t rows);
size_t likeliest_class(std::span<const double> margins);

/// The calling thread's scratch for calls on one row.
struct OneRowScratch {
  RowBlock block;
  std::vector<double> answer;

  static OneRowScratch& of_this_thread();
};

/// Calls visit(batch) on each batch of a table, in which unknown columns are passed over.
void each_batch(const Schema& schema, const Table& table,
                const std::function<void(MatchedBatch&)>& visit);

// The caller of these holds a Reader of the model's guard.

/// Returns how many numbers each row has.
size_t predict(const TableModel& model, const Table& table, Answer answer, const Resize& out,
               const Poll& poll);
/// Valid until this thread's next call on one row.
std::span<const double> predict_one(const TableModel& model, std::span<const NamedCell> row,
                                    Answer answer, KeyRule keys = KeyRule::kChecked);
std::vector<std::pair<std::string, double>> explain(const TableModel& model,
                                                    std::span<const NamedCell> row);
std::vector<std::pair<std::vector<std::string>, double>> importances(const TableModel& model,
                                                                     const Table& table,
                                                                     const Poll& poll);

HashedRows transform(const Features& recipe, const Table& table, size_t dim, const Poll& poll);

}  // namespace ftrl::detail::tables
