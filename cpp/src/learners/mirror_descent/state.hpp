#pragma once

#include "learners/entropy/state.hpp"

namespace ftrl::detail {

struct MirrorDescentState : EntropyState {
  double* steps;  // the sum of eta_t (g_t - min g_t)
};
FTRL_DECLARE_KERNELS(LearnerKernels, kMirrorDescentKernels)

}  // namespace ftrl::detail
