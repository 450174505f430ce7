// The public classes, which hand everything to a TableModel.
#include "learners/self_tuning/settings.hpp"
#include "tables/arrow.hpp"
#include "tables/learning.hpp"

namespace ftrl {
namespace {

using detail::Access;
using Reading = detail::AccessGuard::Reader;
namespace tables = detail::tables;
using tables::Answer;
using tables::TableModel;
using tables::TrainableModel;

/// A Row as cells that point into it.
class RowCells {
 public:
  explicit RowCells(const Row& row) {
    cells_.reserve(row.size());
    for (const auto& [name, value] : row) cells_.push_back({name, tables::cell_of(value, arena_)});
  }
  [[nodiscard]] std::span<const tables::NamedCell> get() const { return cells_; }

 private:
  tables::Arena arena_;
  std::vector<tables::NamedCell> cells_;
};

tables::Resize resizing(std::vector<double>& output) {
  return [&output](size_t size) {
    output.resize(size);
    return output.data();
  };
}

std::vector<double> answers_for(const TableModel& model, ArrowArrayStream& table, Answer answer) {
  std::vector<double> out;
  predict(model, tables::read_table(table, false), answer, resizing(out), {});
  return out;
}

Trace learn_stream(TrainableModel& model, ArrowArrayStream& table, std::string_view y,
                   const TableOptions& options) {
  Trace trace;
  learn(model, tables::read_table(table, false),
        {{std::string(y)},
         {options.sample_weight},
         options.threads,
         resizing(trace.losses),
         options.predictions ? resizing(trace.predictions) : nullptr,
         [&](size_t done, std::optional<size_t> /*total*/) {
           if (options.progress) options.progress(done);
         }});
  return trace;
}

detail::ModelPointer new_model(const Features& features, const Loss& loss,
                               const std::vector<Label>& classes, const detail::Settings& learner) {
  const auto given = classes.empty() ? nullptr : std::make_shared<tables::Classes>(classes);
  return {std::make_shared<TrainableModel>(tables::Schema(features),
                                           tables::Task{loss, given, given != nullptr}, learner)};
}

void merge_into(TrainableModel& model, const auto& handles) {
  std::vector<const TrainableModel*> copies;
  copies.reserve(handles.size());
  for (const auto& handle : handles) copies.push_back(&Access::model<TrainableModel>(handle));
  model.merge(copies);
}

}  // namespace

HashedRows Features::transform(ArrowArrayStream& table, std::size_t dim) const {
  return tables::transform(*this, tables::read_table(table, false), dim, {});
}

namespace detail {

Features TablePredictor::features() const {
  const Reading pass(model().guard);
  return model<TableModel>().schema.recipe();
}

std::map<std::string, Role> TablePredictor::columns() const {
  const Reading pass(model().guard);
  return model<TableModel>().schema.learned();
}

std::vector<std::pair<std::string, double>> TablePredictor::explain(const Row& row) const {
  const Reading pass(model().guard);
  return tables::explain(model<TableModel>(), RowCells(row).get());
}

std::vector<std::pair<std::vector<std::string>, double>> TablePredictor::importances(
    ArrowArrayStream& table) const {
  const Reading pass(model().guard);
  return tables::importances(model<TableModel>(), tables::read_table(table, false), {});
}

std::vector<Label> ClassPredictor::classes() const {
  const Reading pass(model().guard);
  const auto& known = model<TableModel>().task().classes;
  return known ? known->labels() : std::vector<Label>();
}

std::vector<Label> ClassPredictor::predict(ArrowArrayStream& table) const {
  const Reading pass(model().guard);
  std::vector<Label> labels;
  for (const double place : answers_for(model<TableModel>(), table, Answer::kClass))
    labels.push_back(model<TableModel>().answers()->labels()[static_cast<size_t>(place)]);
  return labels;
}

Label ClassPredictor::predict_one(const Row& row) const {
  const Reading pass(model().guard);
  const double place =
      tables::predict_one(model<TableModel>(), RowCells(row).get(), Answer::kClass)[0];
  return model<TableModel>().answers()->labels()[static_cast<size_t>(place)];
}

std::vector<double> ClassPredictor::predict_proba(ArrowArrayStream& table) const {
  const Reading pass(model().guard);
  return answers_for(model<TableModel>(), table, Answer::kPrediction);
}

std::vector<double> ClassPredictor::predict_proba_one(const Row& row) const {
  const Reading pass(model().guard);
  const auto answer =
      tables::predict_one(model<TableModel>(), RowCells(row).get(), Answer::kPrediction);
  return {answer.begin(), answer.end()};
}

std::vector<double> ValuePredictor::quantiles() const {
  const Reading pass(model().guard);
  return model<TableModel>().task().levels;
}

std::vector<double> ValuePredictor::predict_quantiles_one(const Row& row) const {
  const Reading pass(model().guard);
  const auto answer =
      tables::predict_one(model<TableModel>(), RowCells(row).get(), Answer::kPrediction);
  return {answer.begin(), answer.end()};
}

std::vector<double> ValuePredictor::predict(ArrowArrayStream& table) const {
  const Reading pass(model().guard);
  return answers_for(model<TableModel>(), table, Answer::kPrediction);
}

double ValuePredictor::predict_one(const Row& row) const {
  const Reading pass(model().guard);
  return tables::predict_one(model<TableModel>(), RowCells(row).get(),
                             Answer::kPrediction)[model<TableModel>().task().quantiles().middle];
}

}  // namespace detail

TableClassifier::TableClassifier(const Features& features, const std::vector<Label>& classes,
                                 const TuningOptions& options)
    : ClassPredictor(
          new_model(features, losses::Logistic(), classes, *detail::tuning_settings(options))) {}

TableClassifier::TableClassifier(const Features& features, const std::vector<Label>& classes,
                                 const detail::LearnerHandle& learner)
    : ClassPredictor(new_model(features, losses::Logistic(), classes,
                               *tables::settings_for_tables(Access::model(learner)))) {}

Trace TableClassifier::learn(ArrowArrayStream& table, std::string_view y,
                             const TableOptions& options) {
  return learn_stream(model<TrainableModel>(), table, y, options);
}

std::vector<double> TableClassifier::learn_one(const Row& row, const Label& y,
                                               double sample_weight) {
  const auto answer = tables::learn_one(model<TrainableModel>(), RowCells(row).get(),
                                        tables::cell_of(y), sample_weight);
  return {answer.begin(), answer.end()};
}

void TableClassifier::add_classes(const std::vector<Label>& labels) {
  model<TrainableModel>().add_classes(labels);
}

void TableClassifier::merge(const std::vector<TableClassifier>& copies) {
  merge_into(model<TrainableModel>(), copies);
}

ClassifierSnapshot TableClassifier::snapshot() const {
  return ClassifierSnapshot(detail::ModelPointer{model<TrainableModel>().snapshot()});
}

TableRegressor::TableRegressor(const Features& features, const Loss& loss,
                               const TuningOptions& options)
    : ValuePredictor(new_model(features, tables::regression_loss(loss), {},
                               *detail::tuning_settings(options))) {}

TableRegressor::TableRegressor(const Features& features, const Loss& loss,
                               const detail::LearnerHandle& learner)
    : ValuePredictor(new_model(features, tables::regression_loss(loss), {},
                               *tables::settings_for_tables(Access::model(learner)))) {}

TableRegressor::TableRegressor(const Features& features, const Quantiles& quantiles,
                               const TuningOptions& options)
    : ValuePredictor(detail::ModelPointer{std::make_shared<TrainableModel>(
          tables::Schema(features), tables::quantile_task(quantiles.levels),
          *detail::tuning_settings(options))}) {}

Trace TableRegressor::learn(ArrowArrayStream& table, std::string_view y,
                            const TableOptions& options) {
  return learn_stream(model<TrainableModel>(), table, y, options);
}

double TableRegressor::learn_one(const Row& row, double y, double sample_weight) {
  return tables::learn_one(model<TrainableModel>(), RowCells(row).get(), tables::Cell::of_real(y),
                           sample_weight)[model<TableModel>().task().quantiles().middle];
}

void TableRegressor::merge(const std::vector<TableRegressor>& copies) {
  merge_into(model<TrainableModel>(), copies);
}

RegressorSnapshot TableRegressor::snapshot() const {
  return RegressorSnapshot(detail::ModelPointer{model<TrainableModel>().snapshot()});
}

}  // namespace ftrl
