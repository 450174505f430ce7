#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

struct L2State : Core {
  double* hint;  // the guess that the action was made with
};

// The action has a closed form on the reals, and on a ball about x0, where it is "radial":
// x = x0 - step * G. It has another on a box, where it is "clipped": x = clip(x0 - eta * G).
// Elsewhere it is projected.
FTRL_DECLARE_KERNELS(LearnerKernels, kClosedFormKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kProjectedKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kSimplexKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kHintedKernels)

}  // namespace ftrl::detail
