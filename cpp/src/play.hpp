// Playing rounds: cuts a call into chunks, feeds them to the kernels, and keeps its promises.
#pragma once

#include "engine.hpp"

namespace ftrl::detail {

/// One call's input and output. The caller holds the learner's gate.
struct Call {
  std::string_view name;  // of the argument, for messages
  const Rows& rows;
  TraceView out{};
  const RunOptions* options = nullptr;  // null for a call of one round
  std::optional<Rows> hints{};
};

size_t count_rows(const Engine& engine, std::string_view name, const Rows& rows);
void play(Engine& engine, const Call& call);
/// `row`, or a copy in `scratch` if it is the action that the round will overwrite, as in
/// x = learner.step(x).
std::span<const double> apart_from_action(const Engine& engine, std::span<const double> row,
                                          const Buffer& scratch);
/// One dense gradient round. With `place`, model.action is current afterwards.
void play_one(Engine& engine, std::string_view name, std::span<const double> gradient, bool place);

}  // namespace ftrl::detail
