// Training a table model. Both functions take its guard.
#pragma once

#include "tables/predicting.hpp"
#include "tables/targets.hpp"

namespace ftrl::detail::tables {

struct LearnArguments {
  Target y, sample_weight;
  size_t threads = 1;
  Resize losses, predictions;
  Poll poll;
};

/// Returns how many numbers each prediction has.
size_t learn(TrainableModel& model, const Table& table, const LearnArguments& arguments);
void learn_one(TrainableModel& model, std::span<const NamedCell> row, const Cell& y,
               double sample_weight);

}  // namespace ftrl::detail::tables
