#include "tables/row_block.hpp"

namespace ftrl::detail::tables {

void RowBlock::read(const TableModel& model, const MatchedBatch& batch, size_t first,
                    size_t count) {
  count_ = count;
  only_row_.reset();
  if (model.profiles) return readings_.fill(batch, first, count);
  encoded_ = encoder_.encode(batch, first, count, model.dim());
}

void RowBlock::read(const TableModel& model, const Matcher& matcher,
                    std::span<const NamedCell> row) {
  count_ = 1;
  matcher.match(row, std::nullopt, matched_);
  features_.require_few(model.schema, matched_.entries, std::nullopt);
  if (model.profiles) {
    only_row_ = features_.readings_of(model.schema, matched_.entries);
  } else {
    encoded_ = encoder_.encode(features_.of(model.schema, matched_.entries), model.dim());
  }
}

TableRows RowBlock::to_predict(const TableModel& model) {
  if (!model.profiles) return {encoded_};
  tuned_.clear();
  if (has_columns(count_)) {
    tuned_.add(model.schema, *model.profiles, readings_.columns(0, count_));
  } else {
    for (size_t r = 0; r < count_; ++r) tuned_.add(model.schema, *model.profiles, row(r), false);
  }
  return tuned_.rows();
}

TableRows RowBlock::to_learn(TrainableModel& model, const Labels& labels) {
  TableRows rows{encoded_};
  if (model.profiles) {
    tuned_.clear();
    for (size_t done = 0; done < count_;)
      done += add_to_learn(model.schema, *model.profiles, labels.weights, done);
    model.locate(tuned_.slots());
    rows = tuned_.rows();
  }
  rows.labels = labels;
  return rows;
}

size_t RowBlock::add_to_learn(const Schema& schema, Profiles& profiles, const double* weights,
                              size_t first) {
  // A row with a weight of 0 is only predicted.
  size_t count = weights == nullptr
                     ? count_ - first
                     : static_cast<size_t>(std::find(weights + first, weights + count_, 0.0) -
                                           (weights + first));
  if (has_columns(count))
    count = profiles.steady_rows(schema, readings_.columns(first, count), surveys_);
  if (has_columns(count)) {
    tuned_.add(schema, profiles, readings_.columns(first, count));
    profiles.learn(schema, readings_.columns(first, count), surveys_);
    return count;
  }
  count = std::min(count + 1, count_ - first);
  for (size_t r = first; r < first + count; ++r) {
    const bool learns = weights == nullptr || weights[r] != 0;
    const RowReadings readings = row(r);
    tuned_.add(schema, profiles, readings, learns);
    if (learns) profiles.learn(schema, readings);
  }
  return count;
}

}  // namespace ftrl::detail::tables
