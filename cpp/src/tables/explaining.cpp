// Splitting a margin among the features, columns and crosses that make it up.
#include <map>

#include "tables/predicting.hpp"

namespace ftrl::detail::tables {
namespace {

class MarginParts {
 public:
  explicit MarginParts(const Weights& weights) : weights_(weights), margins_(weights.outputs()) {}

  /// Calls take(k, part) for each feature, and returns the intercept. Under softmax they are those
  /// of the likeliest class.
  template <class Take>
  double split(std::span<const RowFeatures::Feature> features, Take&& take) {
    const SparseBatch row = encoder_.encode(features, weights_.dim());
    size_t output = 0;
    if (margins_.size() > 1) {
      weights_.margins(row, margins_.data());
      output = likeliest_class(margins_);
    }
    // Features that share a slot are clipped by their sum.
    std::map<std::int32_t, double> sums;
    for (size_t k = 0; row.readable < features.size() && k < row.readable; ++k)
      sums[row.indices[k]] = row.values[k];
    for (size_t k = 0; k < features.size(); ++k) {
      const std::int32_t slot = slot_of(features[k].token, weights_.dim());
      const Term term = weights_.term(slot, output);
      const double sum = sums.empty() ? features[k].value : sums[slot];
      const double scale = weights_.clips() ? std::max(term.peak, std::abs(sum)) : 1;
      take(k, term.weight == 0 || scale == 0 ? 0 : term.weight * (features[k].value / scale));
    }
    return weights_.intercept(output);
  }

 private:
  const Weights& weights_;
  std::vector<double> margins_;
  Encoder encoder_;
};

template <class Key>
std::vector<std::pair<Key, double>> largest_first(const std::map<Key, double>& parts) {
  std::vector<std::pair<Key, double>> sorted(parts.begin(), parts.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& part) { return std::abs(part.second); });
  return sorted;
}

}  // namespace

std::vector<std::pair<std::string, double>> explain(const TableModel& model,
                                                    std::span<const NamedCell> row) {
  std::vector<std::string> names;
  const auto features = OneRowScratch::of_this_thread().features_of({model.schema}, row, &names);
  std::map<std::string, double> parts;
  const double intercept = MarginParts(model.weights()).split(features, [&](size_t k, double part) {
    parts[names[k]] += part;
  });
  parts["intercept"] += intercept;
  return largest_first(parts);
}

std::vector<std::pair<std::vector<std::string>, double>> importances(const TableModel& model,
                                                                     const Table& table,
                                                                     const Poll& poll) {
  const Schema& schema = model.schema;
  std::vector<double> sums(schema.size() + schema.crosses().size());
  size_t rows = 0;
  RowScratch scratch;
  MarginParts parts(model.weights());
  each_batch(schema, table, [&](MatchedBatch& batch) {
    batch.each_row(0, batch.rows(), scratch, [&](size_t /*row*/, std::span<const Entry> entries) {
      const auto features = scratch.features.of(schema, entries);
      double part_of_source = 0;  // whose features lie together
      parts.split(features, [&](size_t k, double part) {
        part_of_source += part;
        if (k + 1 == features.size() || features[k + 1].source != features[k].source)
          sums[features[k].source] += std::abs(std::exchange(part_of_source, 0));
      });
      ++rows;
      if (poll) poll(rows, std::nullopt);
    });
  });
  if (rows == 0) refuse("importances needs a table with at least one row");
  std::map<std::vector<std::string>, double> means;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    if (schema[id].role) means[{schema[id].name}] = sums[id] / static_cast<double>(rows);
  }
  for (size_t k = 0; k < schema.crosses().size(); ++k) {
    means[schema.options().crosses[schema.crosses()[k].place]] =
        sums[schema.size() + k] / static_cast<double>(rows);
  }
  return largest_first(means);
}

}  // namespace ftrl::detail::tables
