// Settings as bytes. The layout is in docs/checkpoints.md.
#pragma once

#include <memory>

#include "engine/settings.hpp"
#include "saving/bytes.hpp"

namespace ftrl::detail {

/// A file of version 2 or later has a learner, a part or an option that came after this release.
struct UnknownToThisRelease : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

/// Returns the oldest format version that can express the settings, which is the one written.
std::uint32_t write_settings(ByteWriter& out, Settings& settings, std::uint32_t least_version = 1);

/// A part that holds a function is only marked in the bytes. `supply` fills in such a field.
std::unique_ptr<Settings> read_settings(ByteReader& in, std::uint32_t version,
                                        const FieldVisitor& supply);

}  // namespace ftrl::detail
