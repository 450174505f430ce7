// Drives the fused kernels over many rows, a block of rows and columns at a time.
#pragma once

#include "engine.hpp"

namespace ftrl::detail {

/// `count` dense rows of dim entries.
struct DenseRows {
  const void* data;
  bool is_float;
  size_t count, dim;

  [[nodiscard]] DenseRows slice(size_t first, size_t length) const {
    return {static_cast<const char*>(data) + first * dim * (is_float ? 4 : 8), is_float, length,
            dim};
  }
};

/// Whether `play_blocks` can take the next round. The rest is for FusedKernels::round.
bool suits_blocks(const Model& model);

/// Checks the rows as it goes: after a fault the state is spoilt, and must be rolled back.
/// Fault::kBadRow comes with the exact row, and Fault::kOverflow with an earlier one.
Stop play_blocks(Engine& engine, DenseRows rows, Sinks out);

}  // namespace ftrl::detail
