#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

FTRL_DECLARE_KERNELS(LearnerKernels, kOgdKernels)

}  // namespace ftrl::detail
