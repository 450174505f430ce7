// The calls that give rows to a Mixture, a QuantileTracker or a Panel.
#include <pybind11/stl.h>

#include "batches.hpp"
#include "calls.hpp"
#include "column_names.hpp"
#include "fields.hpp"
#include "keys.hpp"
#include "learner_type.hpp"
#include "mixture/player.hpp"
#include "panel/live_calls.hpp"
#include "scalars.hpp"
#include "tracker/model.hpp"

namespace ftrl::python {
namespace {

namespace mixing = detail::mixing;
namespace panel = detail::panel;

constexpr auto panel_of = model_of<panel::PanelModel>;

/// Of a Mixture, or of a Panel's.
const mixing::MixtureSettings& mixture_settings_of(py::handle self) {
  const auto* many = dynamic_cast<const panel::PanelModel*>(&model_of(self));
  return many != nullptr ? panel::mixture_of(*many)
                         : *model_of<mixing::MixtureModel>(self).settings;
}

/// `keyed` is None for a learner on its own, or else (keys, threads, allow_new).
class KeyedCall {
 public:
  KeyedCall(py::handle keyed, py::handle report) : progress_(report) {
    if (keyed.is_none()) return;
    const auto parts = keyed.cast<py::tuple>();
    keyed_ = {column_.emplace(parts[0], "keys").source(),
              as_count(parts[1], "threads"),
              {},
              as_flag(parts[2], "allow_new")};
  }
  KeyedCall(const KeyedCall&) = delete;
  KeyedCall& operator=(const KeyedCall&) = delete;

  [[nodiscard]] bool has_keys() const { return column_.has_value(); }
  [[nodiscard]] std::size_t key_count() const { return keyed_.keys.count; }

  /// Calls body(keyed, view) without the GIL, and returns the Trace.
  template <class Body>
  py::object play(std::size_t count, detail::TraceShape shape, Body&& body,
                  bool by_expert = false) {
    const TraceArrays arrays(count, shape, by_expert);
    keyed_.progress = [&](std::size_t done) { progress_(done, count); };
    without_gil([&] { body(keyed_, arrays.view()); });
    progress_.finish(count);
    return arrays.trace();
  }

 private:
  Progress progress_;
  std::optional<KeyColumns> column_;
  panel::Keyed keyed_{};
};

/// The result points into `delays`.
detail::GivenDelays as_delays(const Numbers& delays) {
  if (delays.size == 1 && delays.shape.empty()) return delays.doubles()[0];
  return delays.doubles();
}

/// One row, or a matrix of them.
Numbers as_expert_rows(py::handle object, const char* name, std::size_t dim, bool may_be_one_row) {
  Numbers numbers = as_numbers(object, name, ArrayUse::kRows);
  const bool is_row = may_be_one_row && numbers.shape.size() <= 1 && numbers.size == dim;
  if (!is_row) require_rows(numbers, name, dim);
  return numbers;
}

/// The forecasts and the confidences of a batch.
struct ExpertRows {
  ExpertRows(py::handle given_forecasts, py::handle given_awake, std::size_t dim,
             bool may_be_one_row)
      : forecasts(as_expert_rows(given_forecasts, "forecasts", dim, may_be_one_row)),
        awake(given_awake.is_none() ? Numbers() : as_expert_rows(given_awake, "awake", dim, true)),
        count(forecasts.size / dim) {}

  [[nodiscard]] mixing::MixCall call() const {
    return {forecasts.rows(), awake.owner ? std::optional(awake.rows()) : std::nullopt};
  }

  Numbers forecasts, awake;
  std::size_t count;
};

/// What plays a call's rows: the model is a Panel's if the call has keys, and else a Mixture's.
auto mixing_body(py::handle self, const KeyedCall& keys, const mixing::MixCall& call) {
  panel::PanelModel* const many = keys.has_keys() ? &panel_of(self) : nullptr;
  auto* const one = keys.has_keys() ? nullptr : &model_of<mixing::MixtureModel>(self);
  return [=](const panel::Keyed& its, const TraceView& out) {
    if (many != nullptr) return mix_series(*many, its, call, out);
    call.y ? learn_rows(*one, call, out, its.progress) : predict_rows(*one, call, out);
  };
}

py::object learn_forecasts(py::handle self, py::handle keyed, py::handle report,
                           py::handle forecasts, py::handle awake, py::handle y, py::handle delay,
                           bool actions, bool regret) {
  KeyedCall keys(keyed, report);
  detail::Model& model = model_of(self);
  const std::size_t dim = model.dim();
  const ExpertRows rows(forecasts, awake, dim, false);
  const Numbers outcomes = as_column(y, "y");
  const Numbers delays = as_column(delay, "delay");
  const NamedRounds named(model, rows.forecasts, "forecasts");
  require_same_order(model, rows.awake, "awake");
  mixing::MixCall call = rows.call();
  call.y = outcomes.doubles();
  call.delay = as_delays(delays);
  return keys.play(rows.count, mixture_settings_of(self).trace_shape(actions, regret),
                   mixing_body(self, keys, call), true);
}

py::object predict_forecasts(py::handle self, py::handle keyed, py::handle forecasts,
                             py::handle awake) {
  KeyedCall keys(keyed, py::none());
  const detail::Model& model = model_of(self);
  const std::size_t dim = model.dim();
  const ExpertRows rows(forecasts, awake, dim, true);
  check_names(check_names(model.column_names, rows.forecasts, dim, "forecasts"), rows.awake, dim,
              "awake");
  py::object found =
      keys.play(rows.count, detail::kPredictionsAlone, mixing_body(self, keys, rows.call()))
          .attr("predictions");
  const bool is_one_row = rows.forecasts.shape.size() < 2 && dim > 1 && rows.count == 1;
  if (is_one_row && !keys.has_keys()) return py::float_(as_numbers(found, "").doubles()[0]);
  return found;
}

Numbers as_one_row(py::handle object, const char* name) {
  Numbers row = as_numbers(object, name);
  if (row.shape.size() > 1 && (row.shape.size() > 2 || row.shape[0] != 1))
    detail::refuse(name, " must be one row, but has shape ",
                   printed(attribute(row.owner, "shape")));
  return row;
}

double issue(py::handle self, py::handle key, py::handle forecasts, py::handle awake) {
  auto& mixture = kept_as<Mixture>(self);
  const Numbers row = as_one_row(forecasts, "forecasts");
  const Numbers confidences = awake.is_none() ? Numbers() : as_one_row(awake, "awake");
  const NamedRounds named(model_of(self), row, "forecasts");
  require_same_order(model_of(self), confidences, "awake");
  return mixture.issue(as_key(key), row.doubles(),
                       awake.is_none() ? std::nullopt : std::optional(confidences.doubles()));
}

py::object track(py::handle self, py::handle keyed, py::handle report, py::handle scores,
                 py::handle delay) {
  KeyedCall keys(keyed, report);
  if (scores.is_none()) throw py::type_error("scores must hold real numbers, but is None");
  const Numbers given = as_column(scores, "scores");
  const Numbers delays = as_column(delay, "delay");
  panel::PanelModel* const many = keys.has_keys() ? &panel_of(self) : nullptr;
  detail::TrackerModel* const one =
      keys.has_keys() ? nullptr : &model_of<detail::TrackerModel>(self);
  return keys.play(given.size, {.predictions = true},
                   [&](const panel::Keyed& its, const TraceView& out) {
                     if (many != nullptr)
                       return track_series(*many, its, given.doubles(), as_delays(delays), out);
                     learn_scores(*one, given.doubles(), as_delays(delays), out, its.progress);
                   });
}

py::object thresholds(py::handle self, py::handle keyed) {
  KeyedCall keys(keyed, py::none());
  return keys
      .play(keys.key_count(), detail::kPredictionsAlone,
            [&model = panel_of(self)](const panel::Keyed& its, const TraceView& out) {
              find_thresholds(model, its, out.predictions);
            })
      .attr("predictions");
}

/// The arguments `ids` and `keys` of a live call on a Panel.
class LiveCall {
 public:
  LiveCall(py::handle ids, py::handle keys) : ids_(ids, "ids"), keys_(keys, "keys") {}
  [[nodiscard]] panel::LiveRows rows() const { return {keys_.source(), ids_.source()}; }

 private:
  KeyColumns ids_, keys_;
};

/// `forecasts` is None for trackers.
py::object issue_many(py::handle self, py::handle ids, py::handle keys, py::handle forecasts,
                      py::handle awake, bool intervals) {
  panel::PanelModel& model = panel_of(self);
  const LiveCall live(ids, keys);
  if (intervals && !mixture_settings_of(self).errors)
    detail::refuse("intervals need a Mixture that has a coverage, such as coverage=0.9");
  const TraceArrays arrays(live.rows().keys.count,
                           {.predictions = true, .losses = false, .intervals = intervals});
  if (forecasts.is_none()) {
    without_gil([&] { issue_thresholds(model, live.rows(), arrays.view().predictions); });
    return arrays.trace();
  }
  const ExpertRows rows(forecasts, awake, model.dim(), true);
  const NamedRounds named(model, rows.forecasts, "forecasts");
  require_same_order(model, rows.awake, "awake");
  const mixing::MixCall call = rows.call();
  without_gil([&] { issue_forecasts(model, live.rows(), call, arrays.view()); });
  return arrays.trace();
}

py::object resolve_many(py::handle self, py::handle ids, py::handle keys, py::handle y) {
  panel::PanelModel& model = panel_of(self);
  const LiveCall live(ids, keys);
  const Numbers outcomes = as_column(y, "y");
  const Output losses = new_vector(outcomes.size);
  without_gil([&] { resolve_series(model, live.rows(), outcomes.doubles(), losses.values); });
  return losses.array;
}

void cancel_many(py::handle self, py::handle ids, py::handle keys) {
  panel::PanelModel& model = panel_of(self);
  const LiveCall live(ids, keys);
  without_gil([&] { cancel_series(model, live.rows()); });
}

/// `learn` on a Panel of dense learners, or with no loss `run`.
py::object play_panel(py::handle self, py::handle keyed, py::handle report, py::handle rows,
                      bool actions, bool regret, py::handle comparator, py::handle next_hints,
                      const std::optional<py::tuple>& labelled) {
  KeyedCall keys(keyed, report);
  panel::PanelModel& model = panel_of(self);
  const char* const name = labelled ? "X" : "gradients";
  const Matrix matrix(rows, name, model.dim(), ByColumns::kCopied);
  const Optional point(comparator, "comparator");
  const NamedRounds named(model, matrix.numbers(), name);
  require_same_order(model, point.numbers(), "comparator");
  RunOptions options{.actions = actions, .regret = regret, .comparator = point.get()};
  std::optional<Matrix> hints;
  if (!next_hints.is_none()) {
    options.next_hints =
        hints.emplace(next_hints, "next_hints", model.dim(), ByColumns::kCopied).rows();
    require_same_order(model, hints->numbers(), "next_hints");
  }
  std::optional<Loss> loss;
  std::optional<Targets> targets;
  if (labelled) {
    loss = as_loss((*labelled)[1],
                   dynamic_cast<const detail::Engine&>(*model.learner).binding.can.losses);
    options.sample_weight =
        targets.emplace((*labelled)[0], (*labelled)[2], matrix.count()).weights();
  }
  return keys.play(matrix.count(), detail::shape_of(options, model.dim(), loss.has_value()),
                   [&](const panel::Keyed& its, const TraceView& out) {
                     play_series(model, its, matrix.rows(),
                                 targets ? targets->y() : std::span<const double>(), loss, options,
                                 out);
                   });
}

py::object predict_panel(py::handle self, py::handle keyed, py::handle rows) {
  KeyedCall keys(keyed, py::none());
  panel::PanelModel& model = panel_of(self);
  const Matrix matrix(rows, "X", model.dim(), ByColumns::kCopied);
  require_same_order(model, matrix.numbers(), "X");
  return keys
      .play(matrix.count(), detail::kPredictionsAlone,
            [&](const panel::Keyed& its, const TraceView& out) {
              predict_series(model, its, matrix.rows(), out.predictions);
            })
      .attr("predictions");
}

}  // namespace

void bind_forecast_calls(py::module_& module) {
  module.def(
      "expert_names", +[](py::handle self) { return py::cast(mixture_settings_of(self).names); });
  module.def("learn_forecasts", learn_forecasts);
  module.def("predict_forecasts", predict_forecasts);
  module.def("issue", issue);
  module.def("issue_many", issue_many);
  module.def("resolve_many", resolve_many);
  module.def("cancel_many", cancel_many);
  module.def("track", track);
  module.def("thresholds", thresholds);
  module.def("play_panel", play_panel);
  module.def("predict_panel", predict_panel);
}

}  // namespace ftrl::python
