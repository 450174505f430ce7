// Drives the fused kernels over many rows, a block of rows and columns at a time.
#pragma once

#include "engine.hpp"
#include "input.hpp"

namespace ftrl::detail {

/// Whether `play_blocks` can take the next round. The rest is for FusedKernels::round.
bool suits_blocks(const Model& model);

/// Checks the rows as it goes: after a fault the state is spoilt, and must be rolled back.
/// Fault::kBadRow comes with the exact row, and Fault::kOverflow with an earlier one.
Stop play_blocks(Engine& engine, DenseRows rows, Sinks out);

}  // namespace ftrl::detail
