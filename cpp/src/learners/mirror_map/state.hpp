#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

struct MirrorMapState : Core {
  double* squares;  // where a round leaves its squared Euclidean norm
};
FTRL_DECLARE_KERNELS(LearnerKernels, kMirrorKernels)

}  // namespace ftrl::detail
