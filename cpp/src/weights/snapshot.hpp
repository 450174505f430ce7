#pragma once

#include "ftrl/snapshot.hpp"
#include "saving/frame.hpp"

namespace ftrl::detail {

/// The whole frame.
std::string encode(const Snapshot& snapshot);
Snapshot decode_snapshot(const Payload& payload);

}  // namespace ftrl::detail
