#include "tables/model.hpp"

#include "ftrl/normalized.hpp"
#include "weights/frozen.hpp"
#include "weights/linear.hpp"

namespace ftrl::detail::tables {
namespace {

Learner fresh_learner(const Learner* given) {
  if (given == nullptr) return NormalizedFTRL(size_t{1} << 20U, {.fit_intercept = true});
  const Engine& engine = Access::engine(*given);
  table_kernels(engine, "a table model");
  if (given->rounds() != 0)
    refuse("learner must be untrained, since only its settings are taken, but it has ",
           given->rounds(), " rounds");
  return Access::make(*engine.settings);
}

}  // namespace

Loss regression_loss(const Loss& loss) {
  if (!has(kRegressionLosses, loss))
    refuse("the loss ", name_of(loss), " is not for regression; for classes, use TableClassifier");
  return loss;
}

TableModel::TableModel(std::shared_ptr<const Recipe> recipe, const Loss& chosen,
                       std::shared_ptr<const Classes> classes, const Learner* learner)
    : TableModel(Schema(std::move(recipe)), chosen, fresh_learner(learner)) {
  classes_are_given = classes != nullptr;
  set_classes(std::move(classes));
}

TableModel::TableModel(Schema columns, const Loss& chosen, Learner learner)
    : schema(std::move(columns)), loss(chosen), learner_(std::move(learner)) {
  set_classes(nullptr);
  engine().require_loss(loss, kRegressionLosses);
  require_combination(engine().algorithm->certifier() == nullptr, "track_regret", "a table model",
                      "the learner itself on the rows of Features.transform");
}

TableModel::TableModel(Schema columns, const Loss& chosen, std::shared_ptr<const Classes> classes,
                       std::uint64_t rounds, std::unique_ptr<Weights> weights)
    : schema(std::move(columns)),
      loss(chosen),
      classes_(std::move(classes)),
      weights_(std::move(weights)),
      frozen_rounds_(rounds) {}

const std::shared_ptr<const Classes>& TableModel::answers() const {
  // Never destroyed, since a thread may still be predicting when the process exits.
  static const auto& kProvisional = *new std::shared_ptr(
      std::make_shared<const Classes>(std::vector<Label>{std::int64_t{0}, std::int64_t{1}}));
  return classes_ ? classes_ : kProvisional;
}

void TableModel::set_classes(std::shared_ptr<const Classes> classes) {
  if (classes && classes->size() > 2) {
    auto weights = std::make_unique<SoftmaxWeights>(engine(), classes->size());
    softmax_ = weights.get();
    weights_ = std::move(weights);
  } else {
    weights_ = std::make_unique<LinearWeights>(engine());
    softmax_ = nullptr;
  }
  classes_ = std::move(classes);
}

void TableModel::add_classes(const std::vector<Label>& labels) {
  const AccessGuard::Writer pass(guard);
  if (softmax_ == nullptr) {
    refuse(
        "add_classes extends a model of three or more classes; give this one all of its own in "
        "classes");
  }
  std::vector<Label> all = classes_->labels();
  for (const Label& label : labels) {
    if (all.size() <= kMostClasses && classes_->find(cell_of(label)) == classes_->size() &&
        std::ranges::find(all, label) == all.end())
      all.push_back(label);
  }
  if (all.size() == classes_->size()) return;
  auto classes = std::make_shared<const Classes>(std::move(all));
  auto weights = std::make_unique<SoftmaxWeights>(engine(), classes->size(), *softmax_);
  softmax_ = weights.get();
  weights_ = std::move(weights);
  classes_ = std::move(classes);
}

void TableModel::reset() {
  const AccessGuard::Writer pass(guard);
  schema = Schema(schema.recipe());
  engine().reset();
  set_classes(classes_are_given ? classes_ : nullptr);
}

std::shared_ptr<TableModel> TableModel::snapshot() const {
  const AccessGuard::Reader pass(guard);
  return std::make_shared<TableModel>(schema, loss, classes_, rounds(),
                                      std::make_unique<FrozenWeights>(weights_->frozen()));
}

}  // namespace ftrl::detail::tables
