#pragma once

#include <cstddef>
#include <optional>

#include "ftrl/learner.hpp"

namespace ftrl {

struct CoinBettingOptions {
  double gradient_bound;  ///< V. A longer gradient throws std::invalid_argument
  double wealth = 1.0;  ///< what it starts with: the regret against `center` is at most V times it
  std::optional<Coordinates> center{};  ///< the first action; by default the origin
};

/// Learns on the reals with no rate to tune. It bets a share of its wealth W against the sum of the
/// gradients: x_t = center - W G / (V t). Each round then takes <g, x - center> / V from W.
///
///     ftrl::CoinBetting learner(8, {.gradient_bound = 1});
class CoinBetting : public Learner {
 public:
  CoinBetting(std::size_t dim, const CoinBettingOptions& options);
};

}  // namespace ftrl
