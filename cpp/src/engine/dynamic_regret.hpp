#pragma once

#include "engine/engine.hpp"

namespace ftrl::detail {

/// Plays the rounds of a call, and writes their regret against a comparator that moves.
class DynamicRegret {
 public:
  /// Checks every comparator.
  DynamicRegret(Batch& batch, const Rows& comparators, const TraceView& out);

  /// As Algorithm::play_chunk.
  Stop play_chunk(Chunk chunk);

 private:
  [[nodiscard]] Point row_of(const Input& input, size_t r, const Buffer& scratch) const {
    return {input.doubles(r, 1, scratch), engine_.dim()};
  }

  Batch& batch_;
  Engine& engine_;
  const Certifier& certifier_;
  Input comparators_;
  std::span<double> regret_;
  Buffer actions_, gradient_, comparator_;
};

}  // namespace ftrl::detail
