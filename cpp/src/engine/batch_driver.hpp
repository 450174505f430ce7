// Cuts a call into chunks, hands them to the algorithm, and keeps the promises about bad input,
// faults and progress.
#pragma once

#include "engine/engine.hpp"

namespace ftrl::detail {

/// One call's input and output. The caller holds the learner's guard.
struct Call {
  std::string_view name;  // of the argument, for messages
  Rows rows;
  TraceView out{};
  const RunOptions* options = nullptr;  // null for a call of one round
  std::optional<Rows> hints{};
  Labels labels{};
  size_t first_row = 0;  // for messages
};

/// Refuses what does not suit `learn` with this loss, or with none `run`.
void require_options(const Engine& engine, const std::optional<Loss>& loss,
                     const RunOptions& options);

/// For Fault::kLongGradient.
[[noreturn]] void refuse_long_gradient(const Engine& engine, const std::string& row,
                                       bool has_label);

void play(Engine& engine, const Call& call);

}  // namespace ftrl::detail
