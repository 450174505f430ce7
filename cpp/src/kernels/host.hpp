// The host's way to the kernels.
#pragma once

#include "kernels/interface.hpp"
#include "simd/dispatch.hpp"

namespace ftrl::detail {

inline const CommonKernels& common_kernels() { return FTRL_KERNELS(kCommonKernels); }

}  // namespace ftrl::detail
