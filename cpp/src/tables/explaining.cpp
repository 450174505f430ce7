// Splitting a margin among the features, columns and crosses that make it up.
#include <map>

#include "tables/predicting.hpp"

namespace ftrl::detail::tables {
namespace {

/// The features of one row, and what each adds to a margin.
class MarginParts {
 public:
  explicit MarginParts(const TableModel& model)
      : model_(model), margins_(model.weights().outputs()) {}

  /// Returns the output to explain, which is the likeliest class, or that of the middle level.
  size_t read(std::span<const Entry> row, bool with_names) {
    origins.clear();
    names_.clear();
    std::vector<std::string>* const names = with_names ? &names_ : nullptr;
    const auto& profiles = model_.profiles;
    const SparseBatch encoded =
        profiles ? read_tuned(*profiles, row, names) : read_plain(row, names);
    if (margins_.size() == 1 || !model_.task().classifies())
      return model_.task().quantiles().middle;
    model_.margins(encoded, margins_.data());
    return likeliest_class(margins_);
  }

  [[nodiscard]] double part(size_t k, size_t output) const {
    const Term term = model_.weights().term(entries_[k].slot, output);
    const double scale =
        model_.weights().clips() ? std::max(term.peak, std::abs(entries_[k].of_slot)) : 1;
    return term.weight == 0 || scale == 0 ? 0 : term.weight * (entries_[k].value / scale);
  }

  std::vector<FeatureOrigin> origins;

 private:
  SparseBatch read_tuned(const Profiles& profiles, std::span<const Entry> row,
                         std::vector<std::string>* names) {
    tuned_.clear();
    tuned_.add_with_origins(model_.schema, profiles,
                            features_.readings_of(model_.schema, row, names), names, origins);
    const SparseBatch encoded = tuned_.rows();
    entries_.resize(origins.size());
    for (size_t k = 0; k < entries_.size(); ++k)
      entries_[k] = {encoded.indices[k], encoded.values[k], 0};
    return encoded;
  }

  SparseBatch read_plain(std::span<const Entry> row, std::vector<std::string>* names) {
    const auto features = features_.of(model_.schema, row, names);
    const SparseBatch encoded = encoder_.encode(features, model_.dim());
    std::map<std::int32_t, double> sums;
    for (size_t k = 0; encoded.readable < features.size() && k < encoded.readable; ++k)
      sums[encoded.indices[k]] = encoded.values[k];
    entries_.clear();
    for (const auto& [token, value, source] : features) {
      origins.push_back({names == nullptr ? "" : names_[entries_.size()], {source}});
      const std::int32_t slot = slot_of(token, model_.dim());
      entries_.push_back({slot, value, sums.empty() ? value : sums[slot]});
    }
    return encoded;
  }

  struct SlotEntry {
    std::int32_t slot;
    double value;
    double of_slot;  // features that share one are clipped by their sum
  };

  const TableModel& model_;
  std::vector<double> margins_;
  std::vector<SlotEntry> entries_;
  std::vector<std::string> names_;
  RowFeatures features_;
  Encoder encoder_;
  TunedFeatures tuned_;
};

/// The mean distance of each source's part from its mean, in one pass. The means are those of all
/// the rows, and the distances those of a sample that is halved whenever it fills its memory.
class Deviations {
 public:
  Deviations(size_t sources, size_t outputs)
      : outputs_(outputs), sums_(sources), of_row_(sources) {}

  void add(const MarginParts& parts, size_t shown) {
    std::vector<size_t> touched;
    for (size_t k = 0; k < parts.origins.size(); ++k) {
      const std::vector<size_t>& sources = parts.origins[k].sources;
      for (size_t output = 0; output < outputs_ && !sources.empty(); ++output) {
        const double share = parts.part(k, output) / static_cast<double>(sources.size());
        for (const size_t source : sources) {
          sums_[source].resize(outputs_);
          sums_[source][output] += share;
          if (output != shown) continue;
          touched.push_back(source);
          of_row_[source] += share;
        }
      }
    }
    SampledRow row{xxh64_of_words(0, rows_++), shown, {}};
    for (const size_t source : touched) {
      if (of_row_[source] != 0) row.parts.emplace_back(source, std::exchange(of_row_[source], 0));
    }
    if (row.lot > most_lot_) return;
    held_ += row.size();
    sample_.push_back(std::move(row));
    if (held_ < kMostHeld || sample_.size() < kLeastRows) return;
    most_lot_ /= 2;
    std::erase_if(sample_, [&](const SampledRow& kept) { return kept.lot > most_lot_; });
    held_ = 0;
    for (const SampledRow& kept : sample_) held_ += kept.size();
  }

  [[nodiscard]] std::vector<double> means() const {
    if (rows_ == 0) refuse("importances needs a table with at least one row");
    const auto mean_of = [&](size_t source, size_t output) {
      return sums_[source][output] / static_cast<double>(rows_);
    };
    // Every row first counts as one without the source, whose part is 0.
    std::vector<double> totals(sums_.size());
    std::vector<double> rows_shown(outputs_);
    for (const SampledRow& row : sample_) {
      rows_shown[row.shown] += 1;
      for (const auto& [source, part] : row.parts)
        totals[source] +=
            std::abs(part - mean_of(source, row.shown)) - std::abs(mean_of(source, row.shown));
    }
    for (size_t source = 0; source < totals.size(); ++source) {
      for (size_t output = 0; output < sums_[source].size(); ++output)
        totals[source] += rows_shown[output] * std::abs(mean_of(source, output));
      totals[source] = std::max(totals[source], 0.0) / static_cast<double>(sample_.size());
    }
    return totals;
  }

 private:
  static constexpr size_t kMostHeld = size_t{1} << 21U;  // parts
  static constexpr size_t kLeastRows = 128;

  struct SampledRow {
    Hash lot;
    size_t shown;
    std::vector<std::pair<size_t, double>> parts;
    [[nodiscard]] size_t size() const { return parts.size() + 4; }
  };

  size_t outputs_, rows_ = 0, held_ = 0;
  Hash most_lot_ = ~Hash{0};
  std::vector<std::vector<double>> sums_;  // by source and output
  std::vector<double> of_row_;
  std::vector<SampledRow> sample_;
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
  MatchedRow matched;
  Matcher{model.schema}.match(row, std::nullopt, matched);
  RowFeatures().require_few(model.schema, matched.entries, std::nullopt);
  MarginParts split(model);
  const size_t output = split.read(matched.entries, true);
  std::map<std::string, double> parts{
      {"intercept", model.weights().intercept(output) + model.constants()[output]}};
  for (size_t k = 0; k < split.origins.size(); ++k)
    parts[split.origins[k].name] += split.part(k, output);
  return largest_first(parts);
}

std::vector<std::pair<std::vector<std::string>, double>> importances(const TableModel& model,
                                                                     const Table& table,
                                                                     const Poll& poll) {
  const Schema& schema = model.schema;
  Deviations deviations(schema.size() + schema.crosses().size(), model.weights().outputs());
  RowScratch scratch;
  MarginParts parts(model);
  each_batch(schema, table, [&](MatchedBatch& batch) {
    batch.each_row(0, batch.rows(), scratch, [&](size_t row, std::span<const Entry> entries) {
      deviations.add(parts, parts.read(entries, false));
      if (poll) poll(batch.first_row() + row + 1, std::nullopt);
    });
  });
  const std::vector<double> means = deviations.means();
  std::map<std::vector<std::string>, double> named;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    if (schema[id].role && !schema[id].has_parts()) named[{schema[id].name}] = means[id];
  }
  for (size_t k = 0; k < schema.crosses().size(); ++k)
    named[schema.options().crosses[schema.crosses()[k].place]] = means[schema.size() + k];
  return largest_first(named);
}

}  // namespace ftrl::detail::tables
