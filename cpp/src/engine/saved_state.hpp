// The pieces of a learner in a checkpoint. The layout is in docs/checkpoints.md.
#pragma once

#include "engine/engine.hpp"

namespace ftrl::detail {

/// An array, as the runs of entries that differ from those of round 0.
void write_changes(ByteWriter& out, const StateStore& store, const StateStore::Entry& entry);
void read_changes(ByteReader& in, StateStore& store, const StateStore::Entry& entry);

// For versions 1 and 2. The state is what follows the totals that every version has.
void read_old_settings(ByteReader& in, Settings& settings);
void read_old_state(ByteReader& in, Engine& engine);

}  // namespace ftrl::detail
