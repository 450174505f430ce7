// The learners. Each is a way to construct a Learner; 1 <= dim < 2^31.
#pragma once

#include <cstddef>

#include "ftrl/learner.hpp"
#include "ftrl/rates.hpp"
#include "ftrl/regularizers.hpp"

namespace ftrl {

struct FTRLOptions {
  Rate eta = Adaptive();
  Regularizer regularizer = L2();
};

/// Follow the regularised leader: plays the minimiser over the domain of <G, x> + R(x) / eta.
///
///     ftrl::FTRL learner(8, ftrl::Ball(1.0), {.eta = 0.1});
class FTRL : public Learner {
 public:
  explicit FTRL(std::size_t dim, Domain domain = Reals(), FTRLOptions options = {});
};

}  // namespace ftrl
