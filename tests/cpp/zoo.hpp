// A learner for each kernel.
#pragma once

#include <ftrl/ftrl.hpp>
#include <vector>

#include "check.hpp"

/// Those that can `learn` come first, and the last two cannot.
inline std::vector<ftrl::Learner> zoo(std::size_t dim) {
  using namespace ftrl;
  const std::vector<double> center = check::noise(dim, 7);
  const Box box(-1, 1);
  return {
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
      FTRLProximal(dim, {.l1 = 0.1, .fit_intercept = true}),
      FTRLProximal(dim, {.track_regret = true}),
      StronglyConvexFTL(dim, box, 2.0),
      QuadraticFTL(dim, Ball()),
  };
}

inline std::vector<ftrl::Learner> predictors(std::size_t dim) {
  std::vector<ftrl::Learner> all = zoo(dim);
  all.erase(all.end() - 2, all.end());
  return all;
}
