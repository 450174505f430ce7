// Training a table model. Each function takes its guard.
#pragma once

#include "tables/predicting.hpp"
#include "tables/targets.hpp"

namespace ftrl::detail::tables {

/// A backtest of a whole table. Each group of rows is predicted, and is learned once `lag` more
/// have been.
struct Groups {
  std::vector<size_t> edges;  // they ascend from 0 to the number of rows
  size_t lag;
};

struct LearnArguments {
  Target y, sample_weight;
  size_t threads = 1;
  Resize losses, predictions;  // the second may be empty
  Poll poll;
  std::optional<Groups> groups{};
};

/// Returns how many numbers each prediction has.
size_t learn(TrainableModel& model, const Table& table, const LearnArguments& arguments);
/// Checks a whole table and takes on its columns, so that its rows may then be learned in any order
/// or pieces while messages count them in this one. Any `classes` are those that it will have.
void check_ahead(TrainableModel& model, const Table& table, const LearnArguments& arguments,
                 std::shared_ptr<const Classes> classes);
/// Returns the prediction that came before, which is valid until this thread's next call on one
/// row.
std::span<const double> learn_one(TrainableModel& model, std::span<const NamedCell> row,
                                  const Cell& y, double sample_weight,
                                  KeyRule keys = KeyRule::kChecked);

}  // namespace ftrl::detail::tables
