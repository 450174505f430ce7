// The members of Panel.
#include "engine/trace.hpp"
#include "panel/live_calls.hpp"

namespace ftrl {

using namespace detail;
using namespace detail::panel;

namespace {

Trace play_learners(PanelModel& model, const Keys& keys, const Rows& rows,
                    std::span<const double> y, const std::optional<Loss>& loss,
                    const RunOptions& options) {
  const Keyed keyed{source_of(keys), options.threads, options.progress};
  Trace trace = make_trace(keyed.keys.count, shape_of(options, model.dim(), loss.has_value()));
  play_series(model, keyed, rows, y, loss, options, view_of(trace));
  return trace;
}

}  // namespace

Panel::Panel(const AnyLearner& learner)
    : Handle({std::make_shared<PanelModel>(*std::visit(
          [](const Handle& any) { return &Access::model<SeriesModel>(any); }, learner))}) {}

Trace Panel::learn(const Keys& keys, const Rows& forecasts, const Doubles& y,
                   const MixOptions& options) {
  auto& panel = model<PanelModel>();
  Trace trace =
      make_trace(y.size(), mixture_of(panel).trace_shape(options.actions, options.regret));
  std::vector<double> delays;
  mix_series(panel, {source_of(keys), options.threads, options.progress},
             {forecasts, options.awake, y, as_doubles(options.delay, delays)}, view_of(trace));
  return trace;
}

Trace Panel::learn(const Keys& keys, const Doubles& scores, size_t threads, const Delay& delay) {
  Trace trace = make_trace(scores.size(), {.predictions = true});
  std::vector<double> delays;
  track_series(model<PanelModel>(), {source_of(keys), threads}, scores, as_doubles(delay, delays),
               view_of(trace));
  return trace;
}

Trace Panel::learn(const Keys& keys, const Rows& rows, const Doubles& y, const Loss& loss,
                   const RunOptions& options) {
  return play_learners(model<PanelModel>(), keys, rows, y, loss, options);
}

Trace Panel::run(const Keys& keys, const Rows& gradients, const RunOptions& options) {
  return play_learners(model<PanelModel>(), keys, gradients, {}, std::nullopt, options);
}

std::vector<double> Panel::predict(const Keys& keys, const Rows& rows,
                                   const PanelQuery& query) const {
  const Keyed keyed{source_of(keys), query.threads, {}, query.allow_new};
  std::vector<double> found(keyed.keys.count);
  if (query.awake || &model<PanelModel>().learner->kind == &kMixture) {
    mix_series(model<PanelModel>(), keyed, {rows, query.awake}, {.predictions = found});
  } else {
    predict_series(model<PanelModel>(), keyed, rows, found);
  }
  return found;
}

std::vector<double> Panel::predict(const Keys& keys, const PanelQuery& query) const {
  const Keyed keyed{source_of(keys), query.threads, {}, query.allow_new};
  std::vector<double> found(keyed.keys.count);
  find_thresholds(model<PanelModel>(), keyed, found);
  return found;
}

Trace Panel::issue(const Keys& keys, const Keys& ids, const Rows& forecasts,
                   const std::optional<Rows>& awake) {
  const LiveRows rows{source_of(keys), source_of(ids)};
  const bool intervals = mixture_of(model<PanelModel>()).errors.has_value();
  Trace trace =
      make_trace(rows.keys.count, {.predictions = true, .losses = false, .intervals = intervals});
  issue_forecasts(model<PanelModel>(), rows, {forecasts, awake}, view_of(trace));
  return trace;
}

std::vector<double> Panel::issue(const Keys& keys, const Keys& ids) {
  const LiveRows rows{source_of(keys), source_of(ids)};
  std::vector<double> found(rows.keys.count);
  issue_thresholds(model<PanelModel>(), rows, found);
  return found;
}

std::vector<double> Panel::resolve(const Keys& keys, const Keys& ids, const Doubles& y) {
  std::vector<double> losses(y.size());
  resolve_series(model<PanelModel>(), {source_of(keys), source_of(ids)}, y, losses);
  return losses;
}

void Panel::cancel(const Keys& keys, const Keys& ids) {
  cancel_series(model<PanelModel>(), {source_of(keys), source_of(ids)});
}

std::vector<std::pair<Key, Key>> Panel::waiting() const {
  const auto& panel = model<PanelModel>();
  const AccessGuard::Reader pass(panel.guard);
  std::vector<std::pair<Key, Key>> all;
  for (size_t number = 0; number < panel.keys.size(); ++number) {
    for (Key& id : panel.issued.ids(number))
      all.emplace_back(panel.keys[number].copy(), std::move(id));
  }
  return all;
}

size_t Panel::size() const {
  const AccessGuard::Reader pass(model().guard);
  return model<PanelModel>().keys.size();
}

std::vector<Key> Panel::keys() const {
  const AccessGuard::Reader pass(model().guard);
  std::vector<Key> all(model<PanelModel>().keys.size());
  for (size_t number = 0; number < all.size(); ++number)
    all[number] = model<PanelModel>().keys[number].copy();
  return all;
}

bool Panel::contains(const Key& key) const {
  const AccessGuard::Reader pass(model().guard);
  return model<PanelModel>().keys.find(KeyBuilder(key).view()) != KeyTable::kAbsent;
}

AnyLearner Panel::at(const Key& key) const {
  const ModelPointer series{model<PanelModel>().series_of(key)};
  const std::string_view name = series.model->kind.handle;
  if (name == Mixture::kName) return Mixture(series);
  if (name == QuantileTracker::kName) return QuantileTracker(series);
  return Learner(series);
}

}  // namespace ftrl
