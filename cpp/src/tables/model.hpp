// What is behind every table model, and behind their snapshots.
#pragma once

#include "engine/settings.hpp"
#include "learners/self_tuning/learner.hpp"
#include "tables/classes.hpp"
#include "tables/label_summary.hpp"
#include "tables/leaks.hpp"
#include "tables/lineage.hpp"
#include "tables/profiles.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {
extern const ModelClass kTableClassifier, kTableRegressor, kClassifierSnapshot, kRegressorSnapshot;
}  // namespace ftrl::detail

namespace ftrl::detail::tables {

constexpr size_t kMostLevels = 128;

/// What turns margins into answers.
struct Task {
  Loss loss;  // a classifier's is losses::Logistic
  /// Null for a regressor, and until they are given or learned.
  std::shared_ptr<const Classes> classes{};
  bool classes_are_given = false;
  /// Of a regressor that predicts quantiles. Its loss is then the pinball loss at the first.
  std::vector<double> levels{};

  [[nodiscard]] bool classifies() const { return is<losses::Logistic>(loss); }
  [[nodiscard]] size_t outputs() const {
    return classes && classes->size() > 2 ? classes->size() : std::max<size_t>(levels.size(), 1);
  }
  [[nodiscard]] Levels quantiles() const;
  /// Of margins. That of quantiles is the mean over the levels.
  void write_losses(const Labels& labels, const double* margins, size_t rows, double* losses) const;
};

/// Checks the levels.
Task quantile_task(std::vector<double> levels);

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
  [[nodiscard]] size_t width() const {
    return task_.classifies() ? answers()->size() : task_.outputs();
  }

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

  // The rest take the guard, and that of each model that they are given.
  void add_classes(const std::vector<Label>& labels);
  /// For river, where a lone first label is learned against one that stands in for the second.
  void rename_class(size_t place, const Label& label);
  [[nodiscard]] std::shared_ptr<Model> snapshot() const;

  // These are in merging.cpp, and refuse a model that does not tune itself.
  void merge(std::span<const TrainableModel* const> copies);
  /// A model in the form that travels between processes: the records are in the parcel, and the
  /// rest is in the model.
  using Packed = std::pair<const TrainableModel*, Parcel>;
  /// As Parcel::of.
  [[nodiscard]] Parcel pack(const Parcel* start, Buffer& memory) const;
  /// A copy, but with the records of the parcel.
  [[nodiscard]] std::shared_ptr<TrainableModel> with_records(const Parcel& parcel) const;
  /// As `merge`, for copies that are taken on trust.
  void merge_packed(std::span<const Packed> copies);

  const std::unique_ptr<Settings> learner_settings;
  LeakWatch leaks;

 private:
  static std::shared_ptr<Model> read_old(const ModelClass& of, ByteReader& in);

  void start_profiles();
  [[nodiscard]] SelfTuningLearner& tuning_learner() const;
  void fold(std::vector<Packed> copies);
  /// All but the learner's.
  void take_summaries(const TrainableModel& other);
  void require_copy(const TrainableModel& copy, size_t place) const;

  std::shared_ptr<TableLearner> learner_;
  LabelSummary labels_{1, false};
  Lineage lineage_;
  /// The rounds when it was last copied or saved. It shows what the marks are too far apart to.
  mutable std::atomic<std::uint64_t> copied_at_ = 0;
  double loss_ = 0;
  // Scratch for `play`.
  LabelSummary labels_before_{1, false};
  LabelSummary::Adjusted adjusted_;
};

/// The settings of an untrained learner that serves table models.
std::unique_ptr<Settings> settings_for_tables(const Model& learner);

}  // namespace ftrl::detail::tables
