#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

/// V times the wealth is `stake` less totals.linear, so G is the only array.
struct CoinState : Core {
  double stake;                    // V times the first wealth
  double inverse, inverse_square;  // 1 / V and 1 / V^2
  double most_squares;             // of a gradient
};
FTRL_DECLARE_KERNELS(LearnerKernels, kCoinKernels)

}  // namespace ftrl::detail
