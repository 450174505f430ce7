#include "engine/dynamic_regret.hpp"

#include <algorithm>

namespace ftrl::detail {

DynamicRegret::DynamicRegret(Batch& batch, const Rows& comparators, const TraceView& out)
    : batch_(batch),
      engine_(batch.engine),
      certifier_(engine_.certifier()),
      comparators_(dense_input(engine_.dim(), {"comparator", true}, comparators, "regret")),
      regret_(out.regret),
      actions_(Buffer::scratch(std::max(engine_.dim(), kBlockEntries))),
      gradient_(Buffer::scratch(engine_.dim())),
      comparator_(Buffer::scratch(engine_.dim())) {
  if (!out.bound.empty()) refuse("there is no bound against a comparator that moves");
  if (comparators_.count() != batch.rows.count()) {
    refuse("comparator must be one point, or have a row for each of the ", batch.rows.count(),
           " rounds, but has ", comparators_.count(), " rows");
  }
  for (size_t r = 0; r < comparators_.count(); ++r) {
    const Point u = row_of(comparators_, r, comparator_);
    if (!engine_.layout.geometry.contains(u, kComparatorTolerance))
      refuse_comparator(where("comparator", r), u);
  }
}

Stop DynamicRegret::play_chunk(Chunk chunk) {
  const size_t dim = engine_.dim();
  chunk.count = std::min(chunk.count, actions_.size() / dim);
  if (chunk.out.actions == nullptr) chunk.out.actions = actions_.data();
  const Stop stop = engine_.algorithm->play_chunk(batch_, chunk);
  for (size_t r = chunk.first; r < chunk.first + stop.done; ++r) {
    const Point x(chunk.out.actions + (r - chunk.first) * dim, dim);
    regret_[r] = (r == 0 ? 0 : regret_[r - 1]) +
                 certifier_.round_regret(row_of(batch_.rows, r, gradient_), x,
                                         row_of(comparators_, r, comparator_));
  }
  return stop;
}

}  // namespace ftrl::detail
