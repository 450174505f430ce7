#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

constexpr size_t kMostRidgeColumns = 4096;
/// The inverse of the intercept's penalty, which is too slight to change a digit.
constexpr double kInterceptVariance = 1e200;

/// A = U' D U is the penalty plus the sum of the rows' weighted outer products, for a diagonal D
/// and an upper triangular U with ones on its diagonal. The action solves U x = z.
///
/// The unknowns are the intercept, if there is one, and then the weights. z is the column of U that
/// follows theirs. Rows of U come in panels of kPadding. Those of a panel start at the column where
/// it meets the diagonal, end at `width`, and hold zeros on and below the diagonal.
struct RidgeState : Core {
  size_t first;     // the place of the first weight among the unknowns
  size_t unknowns;  // first + dim
  size_t width;     // unknowns + 1, rounded up to kPadding
  bool vaw;
  double* factor;        // U
  double* variances;     // 1 / D
  double* penalties;     // on each weight
  double most_variance;  // the inverse of the least that a penalty can fade to

  // Under a discount, round t tops up the penalties of the weights j = t mod cycle by `top_up`.
  double discount, top_up;
  size_t cycle;

  // Scratch of `width` entries.
  double *row, *spare;
};

FTRL_DECLARE_KERNELS(LearnerKernels, kRidgeKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kVawKernels)

}  // namespace ftrl::detail
