// Quantile tracking: A. Angelopoulos, E. Candes and R. Tibshirani, "Conformal PID Control for Time
// Series Prediction", 2023. The form with no eta is ours.
//
// With E = quantile * rounds - covered, the threshold is level + step * E. E rises only on a miss,
// when E < z = (score - level) / step, and falls only when E >= z, by less than 1 either way. So
// |E| stays within the largest |z| + 1, however the level and the step move.
#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/trace.hpp"
#include "support/plain.hpp"
#include "tracker/model.hpp"

namespace ftrl {
namespace detail {
namespace {

struct Ruler {
  double level, step;
};

Ruler ruler_of(const TrackerSettings& settings, const TrackerState& state) {
  if (settings.eta || state.rounds == 0) return {settings.start, settings.eta.value_or(1e-290)};
  // On constant scores too, a step must move the threshold.
  return {state.level + settings.lead * state.spread,
          std::max({0.3 * state.spread, 0x1p-40 * std::abs(state.level), 1e-290})};
}

double threshold_on(Ruler ruler, double quantile, const TrackerState& state) {
  return ruler.level + ruler.step * (quantile * state.rounds - state.covered);
}

/// The first scores weigh equally, and later ones by `rate`.
void follow_score(TrackerState& state, double score, double rate) {
  if (state.rounds == 0) {
    state.level = score;
    return;
  }
  // A wild score counts in full only if one like it came a short while before. A size that is new
  // is let in by a factor of ten a round.
  const double most = state.rounds == 1 ? kInfinity : std::max(6 * state.spread, state.peak);
  const double gap = std::clamp(score - state.level, -most, most);
  const double credible = state.record > 0 ? std::max(10 * most, state.record) : kInfinity;
  state.peak = std::max(std::min(std::abs(score - state.level), credible), (1 - rate) * state.peak);
  state.record = std::max(state.record, std::abs(gap));
  state.level += std::max(rate, 1 / (state.rounds + 1)) * gap;
  state.spread += std::max(rate, 1 / state.rounds) * (std::abs(gap) - state.spread);
}

}  // namespace

double TrackerSettings::threshold(const TrackerState& state) const {
  return threshold_on(ruler_of(*this, state), quantile, state);
}

void TrackerSettings::play(TrackerState& state, std::span<const double> scores, double* thresholds,
                           double* losses) const {
  // The memory must outlast the wait for a miss, or for a cover.
  const double rate = std::min({0.03, quantile, 1 - quantile});
  TrackerState now = state;
  for (const double score : scores) {
    const Ruler ruler = ruler_of(*this, now);
    const double played = threshold_on(ruler, quantile, now);
    const double loss = std::max(quantile * (score - played), (1 - quantile) * (played - score));
    if (thresholds != nullptr) *thresholds++ = played;
    if (losses != nullptr) *losses++ = loss;
    // The second term is for the rounding of the threshold.
    const double z = (std::abs(score - ruler.level) + 0x1p-52 * std::abs(score)) / ruler.step;
    now.reach = std::clamp(z + 1, now.reach, now.reach + 1);
    if (!eta) follow_score(now, score, rate);
    now.covered += score <= played ? 1 : 0;
    now.loss += loss;
    now.rounds += 1;
  }
  state = now;
}

void check_scores(Origin origin, std::span<const double> scores) {
  require_all(origin, scores, scores.size(), "a score must be finite, and at most 1e100 in size",
              [](double score) { return std::abs(score) <= kLimit; });
}

void learn_scores(TrackerModel& model, std::span<const double> scores, const TraceView& out,
                  const std::function<void(size_t)>& progress) {
  constexpr size_t kScoresInChunk = size_t{1} << 18U;
  const AccessGuard::Writer pass(model.guard);
  check_scores({"scores", true}, scores);
  for (size_t done = 0; done < scores.size();) {
    const auto chunk = scores.subspan(done, std::min(kScoresInChunk, scores.size() - done));
    model.settings.play(model.state, chunk, &out.predictions[done], &out.losses[done]);
    done += chunk.size();
    if (progress) progress(done);
  }
}

void TrackerModel::write_settings(ByteWriter& out) const {
  write_options(out, TrackerSettings(settings).fields());
}

void TrackerModel::write_series(ByteWriter& out) const {
  out.doubles(std::bit_cast<TrackerNumbers>(state));
}

void TrackerModel::read_series(ByteReader& in) {
  TrackerNumbers numbers{};
  in.doubles(numbers);
  require_finite("the state", numbers);
  unpack(numbers.data());
  if (!is_count(state.rounds) || !is_count(state.covered) || state.covered > state.rounds ||
      std::min({state.reach, state.spread, state.peak, state.record}) < 0)
    refuse("a total is out of range");
}

namespace {

TrackerSettings checked_settings(double quantile, std::optional<double> eta, double start) {
  require_finite("start", std::span(&start, 1));
  return {losses::Pinball(quantile).quantile(), eta ? rate_scale("eta", *eta) : eta,
          within_limit("start", start),
          std::log(quantile / (1 - quantile)) / std::log(4.0)};  // as for a logistic distribution
}

std::shared_ptr<SeriesModel> read_tracker(const ModelClass& /*kind*/, ByteReader& in) {
  TrackerSettings given{};
  if (in.version < 3) {
    given = {in.get<double>(), in.get<double>(), in.get<double>(), 0};
    if (given.eta == 0) given.eta.reset();
  } else {
    read_options(in, given.fields(), {});
  }
  return std::make_shared<TrackerModel>(given.quantile, given.eta, given.start);
}

TrackerState state_of(const TrackerModel& model) {
  const AccessGuard::Reader pass(model.guard);
  return model.state;
}

}  // namespace

extern const ModelClass kQuantileTracker{QuantileTracker::kName, 134, SeriesModel::read,
                                         read_tracker};

TrackerModel::TrackerModel(double quantile, std::optional<double> eta, double start)
    : SeriesModel(kQuantileTracker), settings(checked_settings(quantile, eta, start)) {}

}  // namespace detail

using namespace detail;

QuantileTracker::QuantileTracker(double quantile, std::optional<double> eta, double start)
    : Handle({std::make_shared<TrackerModel>(quantile, eta, start)}) {}

Trace QuantileTracker::learn(std::span<const double> scores) {
  Trace trace = make_trace(scores.size(), {.predictions = true});
  learn_scores(model<TrackerModel>(), scores, view_of(trace));
  return trace;
}

double QuantileTracker::learn_one(double score) {
  auto& tracker = model<TrackerModel>();
  const AccessGuard::Writer pass(tracker.guard);
  check_scores({"score", false}, {&score, 1});
  double played = 0;
  tracker.settings.play(tracker.state, {&score, 1}, &played, nullptr);
  return played;
}

double QuantileTracker::cumulative_loss() const { return state_of(model<TrackerModel>()).loss; }

double QuantileTracker::threshold() const {
  return model<TrackerModel>().settings.threshold(state_of(model<TrackerModel>()));
}

double QuantileTracker::coverage() const {
  const TrackerState state = state_of(model<TrackerModel>());
  return state.rounds == 0 ? std::nan("") : state.covered / state.rounds;
}

double QuantileTracker::coverage_bound() const {
  const TrackerState state = state_of(model<TrackerModel>());
  return state.rounds == 0 ? kInfinity : state.reach / state.rounds;
}

}  // namespace ftrl
