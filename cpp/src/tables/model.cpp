#include "tables/model.hpp"

#include <numeric>

#include "ftrl/normalized.hpp"

namespace ftrl::detail::tables {
namespace {

void require_table_learner(const Family& family) {
  require_combination(family.in_tables.make != nullptr, "a table model", family.name,
                      "NormalizedFTRL or FTRLProximal");
}

}  // namespace

std::unique_ptr<Settings> settings_for_tables(const Model* learner) {
  if (learner == nullptr) {
    return settings_for_tables(
        &Access::model(NormalizedFTRL(size_t{1} << 20U, {.fit_intercept = true})));
  }
  const Settings* settings = settings_of(*learner);
  if (settings == nullptr) refuse_type("expected a learner, but got a ", learner->kind.name);
  require_table_learner(settings->family);
  const AccessGuard::Reader pass(learner->guard);
  if (learner->rounds() != 0)
    refuse("learner must be untrained, since only its settings are taken, but it has ",
           learner->rounds(), " rounds");
  return settings->copy();
}

Loss regression_loss(const Loss& loss) {
  if (!has(kRegressionLosses, loss))
    refuse("the loss ", name_of(loss), " is not for regression; for classes, use TableClassifier");
  return loss;
}

const std::shared_ptr<const Classes>& TableModel::answers() const {
  // Never destroyed, since a thread may still be predicting when the process exits.
  static const auto& kProvisional = *new std::shared_ptr(
      std::make_shared<const Classes>(std::vector<Label>{std::int64_t{0}, std::int64_t{1}}));
  return task_.classes ? task_.classes : kProvisional;
}

FrozenModel::FrozenModel(Schema columns, const Task& task, std::uint64_t rounds,
                         FrozenWeights weights)
    : TableModel(task.classifies() ? kClassifierSnapshot : kRegressorSnapshot, std::move(columns),
                 {task.loss, task.classes}, rounds),
      weights_(std::move(weights)) {}

TrainableModel::TrainableModel(Schema columns, const Task& task, const Settings& learner)
    : TableModel(task.classifies() ? kTableClassifier : kTableRegressor, std::move(columns), task,
                 0),
      learner_settings(learner.copy()) {
  require_table_learner(learner.family);
  require_loss(task.loss, learner.family.in_tables.losses, learner.family.name, kRegressionLosses);
  set_classes(task.classes);
}

void TrainableModel::set_classes(std::shared_ptr<const Classes> classes) {
  Task task{task_.loss, std::move(classes), task_.classes_are_given};
  learner_ = learner_settings->family.in_tables.make(*learner_settings, task.outputs());
  task_ = std::move(task);
}

void TrainableModel::play(const SparseBatch& rows, const Sinks& out,
                          std::optional<size_t> first_row) {
  const Stop stop = learner_->learn(rows, out);
  rounds_ += stop.done;
  loss_ = std::accumulate(out.losses, out.losses + stop.done, loss_);
  if (stop.done == rows.count) return;
  throw std::overflow_error(text(first_row ? text("row ", *first_row + stop.done) : "the row",
                                 " makes the learner diverge; it stopped before it, after ",
                                 rounds_, " rounds. Use a smaller rate, or the default learner"));
}

void TrainableModel::add_classes(const std::vector<Label>& labels) {
  const AccessGuard::Writer pass(guard);
  if (task_.outputs() == 1) {
    refuse(
        "add_classes extends a model of three or more classes; give this one all of its own in "
        "classes");
  }
  const Classes& known = *task_.classes;
  std::vector<Label> all = known.labels();
  for (const Label& label : labels) {
    if (all.size() <= kMostClasses && known.find(cell_of(label)) == known.size() &&
        std::ranges::find(all, label) == all.end())
      all.push_back(label);
  }
  if (all.size() == known.size()) return;
  auto classes = std::make_shared<const Classes>(std::move(all));
  learner_->add_outputs(classes->size());
  task_.classes = std::move(classes);
}

void TrainableModel::reset() {
  set_classes(task_.classes_are_given ? task_.classes : nullptr);
  schema = Schema(schema.recipe());
  rounds_ = 0;
  loss_ = 0;
}

std::shared_ptr<Model> TrainableModel::snapshot() const {
  const AccessGuard::Reader pass(guard);
  return std::make_shared<FrozenModel>(schema, task_, rounds_, learner_->frozen());
}

}  // namespace ftrl::detail::tables
