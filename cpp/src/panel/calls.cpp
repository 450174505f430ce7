#include "panel/calls.hpp"

#include "engine/batch_driver.hpp"
#include "engine/trace.hpp"
#include "mixture/player.hpp"
#include "tracker/model.hpp"

namespace ftrl::detail::panel {
namespace {

DenseRows column_of(const double* values) { return {values, false, 0, 1}; }

/// With a `taker`, the rows are gradients for that learner.
void check_norms(const Input& input, size_t first, size_t end, const Engine* taker = nullptr) {
  const size_t dim = input.dense().dim;
  const auto squares = [&](size_t row, size_t count) {
    const void* const data = input.dense().slice(row, count).data;
    return input.dense().is_float
               ? common_kernels().squares32(static_cast<const float*>(data), count * dim)
               : common_kernels().squares64(static_cast<const double*>(data), count * dim);
  };
  const double most =
      taker == nullptr ? kMaxSquares : std::min(kMaxSquares, taker->algorithm->most_squares());
  if ((end - first) * dim < size_t{1} << 31U && squares(first, end - first) <= most) return;
  for (size_t row = first; row < end; ++row) {
    const double own = squares(row, 1);
    if (!(own <= kMaxSquares)) input.refuse_row(row);
    if (taker != nullptr && own > most)
      refuse_long_gradient(*taker, where("gradients", row), false);
  }
}

/// Plays a Learner's rows on an engine of its own, which takes each series' state in turn.
class EnginePlayer {
 public:
  enum : std::uint8_t { kRows, kHints, kLabels, kWeights };

  EnginePlayer(const Engine& untrained, std::string_view name, Labels labels,
               const Comparator& comparator)
      : engine_(std::make_shared<Engine>(*untrained.settings)),
        name_(name),
        labels_(labels),
        options_{.comparator = comparator} {}

  void operator()(const SeriesRows& its) {
    engine_->unpack(its.state);
    try {
      play_rows(its, 0, its.rows.size());
    } catch (const std::exception&) {
      find_stop(its);
    }
    engine_->pack(its.state);
  }

 private:
  void play_rows(const SeriesRows& its, size_t first, size_t count) {
    const size_t dim = engine_->dim();
    const auto rows = [&](size_t input) {
      return std::span(its.in[input] + first * dim, count * dim);
    };
    labels_.y = its.in[kLabels];
    labels_.weights = its.in[kWeights];
    play(*engine_, {name_, rows(kRows), rows_of(its.out, its.rows.size(), first, count), &options_,
                    its.in[kHints] != nullptr ? std::optional<Rows>(rows(kHints)) : std::nullopt,
                    from_row(labels_, first), its.first_row + its.rows[first]});
  }

  /// Row by row gives the same bits, and a message with the row's place in the call.
  void find_stop(const SeriesRows& its) {
    engine_->unpack(its.state);
    for (size_t r = 0; r < its.rows.size(); ++r) {
      try {
        play_rows(its, r, 1);
      } catch (const std::exception&) {
        throw StoppedAt(its.first_row + its.rows[r]);
      }
    }
  }

  std::shared_ptr<Engine> engine_;
  std::string_view name_;
  Labels labels_;
  RunOptions options_;
};

}  // namespace

void mix_series(PanelModel& model, const Keyed& keyed, const mixing::MixCall& call,
                const TraceView& out) {
  using namespace mixing;
  const MixtureSettings& settings = mixture_of(model);
  const MixInput input(settings, call);
  const auto make_player = [&] {
    return [&input, player = std::make_shared<MixturePlayer>(settings)](const SeriesRows& its) {
      const bool learns = input.y != nullptr;
      player->open(its.state);
      player->play(input.rows(its.in[0], its.in[1], its.in[2], its.in[3], its.rows.size()),
                   learns ? in_use(its.delayed, input.delays) : nullptr, its.out);
      if (learns) player->close(its.state);
    };
  };
  const Job job{
      .count = input.count(),
      .inputs = {input.forecasts.dense(), input.awake ? input.awake->dense() : DenseRows{},
                 column_of(input.y), column_of(input.delays.each)},
      .out = out,
      .check = [&](size_t first, size_t end) { input.check(first, end); },
      .make_player = make_player,
      .has_delays = input.delays.any()};
  call.y ? learn_job(model, keyed, job) : answer_job(model, keyed, job);
}

void track_series(PanelModel& model, const Keyed& keyed, std::span<const double> scores,
                  const GivenDelays& delay, const TraceView& out) {
  const auto& tracker = learner_as<TrackerModel>(model, "trackers");
  const Delays delays(delay, scores.size());
  const auto player = [&](const SeriesRows& its) {
    tracker.play(its.state, in_use(its.delayed, delays), {its.in[0], its.rows.size()},
                 delays.with(its.in[1]), its.out);
  };
  const auto check = [&](size_t first, size_t end) {
    tracker.check_outcomes(scores.subspan(first, end - first), first);
    delays.check(first, end);
  };
  learn_job(model, keyed,
            {.count = scores.size(),
             .inputs = {column_of(scores.data()), column_of(delays.each)},
             .out = out,
             .check = check,
             .make_player = [&] { return player; },
             .has_delays = delays.any()});
}

void find_thresholds(const PanelModel& model, const Keyed& keyed, std::span<double> out) {
  const auto& tracker = learner_as<TrackerModel>(model, "trackers");
  const auto player = [&](const SeriesRows& its) {
    std::ranges::fill(its.out.predictions, tracker.threshold(its.state));
  };
  answer_job(model, keyed,
             {out.size(),
              {},
              {.predictions = out},
              [](size_t /*first*/, size_t /*end*/) {},
              [&] { return player; }});
}

void play_series(PanelModel& model, const Keyed& keyed, const Rows& rows, std::span<const double> y,
                 const std::optional<Loss>& loss, const RunOptions& options, const TraceView& out) {
  const Engine& untrained = learner_as<Engine>(model, "dense learners");
  const std::string_view name = loss ? "X" : "gradients";
  const Input input = dense_input(untrained.dim(), {name, true}, rows, "a Panel");
  require_options(untrained, loss, options);
  const Labels labels =
      loss ? checked_labels(*loss, y, options.sample_weight, input.count(), true) : Labels{};
  std::optional<Input> hints;
  if (options.next_hints) {
    untrained.require_hints();
    hints.emplace(
        dense_input(untrained.dim(), {"next_hints", true}, *options.next_hints, "a Panel"));
    if (hints->count() != input.count()) refuse("next_hints must have a row for each gradient");
  }
  if (options.comparators) refuse("a Panel takes one comparator, and not one for each round");
  if (!out.regret.empty() || options.comparator) RegretQuery(untrained, options.comparator);
  const auto check = [&](size_t first, size_t end) {
    check_norms(input, first, end, loss ? nullptr : &untrained);
    if (hints) check_norms(*hints, first, end);
  };
  // Without curves, a comparator has had its only use.
  const Comparator comparator = out.regret.empty() ? std::nullopt : options.comparator;
  learn_job(model, keyed,
            {.count = input.count(),
             .inputs = {input.dense(), hints ? hints->dense() : DenseRows{}, column_of(labels.y),
                        column_of(labels.weights)},
             .out = out,
             .check = check,
             .make_player = [&] { return EnginePlayer(untrained, name, labels, comparator); },
             .may_stop = true});
}

void predict_series(const PanelModel& model, const Keyed& keyed, const Rows& rows,
                    std::span<double> out) {
  const auto& untrained = learner_as<Engine>(model, "dense learners");
  untrained.require_predictions();
  const Input input = dense_input(untrained.dim(), {"X", true}, rows, "a Panel");
  const auto make_player = [&] {
    return [learner = Learner(ModelPointer{untrained.copy()})](const SeriesRows& its) {
      engine_of(learner).unpack(its.state);
      learner.predict(std::span(its.in[0], its.rows.size() * learner.dim()), its.out.predictions);
    };
  };
  answer_job(model, keyed,
             {input.count(),
              {input.dense()},
              {.predictions = out},
              [&](size_t first, size_t end) { check_norms(input, first, end); },
              make_player});
}

}  // namespace ftrl::detail::panel
