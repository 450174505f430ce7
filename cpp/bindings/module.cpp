// ftrl._core: converts arguments, releases the GIL, and calls the C++ library.
#include <pybind11/stl.h>

#include "arrays.hpp"
#include "batches.hpp"
#include "calls.hpp"
#include "column_names.hpp"
#include "engine/engine.hpp"
#include "engine/trace.hpp"
#include "fields.hpp"
#include "frames.hpp"
#include "ftrl/ftrl.hpp"
#include "gil.hpp"
#include "learner_type.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "support/checks.hpp"

namespace ftrl::python {
namespace {

using detail::engine_of;

Optional as_comparator(py::handle self, py::handle comparator) {
  Optional given(comparator, "comparator");
  require_same_order(model_of(self), given.numbers(), "comparator");
  return given;
}

/// Calls a Python function as one call of the learner's, for a class that is written in Python.
template <class Pass>
py::object call_holding(py::handle self, py::handle function) {
  const Pass pass(model_of(self).guard);
  return call(function);
}

void bind_learners(py::module_& m) {
  add_learner_types(m);
  m.def(
      "initialise", +[](py::handle self, const std::string& kind, const py::dict& arguments) {
        adopt(self, new_learner(*as_settings(kind, arguments)));
      });
  m.def(
      "settings", +[](py::handle self) -> py::object {
        detail::Settings* const settings = settings_of(model_of(self));
        if (settings == nullptr) refuse_kind(model_of(self));
        return from_settings(*settings);
      });
  m.def(
      "first_results", +[](py::handle self) -> py::object {
        return py::cast(engine_of(learner_of(self)).settings->first_results);
      });
  bind_batches(m);
  m.def("intercept", +[](py::handle self) { return learner_of(self).intercept(); });
  m.def(
      "nonzero", +[](py::handle self) {
        const SparseWeights found = learner_of(self).nonzero();
        return py::make_tuple(to_index_array(found.indices), to_array(found.weights));
      });
  m.def(
      "eta", +[](py::handle self) -> py::object {
        const Learner& learner = learner_of(self);
        if (engine_of(learner).algorithm->coordinate_rates() != nullptr)
          return to_array(learner.coordinate_eta());
        return py::float_(learner.eta());
      });
  m.def(
      "average_action",
      +[](py::handle self) { return to_array(learner_of(self).average_action()); });
  m.def(
      "average_of", +[](py::handle actions, std::size_t rounds, py::handle weights) {
        return to_array(detail::average_action(as_numbers(actions, "actions").doubles(), rounds,
                                               Optional(weights, "weights").get()));
      });
  m.def("cumulative_loss", +[](py::handle self) { return learner_of(self).cumulative_loss(); });
  m.def(
      "squared_gradient_sum",
      +[](py::handle self) { return learner_of(self).squared_gradient_sum(); });
  m.def("gradient_sum", +[](py::handle self) { return to_array(learner_of(self).gradient_sum()); });
  m.def("best_action", +[](py::handle self) { return to_array(learner_of(self).best_action()); });
  m.def("call_as_query", call_holding<detail::AccessGuard::Reader>);
  m.def("call_as_change", call_holding<detail::AccessGuard::Writer>);
  m.def(
      "action", +[](py::handle self) {
        const Output out = new_vector(learner_of(self).dim());
        learner_of(self).action(out.values);
        return out.array;
      });
  m.def(
      "regret", +[](py::handle self, py::handle comparator) {
        return learner_of(self).regret(as_comparator(self, comparator).get());
      });
  m.def(
      "regret_bound", +[](py::handle self, py::handle comparator) {
        return learner_of(self).regret_bound(as_comparator(self, comparator).get());
      });
}

void bind_snapshot(py::module_& m) {
  m.def(
      "snapshot", +[](py::handle self) {
        return to_object(without_gil(
            [&learner = learner_of(self)] { return detail::Access::shared(Snapshot(learner)); }));
      });
  m.def(
      "predict_snapshot", +[](py::handle self, py::handle rows) {
        const Snapshot& snapshot = kept_as<Snapshot>(self);
        const Matrix matrix(rows, "X", snapshot.dim(), ByColumns::kInPlace);
        require_same_order(model_of(self), matrix.numbers(), "X");
        const Output out = new_vector(matrix.count());
        without_gil([&] { snapshot.predict(matrix.rows(), out.values); });
        return out.array;
      });
  m.def(
      "predict_snapshot_one", +[](py::handle self, py::handle values, py::handle indices) {
        const Snapshot& snapshot = kept_as<Snapshot>(self);
        const Numbers row = as_vector(values, "values");
        if (!indices.is_none())
          return snapshot.predict_one(row.doubles(), as_integers(indices, "indices").indices());
        require_same_order(model_of(self), row, "values");
        return snapshot.predict_one(row.doubles());
      });
}

void bind_parts(py::module_& m) {
  m.def("clean_part", clean_part);
  m.def(
      "finite_vector", +[](py::handle values, std::size_t size, const char* name) {
        const Numbers numbers = as_vector(values, name);
        detail::require_size(name, numbers.size, size);
        detail::require_finite(name, numbers.doubles());
        return to_array(numbers.doubles());
      });
  m.def(
      "project", +[](const py::tuple& spec, py::handle x) {
        const Domain domain = as_domain(spec);
        const Numbers points = as_numbers(x, "x");
        if (points.shape.size() > 2)
          detail::refuse("x must be a point, or a matrix with one in each row");
        const auto dim = static_cast<std::size_t>(points.shape.empty() ? 1 : points.shape.back());
        const Output out = new_array(points.shape);
        without_gil([&] { project(domain, points.doubles(), dim, out.values); });
        return out.array;
      });
  m.def(
      "contains", +[](const py::tuple& spec, py::handle x, py::handle tolerance) {
        return contains(as_domain(spec), as_vector(x, "x").doubles(),
                        as_real(tolerance, "tolerance"));
      });
}

void bind_bounds(py::module_& m) {
  m.def(
      "l2_bound", +[](py::handle norm, py::handle eta, py::handle squares) {
        return bounds::l2(as_real(norm, "comparator_norm"), as_real(eta, "eta"),
                          as_real(squares, "squared_gradient_sum"));
      });
  for (const auto& [name, function] :
       {std::pair{"tuned_eta", &bounds::tuned_eta}, {"tuned_bound", &bounds::tuned}}) {
    m.def(name,
          [figure = function](py::handle radius, py::handle gradient_bound, py::handle horizon) {
            return figure(as_real(radius, "radius"), as_real(gradient_bound, "gradient_bound"),
                          as_real(horizon, "horizon"));
          });
  }
}

}  // namespace
}  // namespace ftrl::python

// It needs the GIL, as pybind11 declares by default: to_reused_array keeps arrays without a lock.
PYBIND11_MODULE(_core, m) {
  using namespace ftrl::python;
  if (!import_numpy()) throw py::error_already_set();
  m.attr("version") = FTRL_RELEASE;
  m.attr("compiler") = FTRL_COMPILER;
  m.attr("isa") = ftrl::isa();  // so that a bad FTRL_ISA fails the import
  m.def("tasks_done_by_helpers", ftrl::detail::ThreadTeam::tasks_done_by_helpers);
  bind_model_calls(m);
  bind_learners(m);
  bind_snapshot(m);
  bind_table_calls(m);
  bind_merge_calls(m);
  bind_forecasters(m);
  bind_forecast_calls(m);
  bind_frames(m);
  bind_parts(m);
  bind_bounds(m);
}
