#include "tracker/model.hpp"

#include "engine/trace.hpp"

namespace ftrl {
namespace detail {
namespace {

constexpr size_t kTracked = 2;  // where the TrackerState starts
constexpr size_t kTrackerNumbers = kTracked + kDoublesIn<TrackerState>;

double pinball_loss(double quantile, double threshold, double score) {
  return std::max(quantile * (score - threshold), (1 - quantile) * (threshold - score));
}

void tick_scores(const Tracking& tracking, TrackerState& state, DelayedRounds& held) {
  held.tick([&](const double* record) {
    tracking.use(state, load_bytes<Threshold>(record), record[kDoublesIn<Threshold>]);
  });
}

std::shared_ptr<SeriesModel> read_tracker(const ModelClass& /*kind*/, ByteReader& in) {
  TrackerArguments given{};
  if (in.version < 3) {
    given = {in.get<double>(), in.get<double>(), in.get<double>()};
    if (given.eta == 0) given.eta.reset();
  } else {
    read_options(in, given.fields(), {});
  }
  return std::make_shared<TrackerModel>(given);
}

TrackerState state_of(const TrackerModel& model) {
  const AccessGuard::Reader pass(model.guard);
  return load_bytes<TrackerState>(&model.state[kTracked]);
}

}  // namespace

extern const ModelClass kQuantileTracker{QuantileTracker::kName, 134, SeriesModel::read,
                                         read_tracker};

TrackerModel::TrackerModel(const TrackerArguments& given)
    : LiveModel(kQuantileTracker, std::vector<double>(kTrackerNumbers), kDoublesIn<Threshold>),
      tracking(given) {}

std::vector<double> TrackerModel::first_state() const {
  return std::vector<double>(kTrackerNumbers);
}

double TrackerModel::threshold(const double* packed) const {
  return tracking.threshold(load_bytes<TrackerState>(packed + kTracked)).published;
}

void TrackerModel::play(double* packed, DelayedRounds* held, std::span<const double> scores,
                        Delays delays, const TraceView& out) const {
  auto now = load_bytes<TrackerState>(packed + kTracked);
  double total = packed[kLoss];
  for (size_t r = 0; r < scores.size(); ++r) {
    const Threshold played = tracking.threshold(now);
    const double loss = pinball_loss(tracking.quantile, played.published, scores[r]);
    out.predictions[r] = played.published;
    if (!out.losses.empty()) out.losses[r] = loss;
    if (!std::isnan(loss)) total += loss;
    if (held == nullptr) {
      tracking.use(now, played, scores[r]);
      continue;
    }
    const std::span record = held->add(delays[r], kDoublesIn<Threshold> + 1);
    pack_into(record.data(), played);
    record.back() = scores[r];
    tick_scores(tracking, now, *held);
  }
  packed[kRounds] += static_cast<double>(scores.size());
  packed[kLoss] = total;
  pack_into(packed + kTracked, now);
}

double TrackerModel::issue(double* packed, DelayedRounds* held, double* ticket) const {
  auto now = load_bytes<TrackerState>(packed + kTracked);
  const Threshold played = tracking.threshold(now);
  pack_into(ticket, played);
  if (held != nullptr && held->size() > 0) {
    tick_scores(tracking, now, *held);
    pack_into(packed + kTracked, now);
  }
  return played.published;
}

LiveModel::Resolver TrackerModel::resolver() const {
  return [this](double* packed, const double* ticket, double score) {
    const auto played = load_bytes<Threshold>(ticket);
    auto now = load_bytes<TrackerState>(packed + kTracked);
    tracking.use(now, played, score);
    pack_into(packed + kTracked, now);
    return pinball_loss(tracking.quantile, played.published, score);
  };
}

void TrackerModel::check_outcomes(std::span<const double> scores,
                                  std::optional<size_t> first_row) const {
  require_all({first_row ? "scores" : "score", first_row.has_value(), first_row.value_or(0)},
              scores, scores.size(),
              "a score must be finite, and at most 1e100 in size; NaN marks a gap",
              [](double score) { return !(std::abs(score) > kLimit); });
}

void TrackerModel::write_settings(ByteWriter& out) const {
  write_options(out, TrackerArguments(tracking).fields());
}

void TrackerModel::read_state(ByteReader& in) {
  if (in.version >= 3) {
    in.doubles(state);
  } else {
    TrackerState old{};
    for (double* number : {&old.used, &old.covered, &state[kLoss], &old.reach, &old.level,
                           &old.spread, &old.peak, &old.record})
      in.field(*number);
    state[kRounds] = old.used;
    // It did not keep the least score. One that is too high is put right by the next that is lower.
    if (old.used > 0) old.least = std::max(tracking.threshold(old).aimed, 0.0);
    pack_into(&state[kTracked], old);
  }
  Tracking::require_valid(load_bytes<TrackerState>(&state[kTracked]));
}

void TrackerModel::read_ticket(ByteReader& in, std::span<double> ticket) const {
  in.doubles(ticket);
  require_finite("a waiting round", ticket);
  Tracking::require_valid(load_bytes<Threshold>(ticket.data()));
}

void learn_scores(TrackerModel& model, std::span<const double> scores, const GivenDelays& delay,
                  const TraceView& out, const std::function<void(size_t)>& progress) {
  constexpr size_t kScoresInChunk = size_t{1} << 18U;
  const AccessGuard::Writer pass(model.guard);
  const Delays delays(delay, scores.size());
  model.check_outcomes(scores, 0);
  delays.check(0, scores.size());
  for (size_t done = 0; done < scores.size();) {
    const size_t count = std::min(kScoresInChunk, scores.size() - done);
    model.play(model.state.data(), in_use(&model.delayed, delays), scores.subspan(done, count),
               delays.from(done), rows_of(out, scores.size(), done, count));
    done += count;
    if (progress) progress(done);
  }
}

}  // namespace detail

using namespace detail;

QuantileTracker::QuantileTracker(double quantile, std::optional<double> eta, double start)
    : Handle({std::make_shared<TrackerModel>(TrackerArguments{quantile, eta, start})}) {}

Trace QuantileTracker::learn(const Doubles& scores, const Delay& delay) {
  Trace trace = make_trace(scores.size(), {.predictions = true});
  std::vector<double> delays;
  learn_scores(model<TrackerModel>(), scores, as_doubles(delay, delays), view_of(trace));
  return trace;
}

double QuantileTracker::learn_one(double score) {
  auto& tracker = model<TrackerModel>();
  const AccessGuard::Writer pass(tracker.guard);
  tracker.check_outcomes({&score, 1}, std::nullopt);
  double played = 0;
  tracker.play(tracker.state.data(), in_use(&tracker.delayed, {}), {&score, 1}, {},
               {.predictions = {&played, 1}});
  return played;
}

double QuantileTracker::issue(const Key& key) {
  auto& tracker = model<TrackerModel>();
  const AccessGuard::Writer pass(tracker.guard);
  return tracker.issue(tracker.state.data(), &tracker.delayed, tracker.new_ticket(key));
}

double QuantileTracker::resolve(const Key& key, double score) {
  return model<LiveModel>().resolve(key, score);
}
void QuantileTracker::cancel(const Key& key) { model<LiveModel>().cancel(key); }
std::vector<Key> QuantileTracker::waiting() const { return model<LiveModel>().waiting(); }
double QuantileTracker::cumulative_loss() const { return model<LiveModel>().cumulative_loss(); }

double QuantileTracker::threshold() const {
  return model<TrackerModel>().tracking.threshold(state_of(model<TrackerModel>())).published;
}
double QuantileTracker::coverage() const {
  return Tracking::coverage(state_of(model<TrackerModel>()));
}
double QuantileTracker::coverage_bound() const {
  return Tracking::coverage_bound(state_of(model<TrackerModel>()));
}

}  // namespace ftrl
