#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

struct AdaGradState : Core {
  Broadcast scale;
  double* squares;       // of each coordinate's gradients
  double* rate;          // of the next action; 0 where there have been only zeros
  double* charged_rate;  // the rate at which the certificate charged the last round
  /// The coordinates at which charged_rate may differ from rate, and how many they are.
  std::int32_t* behind;
  size_t* behind_count;
};
constexpr size_t kAllBehind = ~size_t{0};

FTRL_DECLARE_KERNELS(LearnerKernels, kAdaGradBoxKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kAdaGradBallKernels)

}  // namespace ftrl::detail
