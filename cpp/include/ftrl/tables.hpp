// Models that learn from raw tables and rows. docs/tables.md is their manual.
//
// A table is an ArrowArrayStream of struct arrays, which is read to its end and left for the
// caller to release.
#pragma once

#include <functional>
#include <map>

#include "ftrl/features.hpp"
#include "ftrl/learner.hpp"

namespace ftrl {

/// A class. As an answer a bool stays a bool; as input it equals 0 or 1.
using Label = std::variant<bool, std::int64_t, std::string>;

struct TableOptions {
  std::optional<std::string> sample_weight{};  ///< the name of a column, which is then no feature
  std::size_t threads = 1;                     ///< the others hash ahead, and change no bit
  /// Called often with the number of rows done. If it throws, those rows stay learned.
  std::function<void(std::size_t)> progress{};
  bool predictions = true;  ///< false keeps only the losses
};

/// The settings of a model that tunes itself, which is one that is given no learner.
struct TuningOptions {
  /// How many interactions it tries, up to 4,096. 0 gives an additive model.
  std::size_t tiles = 32;
  /// For how many rows its answers must stay good. None suits a model that is frozen or updated in
  /// batches, and 1 one whose labels come at once.
  std::optional<std::uint64_t> horizon{};
  std::size_t slots = std::size_t{1} << 20U;  ///< up to 2^28; the tiles have as many again
};

/// The levels of the quantiles that a regressor predicts. They ascend, between 0 and 1.
struct Quantiles {
  explicit Quantiles(const Doubles& ascending) : levels(ascending.begin(), ascending.end()) {}
  std::vector<double> levels;
};

// The public members of these bases are part of the interface, and their names are not.
namespace detail {

/// What models and their snapshots share.
class TablePredictor : public Handle {
 public:
  using Handle::Handle;

  [[nodiscard]] Features features() const;
  /// The columns learned so far.
  [[nodiscard]] std::map<std::string, Role> columns() const;
  /// Each feature's part of the margin, and "intercept", the largest in size first.
  [[nodiscard]] std::vector<std::pair<std::string, double>> explain(const Row& row) const;
  /// How far each column's and cross's part of the margin is from its mean, on average; the largest
  /// first.
  [[nodiscard]] std::vector<std::pair<std::vector<std::string>, double>> importances(
      ArrowArrayStream& table) const;
};

class ClassPredictor : public TablePredictor {
 public:
  using TablePredictor::TablePredictor;

  /// Empty until they are given or learned.
  [[nodiscard]] std::vector<Label> classes() const;
  [[nodiscard]] std::vector<Label> predict(ArrowArrayStream& table) const;
  [[nodiscard]] Label predict_one(const Row& row) const;
  /// Row after row, in the order of `classes()`.
  [[nodiscard]] std::vector<double> predict_proba(ArrowArrayStream& table) const;
  [[nodiscard]] std::vector<double> predict_proba_one(const Row& row) const;
};

class ValuePredictor : public TablePredictor {
 public:
  using TablePredictor::TablePredictor;

  /// Their levels; empty unless it was given some.
  [[nodiscard]] std::vector<double> quantiles() const;
  /// The margin, or under losses::Poisson the mean. Quantiles come row after row, and never cross.
  [[nodiscard]] std::vector<double> predict(ArrowArrayStream& table) const;
  /// Of several quantiles, this and `learn_one` give the one whose level is nearest to 1/2.
  [[nodiscard]] double predict_one(const Row& row) const;
  /// One row of `predict`.
  [[nodiscard]] std::vector<double> predict_quantiles_one(const Row& row) const;
};

}  // namespace detail

/// Immutable, with the bits of the model as it was, and only its non-zero weights.
class ClassifierSnapshot : public detail::ClassPredictor {
 public:
  static constexpr const char* kName = "ClassifierSnapshot";
  using ClassPredictor::ClassPredictor;
};

class RegressorSnapshot : public detail::ValuePredictor {
 public:
  static constexpr const char* kName = "RegressorSnapshot";
  using ValuePredictor::ValuePredictor;
};

/// Predicts a class: by the sigmoid of a margin for two, and by softmax for more.
class TableClassifier : public detail::ClassPredictor {
 public:
  static constexpr const char* kName = "TableClassifier";
  using ClassPredictor::ClassPredictor;
  using Handle::reset;

  /// With no `classes`, they are the sorted labels of the first batch.
  explicit TableClassifier(const Features& features = {}, const std::vector<Label>& classes = {},
                           const TuningOptions& options = {});
  /// Takes the settings of an untrained NormalizedFTRL or FTRLProximal.
  TableClassifier(const Features& features, const std::vector<Label>& classes,
                  const detail::LearnerHandle& learner);

  /// Predicts each row, as `predict_proba` would, and then learns it. `y` names a column. A bad row
  /// undoes its own batch, and the batches before it stay learned.
  Trace learn(ArrowArrayStream& table, std::string_view y, const TableOptions& options = {});
  /// Returns what `predict_proba_one` would have returned just before.
  std::vector<double> learn_one(const Row& row, const Label& y, double sample_weight = 1.0);
  /// Appends those that are new. All that was learned stays.
  void add_classes(const std::vector<Label>& labels);
  /// Folds in copies of this model as it is now, which have each learned a shard of the rows. Any
  /// other is refused, as is a model that was given a learner.
  void merge(const std::vector<TableClassifier>& copies);
  [[nodiscard]] ClassifierSnapshot snapshot() const;
};

/// The same for numbers, under any regression loss that the learner has.
class TableRegressor : public detail::ValuePredictor {
 public:
  static constexpr const char* kName = "TableRegressor";
  using Handle::reset;
  using ValuePredictor::ValuePredictor;

  explicit TableRegressor(const Features& features = {}, const Loss& loss = losses::Squared(),
                          const TuningOptions& options = {});
  TableRegressor(const Features& features, const Loss& loss, const detail::LearnerHandle& learner);
  /// A row's loss is the mean of the levels' pinball losses.
  TableRegressor(const Features& features, const Quantiles& quantiles,
                 const TuningOptions& options = {});

  Trace learn(ArrowArrayStream& table, std::string_view y, const TableOptions& options = {});
  double learn_one(const Row& row, double y, double sample_weight = 1.0);
  void merge(const std::vector<TableRegressor>& copies);
  [[nodiscard]] RegressorSnapshot snapshot() const;
};

}  // namespace ftrl
