// What is behind every table model, and behind their snapshots.
#pragma once

#include "engine/settings.hpp"
#include "tables/classes.hpp"
#include "tables/label_summary.hpp"
#include "tables/leaks.hpp"
#include "tables/profiles.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {
extern const ModelClass kTableClassifier, kTableRegressor, kClassifierSnapshot, kRegressorSnapshot;
}  // namespace ftrl::detail

namespace ftrl::detail::tables {

/// What turns margins into answers.
struct Task {
  Loss loss;  // a classifier's is losses::Logistic
  /// Null for a regressor, and until they are given or learned.
  std::shared_ptr<const Classes> classes{};
  bool classes_are_given = false;

  [[nodiscard]] bool classifies() const { return is<losses::Logistic>(loss); }
  [[nodiscard]] size_t outputs() const {
    return classes && classes->size() > 2 ? classes->size() : 1;
  }
};

/// Returns the loss, if it is one for regression.
Loss regression_loss(const Loss& loss);

/// All that predicting needs.
class TableModel : public Model {
 public:
  [[nodiscard]] virtual const Weights& weights() const = 0;
  /// What each output's margin starts from.
  [[nodiscard]] virtual std::span<const double> constants() const = 0;
  /// Writes `outputs()` of them for each row.
  void margins(const SparseBatch& rows, double* out) const;
  [[nodiscard]] size_t dim() const final { return weights().dim(); }
  [[nodiscard]] std::uint64_t rounds() const final { return rounds_; }
  [[nodiscard]] const Task& task() const { return task_; }
  /// The classes, or until there are any, 0 and 1.
  [[nodiscard]] const std::shared_ptr<const Classes>& answers() const;
  /// How many numbers a prediction has.
  [[nodiscard]] size_t width() const { return task_.classifies() ? answers()->size() : 1; }

  Schema schema;
  /// Only a self-tuning model has them.
  std::optional<Profiles> profiles;

 protected:
  TableModel(const ModelClass& of, Schema columns, Task task, std::uint64_t rounds)
      : Model(of), schema(std::move(columns)), task_(std::move(task)), rounds_(rounds) {}

  Task task_;
  std::uint64_t rounds_;
};

class FrozenModel final : public TableModel {
 public:
  FrozenModel(Schema columns, const Task& task, std::uint64_t rounds, FrozenWeights weights,
              std::vector<double> constants);
  static std::shared_ptr<Model> read(const ModelClass& of, ByteReader& in);
  void write(ByteWriter& out) const override;

  [[nodiscard]] const Weights& weights() const override { return weights_; }
  [[nodiscard]] std::span<const double> constants() const override { return constants_; }
  [[nodiscard]] bool is_frozen() const override { return true; }
  void reset() override {}

 private:
  FrozenWeights weights_;
  std::vector<double> constants_;
};

class TrainableModel final : public TableModel {
 public:
  TrainableModel(Schema columns, const Task& task, const Settings& learner);
  static std::shared_ptr<Model> read(const ModelClass& of, ByteReader& in);
  void write(ByteWriter& out) const override;

  [[nodiscard]] const Weights& weights() const override { return *learner_; }
  [[nodiscard]] std::span<const double> constants() const override { return labels_.constants(); }
  [[nodiscard]] double cumulative_loss() const { return loss_; }
  void reset() override;

  /// Starts the weights anew for these classes, which may be null.
  void set_classes(std::shared_ptr<const Classes> classes);
  void expect_entries(size_t count) { learner_->expect_entries(count); }
  void locate(std::span<std::int32_t> slots) { learner_->locate(slots); }
  /// A round for each row. The predictions are margins, and may not be null. `first_row` words a
  /// fault.
  void play(TableRows rows, const Sinks& out, std::optional<size_t> first_row);

  // These three take the guard.
  void add_classes(const std::vector<Label>& labels);
  /// For river, where a lone first label is learned against one that stands in for the second.
  void rename_class(size_t place, const Label& label);
  [[nodiscard]] std::shared_ptr<Model> snapshot() const;

  const std::unique_ptr<Settings> learner_settings;
  LeakWatch leaks;

 private:
  static std::shared_ptr<Model> read_old(const ModelClass& of, ByteReader& in);

  void start_profiles();

  std::shared_ptr<TableLearner> learner_;
  LabelSummary labels_{1, false};
  // Scratch for `play`.
  LabelSummary labels_before_{1, false};
  LabelSummary::Adjusted adjusted_;
  std::vector<double> slopes_;
  double loss_ = 0;
};

/// The settings of an untrained learner that serves table models.
std::unique_ptr<Settings> settings_for_tables(const Model& learner);

}  // namespace ftrl::detail::tables
