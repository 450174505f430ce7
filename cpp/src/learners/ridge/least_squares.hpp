// What the certificate needs of the factor: distances in its norm, and the unpenalised solution.
#pragma once

#include <span>
#include <vector>

#include "learners/ridge/state.hpp"

namespace ftrl::detail {

/// The entries of a factor whose rows are this wide, up to the row `rows`, a multiple of kPadding.
inline size_t factor_size(size_t rows, size_t width) {
  return rows * (2 * width - rows + kPadding) / 2;
}

/// (u - x)' A (u - x), for the action x. Here u has an entry for each unknown.
double squared_distance_from_action(const RidgeState& state, std::span<const double> u);

/// The minimiser of the loss without its penalty; of several, the one with the least penalty.
std::vector<double> least_squares(const RidgeState& state);

}  // namespace ftrl::detail
