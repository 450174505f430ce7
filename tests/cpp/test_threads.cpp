#include <atomic>
#include <thread>

#include "zoo.hpp"

TEST(two_threads_never_corrupt_one_learner) {
  ftrl::FTRL shared(50, ftrl::Box(-1, 1));
  const std::vector<double> rows(std::size_t{50} * 20, 1.0);
  std::atomic<std::uint64_t> played = 0;
  const auto work = [&] {
    for (int call = 0; call < 500; ++call) {
      if (!check::throws<std::runtime_error>([&] { shared.run(rows); }, "in use")) played += 20;
      check::throws<std::runtime_error>([&] { return shared.regret(); });
    }
  };
  std::thread other(work);
  work();
  other.join();
  CHECK(shared.rounds() == played &&
        shared.gradient_sum() == std::vector(50, static_cast<double>(played)));
}

TEST(threads_may_predict_at_once) {
  const std::vector<double> rows = check::noise(3000);
  const std::vector<int> indices{9, 2, 9};
  for (ftrl::Learner& model : predictors(30)) {
    model.run(rows);
    const auto predict = [&] {
      return std::pair(model.predict(rows), model.predict_one(std::span(rows).first(3), indices));
    };
    decltype(predict()) theirs;
    std::thread other([&] { theirs = predict(); });
    const auto mine = predict();
    other.join();
    CHECK(mine == theirs);
  }
}

TEST(threads_within_a_run_change_no_bit) {
  constexpr std::size_t kDim = 33000;
  const std::vector<double> rows = check::noise(70 * kDim);
  for (const ftrl::Domain& domain : {ftrl::Domain(ftrl::Ball()), ftrl::Domain(ftrl::Box(-1, 1))}) {
    for (const ftrl::Rate& eta : {ftrl::Rate(0.1), ftrl::Rate(ftrl::Adaptive())}) {
      ftrl::FTRL one(kDim, domain, {.eta = eta});
      ftrl::FTRL several = one;
      CHECK(several.run(rows, {.threads = 4}).losses == one.run(rows).losses);
      CHECK(several.action() == one.action());
    }
  }
}
