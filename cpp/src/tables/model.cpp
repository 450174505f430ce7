#include "tables/model.hpp"

#include <algorithm>

#include "learners/self_tuning/settings.hpp"

namespace ftrl::detail::tables {
namespace {

void require_table_learner(const Family& family) {
  require_combination(family.in_tables.make != nullptr, "a table model", family.name,
                      "NormalizedFTRL or FTRLProximal");
}

}  // namespace

std::unique_ptr<Settings> settings_for_tables(const Model& learner) {
  const Settings* settings = settings_of(learner);
  if (settings == nullptr) refuse_type("expected a learner, but got a ", learner.kind.name);
  require_table_learner(settings->family);
  const AccessGuard::Reader pass(learner.guard);
  if (learner.rounds() != 0)
    refuse("learner must be untrained, since only its settings are taken, but it has ",
           learner.rounds(), " rounds");
  return settings->copy();
}

Loss regression_loss(const Loss& loss) {
  if (!has(kRegressionLosses, loss))
    refuse("the loss ", name_of(loss), " is not for regression; for classes, use TableClassifier");
  return loss;
}

Task quantile_task(std::vector<double> levels) {
  if (levels.empty() || levels.size() > kMostLevels)
    refuse("quantiles must have from 1 to ", kMostLevels, " levels, but has ", levels.size());
  for (size_t k = 0; k < levels.size(); ++k) {
    if (!(levels[k] > 0 && levels[k] < 1))
      refuse("quantiles must be between 0 and 1, exclusive, but has ", levels[k]);
    if (k > 0 && levels[k] <= levels[k - 1])
      refuse("quantiles must ascend, but ", levels[k], " comes after ", levels[k - 1]);
  }
  return {losses::Pinball(levels[0]), nullptr, false, std::move(levels)};
}

Levels Task::quantiles() const {
  const auto distance = [](double level) { return std::abs(level - 0.5); };
  return {levels.data(), levels.size(),
          static_cast<size_t>(std::ranges::min_element(levels, {}, distance) - levels.begin())};
}

void Task::write_losses(const Labels& labels, const double* margins, size_t rows,
                        double* losses) const {
  thread_local std::vector<double> work;
  work.resize(3 * rows + outputs());
  double* const slopes = work.data();
  if (classifies())
    return serving_kernels().class_losses(labels, margins, rows, outputs(), slopes, losses);
  if (levels.size() < 2) return common_kernels().evaluate(labels, margins, rows, losses, slopes);
  double* const column = slopes + rows;
  double* const own = column + rows;
  std::fill_n(losses, rows, 0);
  Labels at_level = labels;
  const double share = 1 / static_cast<double>(levels.size());
  for (size_t c = 0; c < levels.size(); ++c) {
    for (size_t r = 0; r < rows; ++r) column[r] = margins[r * levels.size() + c];
    at_level.parameter = levels[c];
    common_kernels().evaluate(at_level, column, rows, own, slopes);
    for (size_t r = 0; r < rows; ++r) losses[r] += share * own[r];
  }
}

const std::shared_ptr<const Classes>& TableModel::answers() const {
  // Never destroyed, since a thread may still be predicting when the process exits.
  static const auto& kProvisional = *new std::shared_ptr<const Classes>(
      std::make_shared<Classes>(std::vector<Label>{std::int64_t{0}, std::int64_t{1}}));
  return task_.classes ? task_.classes : kProvisional;
}

void TableModel::margins(const SparseBatch& rows, double* out) const {
  task_.classifies() ? weights().margins(rows, out) : weights().margins_apart(rows, out);
  const std::span<const double> added = constants();
  const Levels levels = task_.quantiles();
  for (size_t r = 0; r < rows.count; ++r) {
    for (const double constant : added) *out++ += constant;
    uncross(levels, out - added.size());
  }
}

FrozenModel::FrozenModel(Schema columns, const Task& task, std::uint64_t rounds,
                         FrozenWeights weights, std::vector<double> constants)
    : TableModel(task.classifies() ? kClassifierSnapshot : kRegressorSnapshot, std::move(columns),
                 {task.loss, task.classes, false, task.levels}, rounds),
      weights_(std::move(weights)),
      constants_(std::move(constants)) {}

TrainableModel::TrainableModel(Schema columns, const Task& task, const Settings& learner)
    : TableModel(task.classifies() ? kTableClassifier : kTableRegressor, std::move(columns), task,
                 0),
      learner_settings(learner.copy()) {
  require_table_learner(learner.family);
  require_combination(task.levels.empty() || &learner.family == &kSelfTuning, "quantiles",
                      learner.family.name,
                      "no learner, or a model with a Pinball loss for each level,");
  require_loss(task.loss, learner.family.in_tables.losses, learner.family.name, kRegressionLosses);
  set_classes(task.classes);
  start_profiles();
}

void TrainableModel::start_profiles() {
  if (&learner_settings->family == &kSelfTuning)
    profiles.emplace(learner_settings->dim, own<TuningSettings>(*learner_settings).tiles, true);
}

void TrainableModel::set_classes(std::shared_ptr<const Classes> classes) {
  Task task{task_.loss, std::move(classes), task_.classes_are_given, task_.levels};
  learner_ = learner_settings->family.in_tables.make(*learner_settings, task.outputs());
  const auto has_start = learner_settings->family.in_tables.has_start;
  labels_ = {task.outputs(), has_start != nullptr && has_start(*learner_settings)};
  task_ = std::move(task);
}

void TrainableModel::play(TableRows rows, const Sinks& out, std::optional<size_t> first_row) {
  const Labels given = rows.labels;
  labels_before_ = labels_;
  rows.labels = labels_.take(given, rows.count, adjusted_);
  rows.step_weights = adjusted_.step_weights.data();
  rows.held = adjusted_.held.data();
  rows.levels = task_.quantiles();
  const Stop stop = learner_->learn(rows, out);
  // The losses to report are those of the labels and the weights as they were given.
  if (task_.classifies()) {
    for (size_t r = 0; r < stop.done; ++r) out.losses[r] *= adjusted_.weight_units[r];
  } else {
    task_.write_losses(given, out.predictions, stop.done, out.losses);
  }
  double loss = loss_;
  for (size_t r = 0; r < stop.done; ++r) lineage_.reach(rounds_ + r + 1, loss += out.losses[r]);
  rounds_ += stop.done;
  loss_ = loss;
  if (stop.done == rows.count) return;
  labels_ = labels_before_;
  labels_.take(given, stop.done, adjusted_);
  throw std::overflow_error(text(first_row ? text("row ", *first_row + stop.done) : "the row",
                                 " makes the learner diverge; it stopped before it, after ",
                                 rounds_, " rounds. Use a smaller rate, or the default learner"));
}

void TrainableModel::add_classes(const std::vector<Label>& labels) {
  const AccessGuard::Writer pass(guard);
  if (!task_.classes)
    refuse("add_classes extends a model that has classes; give this one its first ones in classes");
  const std::vector<Label> added = task_.classes->new_among(labels);
  if (added.empty()) return;
  const size_t outputs = task_.classes->size() + added.size();
  // A snapshot, or a caller's cache, may hold the classes as they were.
  const auto classes = task_.classes.use_count() == 1
                           ? std::const_pointer_cast<Classes>(task_.classes)
                           : std::make_shared<Classes>(task_.classes->labels());
  if (auto successor = learner_->add_outputs(outputs)) learner_ = std::move(successor);
  labels_.add_outputs(outputs);
  classes->append(added);
  task_.classes = classes;
}

void TrainableModel::rename_class(size_t place, const Label& label) {
  const AccessGuard::Writer pass(guard);
  std::vector<Label> labels = answers()->labels();
  labels.at(place) = label;
  task_.classes = std::make_shared<Classes>(labels);
}

void TrainableModel::reset() {
  set_classes(task_.classes_are_given ? task_.classes : nullptr);
  schema = Schema(schema.recipe());
  leaks = {};
  lineage_ = {};
  copied_at_ = 0;
  start_profiles();
  rounds_ = 0;
  loss_ = 0;
}

std::shared_ptr<Model> TrainableModel::snapshot() const {
  const AccessGuard::Reader pass(guard);
  auto frozen = std::make_shared<FrozenModel>(schema.frozen(), task_, rounds_, learner_->frozen(),
                                              labels_.constants());
  if (profiles) frozen->profiles = profiles->frozen();
  return frozen;
}

}  // namespace ftrl::detail::tables
