// A table model as bytes. The layout is in docs/checkpoints.md.
#include "learners/self_tuning/settings.hpp"
#include "tables/model.hpp"
#include "weights/linear.hpp"

namespace ftrl::detail::tables {
namespace {

enum ClassOrigin : std::uint8_t { kNoClasses, kLearnedClasses, kGivenClasses };

/// The options of the model itself.
struct TaskOptions {
  Loss loss;
  std::optional<Coordinates> quantiles{};

  std::vector<Field> fields() {
    if (is<losses::Logistic>(loss)) return {};
    return {{"loss", &loss}, {"quantiles", &quantiles}};
  }
};

void write_task(ByteWriter& out, const Task& task) {
  TaskOptions options{task.loss};
  if (!task.levels.empty()) options.quantiles = task.levels;
  write_options(out, options.fields());
  if (!task.classifies()) return;
  const ClassOrigin origin = task.classes_are_given ? kGivenClasses : kLearnedClasses;
  out.field(std::uint8_t{task.classes ? origin : kNoClasses});
  if (task.classes) task.classes->write(out);
}

Task read_task(ByteReader& in, bool classifies) {
  TaskOptions task{classifies ? Loss(losses::Logistic()) : losses::Squared()};
  read_options(in, task.fields(), classifies ? "" : "loss");
  if (task.quantiles)
    return quantile_task({task.quantiles->values().begin(), task.quantiles->values().end()});
  if (!classifies) return {regression_loss(task.loss)};
  const auto origin = in.get<std::uint8_t>();
  if (origin > kGivenClasses) refuse("the classes are malformed");
  return {task.loss, origin == kNoClasses ? nullptr : Classes::read(in), origin == kGivenClasses};
}

std::unique_ptr<Settings> read_learner_settings(ByteReader& in) {
  if (in.version >= 3 && in.skip(kSelfTuning.tag)) return read_settings(kSelfTuning, in);
  const ModelClass& kind = read_class(in);
  if (std::ranges::count(families(), &kind) == 0) refuse("a ", kind.name, " is no learner");
  return read_settings(kind, in);
}

}  // namespace

void FrozenModel::write(ByteWriter& out) const {
  schema.write(out);
  write_task(out, task_);
  out.field(rounds_);
  weights_.write(out);
  out.doubles(constants_);
  out.field(profiles.has_value());
  if (!profiles) return;
  out.field(static_cast<std::uint32_t>(profiles->slots()));
  out.field(static_cast<std::uint32_t>(profiles->tile_count()));
  profiles->write(out, schema);
}

std::shared_ptr<Model> FrozenModel::read(const ModelClass& of, ByteReader& in) {
  Schema columns = Schema::read(in);
  const Task task = read_task(in, &of == &kClassifierSnapshot);
  const auto rounds = in.get<std::uint64_t>();
  FrozenWeights weights = FrozenWeights::read(in, task.outputs());
  std::vector<double> constants(task.outputs());
  if (in.version >= 3) in.doubles(constants);
  require_finite("the state", std::span(constants));
  auto model = std::make_shared<FrozenModel>(std::move(columns), task, rounds, std::move(weights),
                                             std::move(constants));
  if (in.version < 3 || !in.get<bool>()) return model;
  const size_t slots = in.get<std::uint32_t>();
  const size_t tiles = in.get<std::uint32_t>();
  require_tuning_sizes(slots, tiles);
  if (model->dim() != all_slots(slots)) refuse("the weights do not fit the slots");
  model->profiles.emplace(slots, tiles, false).read(in, model->schema);
  return model;
}

void TrainableModel::write(ByteWriter& out) const {
  copied_at_ = rounds_;
  out.field(learner_settings->family.tag);
  write_settings(out, *learner_settings);
  schema.write(out);
  write_task(out, task_);
  out.field(rounds_);
  out.field(loss_);
  labels_.write(out);
  leaks.write(out, schema);
  if (profiles) {
    profiles->write(out, schema);
    lineage_.write(out);
  }
  learner_->write(out);
}

std::shared_ptr<Model> TrainableModel::read(const ModelClass& of, ByteReader& in) {
  if (in.version < 3) return read_old(of, in);
  const std::unique_ptr<Settings> learner = read_learner_settings(in);
  Schema columns = Schema::read(in);
  auto model = std::make_shared<TrainableModel>(std::move(columns),
                                                read_task(in, &of == &kTableClassifier), *learner);
  in.field(model->rounds_);
  in.field(model->loss_);
  if (model->rounds_ >> 62U != 0 || std::isnan(model->loss_)) refuse("a total is out of range");
  model->labels_.read(in);
  model->leaks = LeakWatch::read(in, model->schema);
  if (model->profiles) {
    model->profiles->read(in, model->schema);
    model->lineage_.read(in, model->rounds_);
  }
  model->learner_->read(in);
  return model;
}

/// Version 2 begins with a whole Learner, in a version of its own. Under softmax only its totals
/// count, and the weights come last.
std::shared_ptr<Model> TrainableModel::read_old(const ModelClass& of, ByteReader& in) {
  in.version = in.get<std::uint8_t>();
  if (in.version < 1 || in.version > 2) refuse("the learner's version is out of range");
  const std::unique_ptr<Settings> learner = read_learner_settings(in);
  const auto engine = std::make_shared<Engine>(*learner);
  engine->read_series(in);
  Schema columns = Schema::read(in);
  auto model = std::make_shared<TrainableModel>(std::move(columns),
                                                read_task(in, &of == &kTableClassifier), *learner);
  model->rounds_ = engine->rounds();
  if (model->rounds_ > 0) model->leaks = LeakWatch::closed();
  model->loss_ = engine->core.totals.loss;
  model->labels_ = {model->task_.outputs(), true};
  if (model->task_.outputs() == 1) {
    dynamic_cast<LinearLearner&>(*model->learner_).take_engine(engine);
  } else {
    model->learner_->read(in);
  }
  return model;
}

}  // namespace ftrl::detail::tables

namespace ftrl::detail {

const ModelClass kTableClassifier{TableClassifier::kName, 128, tables::TrainableModel::read};
const ModelClass kTableRegressor{TableRegressor::kName, 129, tables::TrainableModel::read};
const ModelClass kClassifierSnapshot{ClassifierSnapshot::kName, 130, tables::FrozenModel::read};
const ModelClass kRegressorSnapshot{RegressorSnapshot::kName, 131, tables::FrozenModel::read};

}  // namespace ftrl::detail
