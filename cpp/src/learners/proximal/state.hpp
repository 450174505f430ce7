#pragma once

#include "weights/kernels.hpp"

namespace ftrl::detail {

struct ProximalConstants {
  double inverse_alpha, beta, l1;
  double least_curvature;  // beta / alpha + l2
  double rate_decay;
  bool fit_intercept;
};

struct ProximalState : Core, ProximalConstants {
  double* pairs;  // z and sqrt(n) side by side, so that a coordinate costs one cache miss
  double* intercept_pair;
  /// Scratch: what a sparse round has gathered for the entries of its row.
  double *row_z, *row_root, *row_weight;
};

FTRL_DECLARE_KERNELS(LearnerKernels, kProximalKernels)
FTRL_DECLARE_KERNELS(SlotKernels<ProximalConstants>, kProximalSoftmax)

}  // namespace ftrl::detail
