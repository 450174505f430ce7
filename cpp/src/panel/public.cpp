// The members of Panel.
#include "engine/trace.hpp"
#include "panel/calls.hpp"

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

Trace Panel::learn(const Keys& keys, const Rows& forecasts, std::span<const double> y,
                   const MixOptions& options) {
  const size_t dim = model().dim();
  Trace trace = make_trace(y.size(), {true, options.actions ? dim : 0, options.regret ? dim : 0});
  mix_series(model<PanelModel>(), {source_of(keys), options.threads, options.progress},
             mixing::MixArguments(forecasts, y, options).call, view_of(trace));
  return trace;
}

Trace Panel::learn(const Keys& keys, std::span<const double> scores, size_t threads) {
  Trace trace = make_trace(scores.size(), {.predictions = true});
  track_series(model<PanelModel>(), {source_of(keys), threads}, scores, view_of(trace));
  return trace;
}

Trace Panel::learn(const Keys& keys, const Rows& rows, std::span<const double> y, const Loss& loss,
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
  track_series(model<PanelModel>(), keyed, std::nullopt, {.predictions = found});
  return found;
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
  return model<PanelModel>().keys.find(KeyView::of(key)) != KeyTable::kAbsent;
}

AnyLearner Panel::at(const Key& key) const {
  const ModelPointer series{model<PanelModel>().series_of(key)};
  const std::string_view name = series.model->kind.handle;
  if (name == Mixture::kName) return Mixture(series);
  if (name == QuantileTracker::kName) return QuantileTracker(series);
  return Learner(series);
}

}  // namespace ftrl
