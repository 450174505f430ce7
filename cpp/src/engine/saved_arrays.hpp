// A learner's arrays as bytes: the runs of entries that differ from those of round 0.
#pragma once

#include "engine/state_store.hpp"
#include "saving/bytes.hpp"

namespace ftrl::detail {

void write_changes(ByteWriter& out, const StateStore& store, const StateStore::Entry& entry);
void read_changes(ByteReader& in, StateStore& store, const StateStore::Entry& entry);

}  // namespace ftrl::detail
