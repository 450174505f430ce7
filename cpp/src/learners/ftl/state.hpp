#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

FTRL_DECLARE_KERNELS(LearnerKernels, kFtlKernels)

}  // namespace ftrl::detail
