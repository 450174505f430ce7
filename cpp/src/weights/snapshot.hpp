#pragma once

#include "ftrl/snapshot.hpp"
#include "saving/frame.hpp"

namespace ftrl::detail {

/// The whole frame.
/// As Engine::column_names.
const std::string& column_names_of(const Snapshot& snapshot);
std::string encode(const Snapshot& snapshot);
Snapshot decode_snapshot(const Payload& payload);

}  // namespace ftrl::detail
