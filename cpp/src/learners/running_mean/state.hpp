#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

struct MeanState : Core {
  double mu, inverse_mu;
  double prior_weight;  // 1 / eta
  bool shrinks;         // whether that is above 0
  double* origin;       // z_1
  double* mean;         // of z - z_1
  double* previous;     // scratch for the action before the round
};

FTRL_DECLARE_KERNELS(LearnerKernels, kQuadraticKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kStronglyConvexKernels)

}  // namespace ftrl::detail
