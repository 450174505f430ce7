// Mixture, QuantileTracker and Panel, as a C++ program uses them.
#include <ftrl/ftrl.hpp>
#include <numeric>
#include <sstream>

#include "check.hpp"

using check::bytes_of;

namespace {

template <class Model>
Model reloaded(const Model& model) {
  std::istringstream in(bytes_of(model));
  return ftrl::load_as<Model>(in);
}

struct Interrupt : std::exception {};

void interrupt_midway(std::size_t done) {
  if (done > 0) throw Interrupt();
}

}  // namespace

TEST(a_mixture_plays_the_worked_example) {
  ftrl::Mixture mix({"a", "b", "c"}, ftrl::losses::Squared(), ftrl::rules::MLPoly());
  const double absent = std::nan("");
  const std::vector<double> forecasts{0, 1, 4, 0, 1, 4, absent, 1, 4, 0, 1, 4};
  const std::vector<float> awake{1, 1, 1, 1, 0.5, 1, 1, 1, 1, 1, 1, 1};
  const ftrl::Trace trace = mix.learn(forecasts, std::vector{1.0, 3.0, 2.0, 1.0},
                                      {.awake = awake, .actions = true, .regret = true});
  CHECK(std::abs(trace.predictions[3] - 2.34849676917) < 1e-10);
  CHECK(std::abs(mix.regret_bound()[2] - 19.430339505) < 1e-8);
  CHECK(trace.actions[6] == 0 && trace.regret.back() == mix.regret()[2]);
  const std::vector<double> weights = mix.weights();
  CHECK(check::near(mix.predict(std::vector{0.0, 1.0, 0.0})[0], weights[1]));
  CHECK(mix.dim() == 3 && mix.names()[1] == "b" && mix.rounds() == 4);
}

TEST(waiting_rounds_survive_a_save_and_a_copy) {
  for (const std::size_t dim : {1, 3, 8, 13}) {
    const std::vector<double> forecasts = check::noise(9 * dim);
    const std::vector<std::size_t> delays{0, 3, 9, 1, 1, 0, 7, 2, 2};
    ftrl::Mixture mix(dim);
    mix.learn(forecasts, check::noise(9, 2), {.delay = delays});
    mix.issue(7, std::span(forecasts).first(dim));
    mix.issue("7", std::span(forecasts).last(dim));
    std::vector copies{mix, reloaded(mix)};
    for (ftrl::Mixture& copy : copies) {
      CHECK(copy.waiting() == std::vector<ftrl::Key>{7, "7"});
      copy.resolve(std::uint64_t{7}, 0.5);
      copy.cancel("7");
      copy.learn(forecasts, check::noise(9, 3));
    }
    CHECK(bytes_of(copies[0]) == bytes_of(copies[1]) && mix.waiting().size() == 2);
    CHECK(check::throws<std::invalid_argument>([&] { copies[0].cancel(7); }, "unknown"));
  }
}

TEST(a_live_panel_has_the_bits_of_its_backtest) {
  using namespace std::chrono;
  constexpr std::size_t kDays = 30;
  const std::vector<double> forecasts = check::noise(3 * kDays);
  const std::vector<double> y = check::noise(kDays, 2);
  const ftrl::Key series = std::vector<ftrl::KeyPart>{"north", 2};
  const auto day = [](std::size_t t) {
    return std::vector<ftrl::Key>{year_month_day(sys_days(2024y / 1 / 1) + days(t))};
  };
  ftrl::Panel mixtures(ftrl::Mixture(3, ftrl::losses::Squared(), std::nullopt, 0.9));
  ftrl::Panel trackers(ftrl::QuantileTracker(0.9));
  const ftrl::Trace tested =
      ftrl::Panel(mixtures).learn(std::vector(kDays, series), forecasts, y, {.delay = 2U});
  const ftrl::Trace tracked = ftrl::QuantileTracker(0.9).learn(y, 2U);
  const std::vector keys{series};
  for (std::size_t t = 0; t < kDays; ++t) {
    const ftrl::Trace issued = mixtures.issue(keys, day(t), std::span(forecasts).subspan(3 * t, 3));
    CHECK(issued.predictions[0] == tested.predictions[t] && issued.upper[0] == tested.upper[t]);
    CHECK(trackers.issue(keys, day(t))[0] == tracked.predictions[t]);
    for (ftrl::Panel* panel : {&mixtures, &trackers}) {
      *panel = reloaded(*panel);
      if (t >= 2) panel->resolve(keys, day(t - 2), std::span(y).subspan(t - 2, 1));
    }
  }
  mixtures.cancel(keys, day(kDays - 2));
  CHECK(mixtures.waiting() == std::vector{std::pair(series, day(kDays - 1)[0])});
  CHECK(std::get<ftrl::Mixture>(mixtures.at(series)).margin() > 0.0 && !ftrl::Mixture(2).margin());
  CHECK(check::throws<std::invalid_argument>(
      [&] { mixtures.cancel(keys, day(0)); },
      "2024-01-01, which is unknown in the series ('north', 2)"));
}

TEST(a_panel_takes_each_kind_of_learner) {
  const std::vector<std::string> keys{"s1", "s10", "s1", "s1"};
  const std::vector<double> rows = check::noise(8);
  const std::vector<double> y = check::noise(4, 2);

  ftrl::Panel mixtures(ftrl::Mixture(2));
  CHECK(mixtures.learn(keys, rows, y, {.delay = 1U}).predictions[2] == (rows[4] + rows[5]) / 2);
  CHECK(std::get<ftrl::Mixture>(reloaded(mixtures).at("s1")).rounds() == 3);
  CHECK(mixtures.predict(std::vector{5}, std::vector{1.0, 3.0}, {.allow_new = true})[0] == 2);
  CHECK(mixtures.keys() == std::vector<ftrl::Key>{"s1", "s10"} && !mixtures.contains(5));
  CHECK(check::throws<std::invalid_argument>([&] { mixtures.run(keys, rows); }, "another learner"));

  ftrl::QuantileTracker tracker(0.9);
  ftrl::Panel trackers(tracker);
  trackers.learn(keys, y);
  tracker.learn(std::vector{y[0], y[2]});
  tracker.learn_one(y[3]);
  CHECK(trackers.predict(keys)[0] == reloaded(tracker).threshold());

  ftrl::FTRL learner(2, ftrl::Ball(1.0));
  ftrl::Panel learners(learner);
  learners.run(keys, rows);
  learners.learn(keys, rows, y, ftrl::losses::Squared());
  learner.step(std::span(rows).subspan(2, 2));
  learner.learn_one(std::span(rows).subspan(2, 2), y[1], ftrl::losses::Squared());
  CHECK(bytes_of(std::get<ftrl::Learner>(ftrl::Panel(learners).at("s10"))) == bytes_of(learner));
  CHECK(learners.predict(keys, rows)[1] == learner.predict(rows)[1] && learners.rounds() == 8);
}

TEST(an_interrupt_leaves_the_first_rows_learned) {
  constexpr std::size_t kRows = 6000;
  constexpr std::size_t kDim = 1000;
  const std::vector<double> forecasts = check::noise(kRows * kDim);
  const std::vector<double> y = check::noise(kRows, 2);
  std::vector<int> keys(kRows);
  for (std::size_t r = 0; r < kRows; ++r) keys[r] = static_cast<int>(r % 7 + r / 500);
  const ftrl::Mixture fresh(kDim, ftrl::losses::Squared(), ftrl::rules::MLPoly());
  const auto check_interrupt = [&](auto model, std::size_t delay, auto learn) {
    auto expected = model;
    try {
      learn(model, kRows, {.delay = delay, .threads = 2, .progress = interrupt_midway});
    } catch (const Interrupt&) {
      learn(expected, model.rounds(), {.delay = delay});
    }
    CHECK(model.rounds() > 0 && model.rounds() < kRows && bytes_of(model) == bytes_of(expected));
  };
  for (const std::size_t delay : {0, 2}) {
    check_interrupt(
        fresh, delay, [&](auto& mix, std::size_t rows, const ftrl::MixOptions& options) {
          mix.learn(std::span(forecasts).first(rows * kDim), std::span(y).first(rows), options);
        });
    check_interrupt(ftrl::Panel(fresh), delay,
                    [&](auto& panel, std::size_t rows, const ftrl::MixOptions& options) {
                      panel.learn(std::span(keys).first(rows),
                                  std::span(forecasts).first(rows * kDim), std::span(y).first(rows),
                                  options);
                    });
  }
}

TEST(a_panel_on_two_threads_has_the_bits_of_one) {
  std::vector<std::int64_t> keys(20000);
  std::iota(keys.begin(), keys.end(), 0);
  for (std::int64_t& key : keys) key = key * key % 997;
  const std::vector<double> rows = check::noise(3 * keys.size());
  ftrl::Panel one(ftrl::OGD(3, ftrl::Ball(1.0)));
  ftrl::Panel two = one;
  CHECK(one.run(keys, rows).losses == two.run(keys, rows, {.threads = 2}).losses);
  CHECK(bytes_of(one) == bytes_of(two));
}
