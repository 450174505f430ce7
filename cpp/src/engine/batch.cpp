#include "engine/batch.hpp"

#include <algorithm>

#include "engine/engine.hpp"

namespace ftrl::detail {

Batch::Batch(Engine& player, Origin origin, const Rows& given, Labels targets)
    : engine(player), rows(player.dim(), origin, given), labels(targets) {}

bool Batch::has_sparse_rounds() const {
  return rows.sparse() && !hints && engine.kernels().play_sparse != nullptr;
}

Stop Batch::play(const Chunk& chunk) {
  const size_t first = chunk.first;
  const Sinks& out = chunk.out;
  size_t count = chunk.count;
  if (has_sparse_rounds()) {
    SparseBatch sparse = rows.sparse_batch(first, keep_action(out) ? 1 : count);
    sparse.labels = from_row(labels, first);
    return engine.play_sparse(sparse, out);
  }
  count = rows.most_doubles(first, count, engine.widened);
  if (hints) count = hints->most_doubles(first, count, engine.widened_hints);
  DenseBatch dense{rows.doubles(first, count, engine.widened), count, from_row(labels, first)};
  if (hints) {
    engine.refresh_action();  // the first hint changes the kernels, but not the action before it
    dense.hints = hints->doubles(first, count, engine.widened_hints);
  }
  dense.may_overshoot = may_overshoot(count);
  return engine.kernels(hints.has_value()).play(engine.core, dense, out);
}

bool Batch::keep_action(const Sinks& out) {
  if (out.actions == nullptr) return false;
  engine.refresh_action();
  std::copy_n(engine.core.action, engine.dim(), out.actions);
  return true;
}

bool Batch::may_overshoot(size_t count) {
  constexpr size_t kLeastRows = 4;  // fewer do not repay the setting up
  const bool may = overshoot_allowed && count >= kLeastRows && !labels.present;
  overshoot_used |= may;
  return may;
}

}  // namespace ftrl::detail
