// The calls of the Python table models and their snapshots on one row.
#include <pybind11/stl.h>

#include "calls.hpp"
#include "cells.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "tables/learning.hpp"

namespace ftrl::python {
namespace {

struct TableView {
  explicit TableView(const detail::ModelPointer& given)
      : model(dynamic_cast<tables::TableModel*>(given.model.get())),
        trainable(dynamic_cast<tables::TrainableModel*>(model)) {
    if (model == nullptr) refuse_kind(*given.model);
  }

  /// The classes as Python's values, which are made again only when they change.
  py::tuple labels() {
    if (labelled != model->answers()) {
      known_labels = py::cast(model->answers()->labels());
      labelled = model->answers();
    }
    return known_labels;
  }

  tables::TableModel* model;
  tables::TrainableModel* trainable;  // null for a snapshot
  std::shared_ptr<const tables::Classes> labelled;
  py::tuple known_labels;
};

py::object to_value(const tables::TableModel& model, std::span<const double> answer) {
  return model.task().levels.empty() ? py::float_(answer[0]) : to_array(answer);
}

/// Filling a dict runs no Python code.
void fill(const py::dict& probabilities, const py::tuple& labels, std::span<const double> answer) {
  for (std::size_t k = 0; k < answer.size(); ++k) {
    if (PyDict_SetItem(probabilities.ptr(), PyTuple_GET_ITEM(labels.ptr(), k),
                       py::float_(answer[k]).ptr()) < 0)
      throw py::error_already_set();
  }
}

template <tables::KeyRule Rule>
py::object learn_dict(TableView& self, PyObject* const* arguments, Py_ssize_t count,
                      PyObject* keywords) {
  const auto [row, y, sample_weight] =
      parse<3>("learn_one", {"row", "y", "sample_weight"}, 2, arguments, count, keywords);
  CellReader reader;
  const tables::Cell label = y ? reader.cell(y.ptr()) : tables::Cell();
  const double weight = sample_weight ? as_real(sample_weight, "sample_weight") : 1;
  if (self.trainable == nullptr) refuse_kind(*self.model);
  const auto answer = tables::learn_one(*self.trainable, DictRow(row).cells(), label, weight, Rule);
  if (!self.model->task().classifies()) return to_value(*self.model, answer);
  // Making the dict may run any code, which may use the answer's memory.
  const std::vector<double> kept(answer.begin(), answer.end());
  const detail::AccessGuard::Reader pass(self.model->guard);
  py::dict probabilities;
  fill(probabilities, self.labels(), kept);
  return probabilities;
}

template <tables::KeyRule Rule>
py::object predict_dict(TableView& self, PyObject* const* arguments, Py_ssize_t count,
                        PyObject* keywords) {
  const DictRow row(parse<1>("predict_one", {"row"}, 1, arguments, count, keywords)[0]);
  const tables::TableModel& model = *self.model;
  const detail::AccessGuard::Reader pass(model.guard);
  if (!model.task().classifies())
    return to_value(model,
                    tables::predict_one(model, row.cells(), tables::Answer::kPrediction, Rule));
  const double place = tables::predict_one(model, row.cells(), tables::Answer::kClass, Rule)[0];
  return self.labels()[static_cast<std::size_t>(place)];
}

template <tables::KeyRule Rule>
py::object weigh_dict(TableView& self, PyObject* const* arguments, Py_ssize_t count,
                      PyObject* keywords) {
  const py::handle given = parse<1>("predict_proba_one", {"row"}, 1, arguments, count, keywords)[0];
  // Making these two may run the garbage collector, and so any code.
  py::dict probabilities;
  const detail::AccessGuard::Reader pass(self.model->guard);
  const py::tuple labels = self.labels();
  const DictRow row(given);
  fill(probabilities, labels,
       tables::predict_one(*self.model, row.cells(), tables::Answer::kPrediction, Rule));
  return probabilities;
}

constexpr const char* kLearnDictDoc = R"(learn_one($self, /, row, y, *, sample_weight=1.0)
--

One round of `learn` on a dict, with the same bits. A key that is absent is a null.

It returns what `predict_one`, or a classifier's `predict_proba_one`, would have returned just before.

>>> model = ftrl.TableClassifier()
>>> model.learn_one({"origin": "JFK", "temp": 41.0}, True)
{False: 0.5, True: 0.5}
>>> model.rounds, model.classes
(1, (False, True))
)";

constexpr const char* kPredictDictDoc = R"(predict_one($self, /, row)
--

What `predict` gives for one dict. A key that is absent is a null, and unknown keys are passed over.

It refuses a dict with no known key, or with one that is nearly the name of a column that it lacks.

>>> model = ftrl.TableClassifier()
>>> _ = model.learn({"word": ["free", "hello"]}, ["spam", "ham"])
>>> model.predict_one({"word": "free"})
'spam'
)";

constexpr const char* kWeighDictDoc = R"(predict_proba_one($self, /, row)
--

A dict of class -> probability, with the bits of `predict_proba`.

>>> ftrl.TableClassifier(classes=["ham", "spam"]).predict_proba_one({"word": "free"})
{'ham': 0.5, 'spam': 0.5}
)";

}  // namespace

void add_table_types(py::module_& module) {
  constexpr auto view = self_as<TableView>;
  // The private twins are for river, whose streams may have any keys.
  using enum tables::KeyRule;
  static std::array predicting{method<view, predict_dict<kChecked>>("predict_one", kPredictDictDoc),
                               method<view, predict_dict<kAny>>("_predict_any", nullptr),
                               PyMethodDef{}};
  add_type(module, "ftrl._core.TablePredictor", predicting.data());
  static std::array learning{method<view, learn_dict<kChecked>>("learn_one", kLearnDictDoc),
                             method<view, learn_dict<kAny>>("_learn_any", nullptr), PyMethodDef{}};
  add_type(module, "ftrl._core.TrainableTable", learning.data());
  static std::array weighing{method<view, weigh_dict<kChecked>>("predict_proba_one", kWeighDictDoc),
                             method<view, weigh_dict<kAny>>("_weigh_any", nullptr), PyMethodDef{}};
  add_type(module, "ftrl._core.ClassPredictor", weighing.data());
}

}  // namespace ftrl::python
