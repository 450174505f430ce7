// Replaying a stream in parts. For some learners the state before a row is a prefix sum (t, G, S),
// so each part can start from its own prefix, and the parts' totals add up.
#pragma once

#include "engine/engine.hpp"

namespace ftrl::detail {

/// Says why the learner has no such form, if it has none.
void require_prefix_form(const Engine& engine);

/// Moves the learner past the rounds that `summed` has played, and clears what it has suffered.
void skip_rounds(Engine& engine, const Engine& summed);

/// Refuses a `part`, played from `start`, whose rows do not have the sums that `summed` found.
/// Those sums are all that the other parts took from these rows.
void require_same_rows(const Engine& start, const Engine& part, const Engine& summed);

/// Takes on the rounds of `part`, which started from this learner's prefix after `first_round`.
void append_rounds(Engine& engine, const Engine& part, std::uint64_t first_round);

}  // namespace ftrl::detail
