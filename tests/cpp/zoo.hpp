// A learner for each kernel.
#pragma once

#include <algorithm>
#include <ftrl/ftrl.hpp>
#include <sstream>
#include <vector>

#include "check.hpp"
#include "engine/engine.hpp"
#include "engine/settings.hpp"

inline std::vector<ftrl::Learner> chosen_learners(std::size_t dim) {
  using namespace ftrl;
  const std::vector<double> center = check::noise(dim, 7);
  const Box box(-1, 1);
  std::vector<Learner> all{
      FTRL(dim),
      FTRL(dim, box),
      FTRL(dim, Box(center, 2), {.eta = InverseSqrt(0.5), .average = true}),
      FTRL(dim, Ball(), {.eta = Doubling(2)}),
      FTRL(dim, Ball(0.5, center), {.eta = Rates{0.5, 0.25}}),
      FTRL(dim, Ball(), {.regularizer = L2(center)}),
      FTRL(dim, L1Ball(), {.eta = Tuned(50, 1)}),
      FTRL(dim, Simplex()),
      FTRL(dim, Simplex(), {.regularizer = Entropy()}),
      FTRL(dim, box, {.eta = AdaGrad()}),
      FTRL(dim, Ball(), {.eta = AdaGrad()}),
      FTRL(dim, Reals(), {.regularizer = ElasticNet(0.1, 0.1)}),
      FTL(dim, L1Ball()),
      FTL(dim, Simplex()),
      OGD(dim, Ball()),
      OGD(dim, Simplex(), 0.5, Entropy()),
      CoinBetting(dim, {.gradient_bound = 1000}),
      CoinBetting(dim, {.gradient_bound = 1000, .wealth = 50, .center = center}),
      FTRLProximal(dim, {.l1 = 0.1, .fit_intercept = true}),
      FTRLProximal(dim, {.track_regret = true}),
      FTRLProximal(dim, {.rate_decay = 0.9, .start = center}),
      NormalizedFTRL(dim),
      NormalizedFTRL(dim, {.fit_intercept = true, .rate_decay = 0.9, .track_regret = true}),
      FTRL(dim, Simplex(), {.eta = 0.5, .regularizer = Entropy()}),
      StronglyConvexFTL(dim, box, 2.0),
      QuadraticFTL(dim, Ball()),
      FTRL(dim, Simplex(1.5 / static_cast<double>(dim))),
      FTL(dim, Simplex(1.5 / static_cast<double>(dim)), center),
      FTRL(dim, box, {.discount = 0.01}),
      FTRL(dim, Ball(), {.eta = 0.5, .discount = 0.99}),
      FTRL(dim, Simplex(), {.eta = 0.5, .regularizer = Entropy(), .discount = 0.01}),
      FTRL(dim, Simplex(), {.eta = 0.5, .regularizer = Entropy(), .discount = 0.99}),
      OnlineRidge(dim, {.discount = 0.9, .vaw = true, .fit_intercept = true}),
  };
  if (dim < 200) all.push_back(OnlineRidge(dim));  // a second wide one is slow under the sanitizers
  return all;
}

/// Those above, and any other class in the registry with its default settings.
inline std::vector<ftrl::Learner> zoo(std::size_t dim) {
  using namespace ftrl::detail;
  std::vector<ftrl::Learner> all = chosen_learners(dim);
  for (const Family* family : families()) {
    const auto family_in = [](const auto& learner) { return &engine_of(learner).settings->family; };
    if (family->make == nullptr || std::ranges::count(all, family, family_in) > 0) continue;
    const auto settings = family->default_settings(*family);
    settings->dim = dim;
    all.push_back(ftrl::Learner(ModelPointer{new_learner(*settings)}));
  }
  return all;
}

inline std::vector<ftrl::Learner> zoo_with(ftrl::Capability capability, std::size_t dim) {
  std::vector<ftrl::Learner> all = zoo(dim);
  std::erase_if(all, [&](const ftrl::Learner& learner) { return !learner.supports(capability); });
  return all;
}

inline auto players(std::size_t dim) { return zoo_with(ftrl::Capability::kGradients, dim); }
inline auto predictors(std::size_t dim) { return zoo_with(ftrl::Capability::kPredictions, dim); }

/// `wanted`, if the learner takes it.
inline ftrl::Loss loss_for(const ftrl::Learner& learner, const ftrl::Loss& wanted) {
  using namespace ftrl::detail;
  return has(engine_of(learner).binding.can.losses, wanted) ? wanted : ftrl::losses::Squared();
}

/// A round for each row, in whichever way the learner takes them.
inline ftrl::Trace train(ftrl::Learner& learner, const std::vector<double>& rows) {
  if (learner.supports(ftrl::Capability::kGradients)) return learner.run(rows);
  return learner.learn(rows, check::noise(rows.size() / learner.dim()), ftrl::losses::Squared());
}

inline ftrl::Learner reloaded(const ftrl::Learner& learner) {
  std::stringstream stream;
  learner.save(stream);
  return ftrl::load(stream);
}
