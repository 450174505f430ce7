// Constructing and querying a Mixture, a QuantileTracker and a Panel.
#include <pybind11/stl.h>

#include "calls.hpp"
#include "fields.hpp"
#include "keys.hpp"
#include "mixture/model.hpp"
#include "panel/model.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "tracker/model.hpp"

namespace ftrl::python {
namespace {

using detail::TrackerModel;
using detail::mixing::MixtureArguments;
using detail::mixing::MixtureModel;
using detail::panel::PanelModel;

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
void translate_unknown_key(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const detail::UnknownKey& error) {
    PyErr_SetString(imported("ftrl._forecasts", "UnknownKeyError").ptr(), error.what());
  }
}

template <class Handle, auto Member>
auto member(py::handle self) {
  return (kept_as<Handle>(self).*Member)();
}

void bind_mixture(py::module_& m) {
  m.def(
      "initialise_mixture", +[](py::handle self, py::handle count, const py::dict& arguments) {
        MixtureArguments given;
        read_fields(given.fields(), arguments);
        const auto dim = static_cast<std::size_t>(as_integer(count, "experts"));
        adopt(self, std::make_shared<MixtureModel>(dim, given));
      });
  m.def(
      "mixture_settings", +[](py::handle self) -> py::object {
        return to_dict(MixtureArguments(*model_of<MixtureModel>(self).settings).fields());
      });
  m.def(
      "mixture_weights",
      +[](py::handle self) { return to_array(kept_as<Mixture>(self).weights()); });
  m.def(
      "mixture_regret", +[](py::handle self) { return to_array(kept_as<Mixture>(self).regret()); });
  m.def(
      "mixture_bound",
      +[](py::handle self) { return to_array(kept_as<Mixture>(self).regret_bound()); });
  m.def("margin", member<Mixture, &Mixture::margin>);
  m.def("mixture_coverage", member<Mixture, &Mixture::coverage>);
  m.def("mixture_coverage_bound", member<Mixture, &Mixture::coverage_bound>);
}

/// A null of any kind is a gap.
double as_outcome(py::handle object, const char* name) {
  const bool is_null = !PyFloat_Check(object.ptr()) && CellReader().cell(object.ptr()).is_null();
  return is_null ? std::nan("") : as_real(object, name);
}

/// What a Mixture and a QuantileTracker share.
void bind_live(py::module_& m) {
  constexpr auto live = model_of<detail::LiveModel>;
  m.def("live_loss", +[](py::handle self) { return live(self).cumulative_loss(); });
  m.def("waiting", +[](py::handle self) { return to_list(live(self).waiting()); });
  m.def(
      "resolve", +[](py::handle self, py::handle key, py::handle y, const char* name) {
        const double outcome = as_outcome(y, name);
        return live(self).resolve(as_key(key), outcome);
      });
  m.def("cancel", +[](py::handle self, py::handle key) { live(self).cancel(as_key(key)); });
}

py::object learn_score(QuantileTracker& self, PyObject* const* arguments, Py_ssize_t count,
                       PyObject* keywords) {
  const py::handle score = parse<1>("learn_one", {"score"}, 1, arguments, count, keywords)[0];
  return py::float_(self.learn_one(as_outcome(score, "score")));
}

constexpr const char* kLearnScoreDoc = R"(learn_one($self, /, score)
--

One round of `learn`, with the same bits. Returns the threshold played before the score was seen.

>>> tracker = ftrl.QuantileTracker(0.75, eta=1.0)
>>> tracker.learn_one(1.0), tracker.threshold
(0.0, 0.75)
)";

void bind_tracker(py::module_& m) {
  static std::array tracking{
      method<self_as<QuantileTracker>, learn_score>("learn_one", kLearnScoreDoc), PyMethodDef{}};
  add_type(m, "ftrl._core.Tracker", tracking.data());
  m.def(
      "initialise_tracker", +[](py::handle self, const py::dict& arguments) {
        detail::TrackerArguments given{};
        read_fields(given.fields(), arguments);
        adopt(self, std::make_shared<TrackerModel>(given));
      });
  m.def(
      "tracker_settings", +[](py::handle self) -> py::object {
        return to_dict(detail::TrackerArguments(model_of<TrackerModel>(self).tracking).fields());
      });
  m.def("threshold", member<QuantileTracker, &QuantileTracker::threshold>);
  m.def("coverage", member<QuantileTracker, &QuantileTracker::coverage>);
  m.def("coverage_bound", member<QuantileTracker, &QuantileTracker::coverage_bound>);
  m.def(
      "issue_threshold", +[](py::handle self, py::handle key) {
        return kept_as<QuantileTracker>(self).issue(as_key(key));
      });
}

void bind_panel(py::module_& m) {
  m.def(
      "initialise_panel", +[](py::handle self, py::handle learner) {
        adopt(self, std::make_shared<PanelModel>(model_of<detail::SeriesModel>(learner)));
      });
  m.def(
      "panel_learner",
      +[](py::handle self) { return to_object(model_of<PanelModel>(self).learner->copy()); });
  m.def(
      "panel_kind",
      +[](py::handle self) { return py::cast(model_of<PanelModel>(self).learner->kind.handle); });
  m.def(
      "panel_at", +[](py::handle self, py::handle key) {
        return to_object(model_of<PanelModel>(self).series_of(as_key(key)));
      });
  m.def(
      "panel_contains", +[](py::handle self, py::handle key) {
        return py::cast(kept_as<Panel>(self).contains(as_key(key)));
      });
  m.def("panel_size", member<Panel, &Panel::size>);
  m.def("panel_keys", +[](py::handle self) { return to_list(kept_as<Panel>(self).keys()); });
  m.def(
      "panel_waiting", +[](py::handle self) {
        py::list all;
        for (const auto& [key, id] : kept_as<Panel>(self).waiting())
          all.append(py::make_tuple(from_key(key), from_key(id)));
        return all;
      });
}

}  // namespace

void bind_forecasters(py::module_& module) {
  py::register_local_exception_translator(translate_unknown_key);
  bind_mixture(module);
  bind_live(module);
  bind_tracker(module);
  bind_panel(module);
}

}  // namespace ftrl::python
