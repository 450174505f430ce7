#pragma once

#include <memory>

#include "engine/engine.hpp"

namespace ftrl::detail {

/// Plays the rounds of a call, and writes the regret and its bound after each. Where the learner
/// has a formula, it plays a block of rounds with a journal, and goes through them again while they
/// are in cache. Otherwise it asks after each round. Both ways give the bits of a query.
class CurveWriter {
 public:
  CurveWriter(Batch& batch, RegretQuery& query, std::span<double> regret, std::span<double> bound);

  /// As Algorithm::play_chunk.
  Stop play_chunk(const Chunk& chunk);

 private:
  /// Returns how many rounds it played. If it is none, nothing has changed.
  size_t try_block(const CurveFormula& formula, Chunk chunk);

  Batch& batch_;
  Engine& engine_;
  RegretQuery& query_;
  std::span<double> regret_, bound_;
  size_t block_rows_;
  size_t singly_until_ = 0;  // the end of the last block that failed
  std::unique_ptr<Journal> journal_;
  Buffer sum_before_, unwanted_;
};

}  // namespace ftrl::detail
