// The calls on table models and their snapshots.
#include <pybind11/stl.h>

#include "arrays.hpp"
#include "calls.hpp"
#include "fields.hpp"
#include "learners/self_tuning/settings.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "table_input.hpp"
#include "tables/learning.hpp"

namespace ftrl::python {
namespace {

using Reading = detail::AccessGuard::Reader;
using tables::TableModel;
using tables::TrainableModel;

Features as_features(const py::dict& arguments) {
  FeatureOptions options;
  read_fields(tables::fields_of(options), arguments);
  return Features(options);
}

py::object from_features(const Features& features) {
  FeatureOptions options = features.options();
  return to_dict(tables::fields_of(options));
}

std::vector<Label> as_labels(const py::list& values, const char* name) {
  CellReader reader;
  std::vector<Label> labels;
  for (const py::handle value : values)
    labels.push_back(label_of(reader.cell(value.ptr()), name, std::nullopt));
  return labels;
}

tables::Resize growing(GrowingArray& array) {
  return [&array](std::size_t size) { return array.resize(size); };
}

std::unique_ptr<detail::Settings> as_learner(py::handle learner, const py::dict& tuning) {
  TuningOptions options;
  const TuningOptions usual = options;
  std::uint64_t tiles = 0;
  read_field({"tiles", &tiles}, tuning["tiles"]);
  options.tiles = tiles;
  if (!tuning["horizon"].is_none()) options.horizon = as_count(tuning["horizon"], "horizon");
  options.slots = as_count(tuning["slots"], "slots");
  if (learner.is_none()) return detail::tuning_settings(options);
  if (options.tiles != usual.tiles || options.horizon || options.slots != usual.slots) {
    detail::refuse(
        "tiles, horizon and slots are settings of the self-tuning model, and do not go with a "
        "linear learner or its own settings, such as dim; leave out the ones or the others");
  }
  return tables::settings_for_tables(model_of(learner));
}

/// The arguments that say how the model learns.
py::dict learning_arguments(py::handle self) {
  using namespace py::literals;
  const detail::Settings& settings = *model_of<TrainableModel>(self).learner_settings;
  if (&settings.family != &detail::kSelfTuning)
    return py::dict("learner"_a = to_object(new_learner(settings)));
  const auto& [tiles, horizon] = detail::own<detail::TuningSettings>(settings);
  return py::dict("learner"_a = py::none(), "tiles"_a = tiles,
                  "horizon"_a = horizon == 0 ? std::nullopt : std::optional(horizon),
                  "slots"_a = settings.dim);
}

/// From one of "quantiles", "loss" and "classes".
tables::Task as_task(const py::dict& task, const detail::Settings& learner) {
  if (task.contains("quantiles")) {
    const Numbers levels = as_vector(task["quantiles"], "quantiles");
    if (levels.shape.empty())
      throw py::type_error("quantiles must be a list of levels, such as [0.9]");
    return tables::quantile_task({levels.doubles().begin(), levels.doubles().end()});
  }
  if (task.contains("loss")) {
    const detail::LossSet advised = detail::kRegressionLosses & learner.family.in_tables.losses;
    return {tables::regression_loss(as_loss(task["loss"], advised))};
  }
  if (task["classes"].is_none()) return {losses::Logistic()};
  return {losses::Logistic(),
          std::make_shared<tables::Classes>(as_labels(task["classes"], "classes")), true};
}

void initialise_table(py::handle self, const py::dict& features, const py::dict& task,
                      py::handle learner, const py::dict& tuning) {
  const auto settings = as_learner(learner, tuning);
  const tables::Schema schema(as_features(features));
  adopt(self, std::make_shared<TrainableModel>(schema, as_task(task, *settings), *settings));
}

/// A lone number for each row makes a vector, unless it is a quantile.
py::object as_answers(GrowingArray& answers, std::size_t width, const TableModel& model) {
  return width == 1 && model.task().levels.empty() ? answers.release() : answers.release(width);
}

py::object levels_in(const TableModel& model) {
  const std::vector<double>& levels = model.task().levels;
  return levels.empty() ? py::none() : py::object(py::tuple(py::cast(levels)));
}

/// A pinball loss predicts a quantile too.
py::object traced_levels(const TableModel& model) {
  const auto* pinball = std::get_if<losses::Pinball>(&model.task().loss);
  if (pinball == nullptr || !model.task().levels.empty()) return levels_in(model);
  return py::make_tuple(pinball->quantile());
}

py::object labels_in(const TableModel& model) {
  const auto& classes = model.task().classes;
  return classes ? py::object(py::tuple(py::cast(classes->labels()))) : py::none();
}

/// From None, or (edges, lag).
std::optional<tables::Groups> as_groups(py::handle given) {
  if (given.is_none()) return std::nullopt;
  const auto [edges, lag] = given.cast<std::pair<std::vector<std::size_t>, py::object>>();
  std::uint64_t count = 0;
  read_field({"lag", &count}, lag);
  return tables::Groups{edges, count};
}

py::object learn_table(py::handle self, const py::tuple& table, const py::tuple& y,
                       const py::tuple& sample_weight, py::handle threads, py::handle keeps,
                       py::handle report, py::handle groups) {
  const bool keeps_predictions = as_flag(keeps, "predictions");
  auto& model = model_of<TrainableModel>(self);
  TableInput input;
  GrowingArray losses;
  GrowingArray predictions;
  const tables::LearnArguments arguments{input.target(y),
                                         input.target(sample_weight),
                                         as_count(threads, "threads"),
                                         growing(losses),
                                         keeps_predictions ? growing(predictions) : nullptr,
                                         Progress(report),
                                         as_groups(groups)};
  const std::size_t width =
      without_gil([&, rows = input.table(table)] { return learn(model, rows, arguments); });
  Progress(report).finish(losses.size());
  const Reading pass(model.guard);
  return new_trace({losses.release(),
                    keeps_predictions ? as_answers(predictions, width, model) : py::none(), Py_None,
                    Py_None, Py_None, Py_None, Py_None, Py_None, labels_in(model),
                    traced_levels(model)});
}

void check_table(py::handle self, const py::tuple& table, const py::tuple& y,
                 const py::tuple& sample_weight, const std::optional<py::list>& labels,
                 py::handle groups) {
  const auto classes =
      labels ? std::make_shared<tables::Classes>(as_labels(*labels, "y")) : nullptr;
  TableInput input;
  const tables::LearnArguments arguments{
      input.target(y), input.target(sample_weight), 1, {}, {}, {}, as_groups(groups)};
  without_gil([&, &model = model_of<TrainableModel>(self), rows = input.table(table)] {
    check_ahead(model, rows, arguments, classes);
  });
}

/// Returns the answers, and the classes that they stand for.
py::tuple predict_table(py::handle self, const py::tuple& table, std::string_view wanted) {
  const auto& model = model_of<TableModel>(self);
  const tables::Answer answer = wanted == "class"    ? tables::Answer::kClass
                                : wanted == "margin" ? tables::Answer::kMargin
                                                     : tables::Answer::kPrediction;
  TableInput input;
  GrowingArray out;
  const tables::Table rows = input.table(table);
  const Reading pass(model.guard);
  const std::size_t width =
      without_gil([&] { return predict(model, rows, answer, growing(out), Progress()); });
  return py::make_tuple(as_answers(out, width, model), model.answers()->labels());
}

/// A function of a model that only reads it.
template <auto Query>
py::object query(py::handle self) {
  const auto& model = model_of<TableModel>(self);
  const Reading pass(model.guard);
  return Query(model);
}

py::object features_in(const TableModel& model) { return from_features(model.schema.recipe()); }
py::object loss_in(const TableModel& model) { return spec_of(model.task().loss); }

py::object classes_in(const TableModel& model) {
  return py::make_tuple(labels_in(model), model.task().classes_are_given);
}

py::object columns_in(const TableModel& model) {
  py::dict roles;
  for (const auto& [name, role] : model.schema.learned()) {
    std::optional<Role> field = role;
    roles[py::str(name)] = to_python({"role", &field});
  }
  return roles;
}

/// Whether that column has learned a 0 or a False, as a value and not as a gap.
bool has_learned_zero(py::handle self, std::string_view name) {
  const auto& model = model_of<TableModel>(self);
  const Reading pass(model.guard);
  const tables::ColumnId id = model.schema.find(name);
  if (id == tables::kNoColumn) return false;
  if (model.profiles) return model.profiles->find(id) != nullptr && (*model.profiles)[id].zeros > 0;
  const tables::Entry zero{id, tables::Cell::of_integer(0)};
  tables::RowFeatures features;
  return model.schema[id].role != Role::kText &&
         std::ranges::any_of(features.of(model.schema, {&zero, 1}), [&](const auto& feature) {
           return model.weights().term(tables::slot_of(feature.token, model.dim()), 0).weight != 0;
         });
}

void bind_table_queries(py::module_& m) {
  m.def("has_learned_zero", has_learned_zero);
  m.def("table_features", query<features_in>);
  m.def("table_loss", query<loss_in>);
  m.def("table_quantiles", query<levels_in>);
  m.def("table_classes", query<classes_in>);
  m.def("table_columns", query<columns_in>);
  m.def(
      "table_cumulative_loss", +[](py::handle self) {
        const Reading pass(model_of(self).guard);
        return model_of<TrainableModel>(self).cumulative_loss();
      });
  m.def("table_learning", learning_arguments);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
void translate_wrong_type(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const WrongType& error) {
    PyErr_SetString(imported("ftrl._tables", "CellTypeError").ptr(), error.what());
  }
}

}  // namespace

void bind_table_calls(py::module_& m) {
  py::register_local_exception_translator(translate_wrong_type);
  add_table_types(m);
  bind_table_queries(m);
  m.def(
      "clean_features",
      +[](const py::dict& arguments) { return from_features(as_features(arguments)); });
  m.def(
      "transform", +[](const py::dict& features, const py::tuple& table, py::handle dim) {
        TableInput input;
        const std::size_t slots = as_count(dim, "dim");
        const HashedRows out =
            without_gil([&, recipe = as_features(features), rows = input.table(table)] {
              return transform(recipe, rows, slots, Progress());
            });
        return py::make_tuple(to_array(out.values), to_index_array(out.indices),
                              to_index_array(out.indptr));
      });
  m.def("initialise_table", initialise_table);
  m.def("learn_table", learn_table);
  m.def("check_table", check_table);
  m.def("first_slip", tables::first_slip);
  m.attr("MOST_COLUMNS") = tables::kMostColumns;
  m.attr("MOST_CLASSES") = tables::kMostClasses;
  m.def("predict_table", predict_table);
  m.def(
      "explain", +[](py::handle self, py::handle row) {
        const Reading pass(model_of(self).guard);
        return explain(model_of<TableModel>(self), DictRow(row).cells());
      });
  m.def(
      "importances", +[](py::handle self, const py::tuple& table) {
        TableInput input;
        return without_gil([&model = model_of<TableModel>(self), rows = input.table(table)] {
          const Reading pass(model.guard);
          return importances(model, rows, Progress());
        });
      });
  m.def(
      "table_snapshot", +[](py::handle self) {
        return to_object(
            without_gil([&model = model_of<TrainableModel>(self)] { return model.snapshot(); }));
      });
  m.def(
      "rename_class", +[](py::handle self, std::size_t place, const py::list& label) {
        model_of<TrainableModel>(self).rename_class(place, as_labels(label, "y").at(0));
      });
  m.def(
      "add_classes", +[](py::handle self, const py::list& labels) {
        model_of<TrainableModel>(self).add_classes(as_labels(labels, "labels"));
      });
}

}  // namespace ftrl::python
