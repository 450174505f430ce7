// Reading a learner of format version 1 or 2. Those are frozen, so this knows their learners.
#pragma once

#include "engine/engine.hpp"

namespace ftrl::detail {

void read_old_settings(ByteReader& in, Settings& settings);
/// What follows the totals that every version has.
void read_old_state(ByteReader& in, Engine& engine);

}  // namespace ftrl::detail
