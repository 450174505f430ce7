// The C++ interface. The arithmetic is compared with a reference in the Python tests.
#include <algorithm>
#include <array>
#include <ftrl/ftrl.hpp>
#include <limits>
#include <stdexcept>

#include "zoo.hpp"

using check::near;
using Vector = std::vector<double>;

TEST(unit_disc_by_hand) {
  ftrl::FTRL learner(2, ftrl::Ball(1.0), {.eta = 0.25});
  const ftrl::Trace trace =
      learner.run(Vector{3, 4, -3, 0, 3, 0}, {.actions = true, .regret = true});
  CHECK(near(trace.actions[2], -0.6) && near(trace.actions[5], -1));
  CHECK(near(learner.cumulative_loss(), 9.0 / 5));
  CHECK(near(learner.regret(), 34.0 / 5) && trace.regret.back() == learner.regret());
  CHECK(near(learner.regret_bound(), 59.0 / 8) && trace.bound.back() == learner.regret_bound());
}

template <class Number>
std::vector<double> results_from() {
  using namespace ftrl;
  using List = std::vector<Number>;
  const List row{3, 4};
  const List labels{1, 0};
  const List rows{1, 2, -3, 4};
  const std::array at{0, 1};
  FTRL learner(2, Box(List{-9, -9}, 9), {.eta = Number{1}, .regularizer = L2(row)});
  learner.step(row);
  learner.step(row, row);
  learner.update(row, at);
  learner.run(CsrView(std::array{0, 2}, at, row));
  const Trace trace =
      learner.learn(rows, labels, losses::Squared(),
                    {.actions = true, .regret = true, .comparator = row, .sample_weight = row});
  FTRLProximal warm(2, {.start = row});
  Mixture mixture(2);
  mixture.learn(rows, labels, {.delay = 1});
  return {trace.regret.back(),
          trace.average_action(row)[0],
          learner.regret(row),
          learner.learn_one(row, 1, losses::Squared()),
          warm.snapshot().predict_one(row),
          mixture.issue(1, row, labels),
          QuantileTracker(0.5).learn(rows, 1).losses.back(),
          project(Ball(1), row)[0],
          OGD(2, Ball(1), Rates(List{2, 1})).step(row)[0]};
}

TEST(floats_and_whole_numbers_are_taken_wherever_doubles_are) {
  CHECK(results_from<float>() == results_from<double>());
  CHECK(results_from<int>() == results_from<double>());
  const Vector row{3, 4};
  ftrl::FTRL learner(2, ftrl::Reals(), {.eta = 1});
  learner.step({3, 4});
  CHECK(learner.step({row.data(), 2})[1] == -8 && learner.step({row.begin(), row.end()})[1] == -12);
  const ftrl::Trace trace = learner.run({1, 0, 0.5, 0}, {.regret = true, .comparator = {1, 0}});
  CHECK(trace.losses == Vector{-9, -5} && trace.regret.back() == learner.regret({1, 0}));
  CHECK(check::throws<std::invalid_argument>(
      [&] { ftrl::Mixture(2).learn(row, {1}, {.delay = -1}); }, "delay"));
}

TEST(coin_betting_mirror_descent_and_dynamic_regret_by_hand) {
  ftrl::CoinBetting bettor(1, {.gradient_bound = 1});
  const ftrl::Trace trace = bettor.run(
      Vector{-1, -1, 1, -1}, {.actions = true, .regret = true, .comparators = Vector{1, 1, 0, 0}});
  CHECK(trace.actions == Vector{0, 0.5, 1, 0.125});
  CHECK(trace.regret == Vector{1, 1.5, 2.5, 2.375} && trace.bound.empty());
  CHECK(check::throws<std::invalid_argument>([&] { bettor.step({2}); }, "gradient_bound"));
  bettor.learn_one({1}, 0, ftrl::losses::Absolute());
  CHECK(check::throws<std::invalid_argument>([&] { (void)bettor.best_action(); }, "tangents"));
  CHECK(near(ftrl::OGD(2, ftrl::Simplex(), std::log(3), ftrl::Entropy()).step({1, 0})[0], 0.25));
}

TEST(bad_input_changes_nothing) {
  ftrl::FTRL learner(3, ftrl::Ball(2.0, {1, 2, 3}));
  Vector rows = check::noise(3000);
  learner.run(rows);
  const Vector before = learner.action();
  rows.back() = std::numeric_limits<double>::quiet_NaN();
  CHECK(check::throws<std::invalid_argument>([&] { learner.run(rows); }, "row 999"));
  CHECK(check::throws<std::invalid_argument>([&] { learner.run(Vector(4)); }, "whole rows"));
  CHECK(check::throws<std::invalid_argument>([&] { learner.step(Vector(2)); }, "3 entries"));
  Vector short_output(1);
  CHECK(check::throws<std::invalid_argument>(
      [&] { learner.run(Vector(6), ftrl::TraceView{.losses = short_output}); }));
  CHECK(learner.rounds() == 1000 && learner.action() == before);
}

TEST(the_action_may_be_fed_back_as_the_gradient) {
  ftrl::FTRL aliased(20, ftrl::Ball(1.0), {.regularizer = ftrl::L2(0.5)});
  ftrl::FTRL copied = aliased;
  auto x = aliased.step(check::noise(20));
  copied.step(check::noise(20));
  for (int round = 0; round < 5; ++round) {
    x = aliased.step(x);
    copied.step(copied.action());
  }
  CHECK(std::ranges::equal(x, copied.action()));
}

TEST(domains_project) {
  const Vector far{1e200, 1e200};
  CHECK(near(ftrl::project(ftrl::Ball(), far)[0], std::sqrt(0.5)));
  CHECK(ftrl::project(ftrl::Box({0, 1}, 2), Vector{-1, 5}) == Vector{0, 2});
  CHECK(!ftrl::contains(ftrl::Ball(), far) && ftrl::contains(ftrl::Reals(), far));
}

TEST(a_mirror_map_in_cpp_equals_l2) {
  const auto argmin = [](std::span<const double> theta, std::span<double> x) {
    ftrl::project(ftrl::Ball(), theta, x.size(), x);
  };
  const auto value = [](std::span<const double> x) { return (x[0] * x[0] + x[1] * x[1]) / 2; };
  const ftrl::Rates eta([](std::uint64_t t) { return 0.25 / static_cast<double>(t); });
  ftrl::FTRL mine(2, ftrl::Ball(), {.eta = eta, .regularizer = ftrl::MirrorMap(argmin, value)});
  ftrl::FTRL built_in(2, ftrl::Ball(), {.eta = eta});
  CHECK(near(mine.run(check::noise(40), {.actions = true}).average_action()[1],
             built_in.run(check::noise(40), {.actions = true}).average_action()[1]));
  CHECK(near(mine.regret(), built_in.regret()) &&
        near(mine.regret_bound(), built_in.regret_bound()));
}

TEST(proximal_by_hand_on_a_csr_view) {
  ftrl::FTRLProximal model(2, {.alpha = 1, .l1 = 0.25, .l2 = 0.5});
  const std::vector<int> indptr{0, 1, 3, 4};
  const std::vector<int> indices{0, 1, 0, 1};
  const std::vector<float> values{1, 2, 1, 1};
  const ftrl::Trace trace = model.learn(ftrl::CsrView(indptr, indices, values), Vector{1, 0, 1},
                                        ftrl::losses::Logistic());
  CHECK(trace.predictions[1] == 0.125 && near(model.action()[1], -0.103524991713));
  CHECK(model.nonzero().indices == std::vector<std::int64_t>{1});
}

TEST(proximal_starts_from_a_vector_or_from_nonzero) {
  const ftrl::FTRLProximal first(3, {.start = Vector{0, 2, 0}});
  ftrl::FTRLProximal second(3, {.alpha = 1, .l1 = 1, .rate_decay = 0.5, .start = first.nonzero()});
  CHECK(second.action() == Vector{0, 2, 0} && second.step(Vector{0, 3, 0})[1] == 1.25);
  CHECK(check::throws<std::invalid_argument>(
      [] { return ftrl::FTRLProximal(2, {.start = Vector{1}}); }, "start"));
}

TEST(normalized_by_hand) {
  ftrl::NormalizedFTRL model(2, {.alpha = 2, .track_regret = true});
  const ftrl::Trace trace = model.learn(Vector{1, 100, 1, 0, 1, -400, 1, 200}, Vector{3, 1, -7, 5},
                                        ftrl::losses::Squared());
  CHECK(near(trace.predictions[3], 0.826826280366));
  CHECK(std::abs(model.regret_bound(Vector{1, 0.02}) - 50.6108118387) < 1e-9);
  CHECK(check::throws<std::invalid_argument>([&] { return model.eta(); }, "no eta"));
  CHECK(check::throws<std::invalid_argument>([&] { return model.gradient_sum(); }, "no sums"));
  CHECK(check::throws<std::invalid_argument>([&] { return model.squared_gradient_sum(); },
                                             "no sums"));
}

TEST(a_learner_refuses_just_what_it_does_not_support) {
  using enum ftrl::Capability;
  const Vector row{1, 2};
  for (ftrl::Learner& learner : zoo(2)) {
    const auto works = [](auto&& call) { return !check::throws<std::invalid_argument>(call); };
    CHECK(works([&] { learner.step(row); }) == learner.supports(kGradients));
    CHECK(works([&] { learner.update(row, std::vector{0, 1}); }) == learner.supports(kGradients));
    CHECK(works([&] { learner.run(row); }) == learner.supports(kGradients));
    CHECK(works([&] { learner.step(row, row); }) == learner.supports(kHints));
    CHECK(works([&] { return learner.predict(row); }) == learner.supports(kPredictions));
    CHECK(works([&] { return learner.regret(); }) == learner.supports(kRegret));
  }
}

TEST(eta_is_as_the_header_says) {
  CHECK(std::isinf(ftrl::FTRLProximal(2).eta()) && std::isinf(ftrl::FTL(2, ftrl::Ball()).eta()));
  CHECK(std::isinf(ftrl::StronglyConvexFTL(2, ftrl::Ball(), 1.0).eta()));
  CHECK(check::throws<std::invalid_argument>([] { return ftrl::NormalizedFTRL(2).eta(); }));
  CHECK(check::throws<std::invalid_argument>(
      [] { return ftrl::FTRL(2, ftrl::Ball(), {.eta = ftrl::AdaGrad()}).eta(); }));
}

TEST(ridge_by_hand) {
  ftrl::OnlineRidge model(2);
  const ftrl::Trace trace = model.learn(Vector{1, 0, 1, 1}, Vector{1, 2});
  CHECK(check::near(trace.predictions[1], 0.5) && check::near(model.learn_one(Vector{1, 2}, 4), 2));
  CHECK(check::near(model.regret(Vector{1, 1}), 3.125));
}

TEST(caps_starts_and_discounts_by_hand) {
  CHECK(check::near(ftrl::project(ftrl::Simplex(0.5), Vector{0.9, 0.3, 0.2, -1})[1], 0.3));
  CHECK(ftrl::FTL(2, ftrl::Box(0, 1), {0.25, 0.5}).step(Vector{-1, 0})[1] == 0.5);
  CHECK(ftrl::OGD(1, ftrl::Reals(), 1.0, 3.0).step(Vector{1})[0] == 2);
  CHECK(ftrl::FTRL(1, ftrl::Reals(), {.eta = 1.0, .discount = 0.5}).step(Vector{8})[0] == -4);
}

TEST(a_view_may_have_one_curve_alone) {
  const Vector rows = check::noise(3 * size_t{700});
  ftrl::FTRL both(3, ftrl::Box(-1, 1));
  ftrl::FTRL one = both;
  Vector bound(700);
  one.run(rows, ftrl::TraceView{.bound = bound});
  CHECK(bound == both.run(rows, {.regret = true}).bound);
}
