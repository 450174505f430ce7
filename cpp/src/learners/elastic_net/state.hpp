#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

struct ElasticNetState : Core {
  double l1, l2;  // for each round
};

FTRL_DECLARE_KERNELS(LearnerKernels, kElasticNetKernels)

}  // namespace ftrl::detail
