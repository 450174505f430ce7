// Fields as bytes. The layout is in docs/checkpoints.md.
#pragma once

#include "parts/fields.hpp"
#include "saving/bytes.hpp"

namespace ftrl::detail {

/// A file has a class, a part or an option that came after this release.
struct UnknownToThisRelease : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

/// What a pickle carries beside the payload, for a learner that holds the user's functions. In the
/// bytes, a part that holds one is only marked.
struct Functions {
  FieldVisitor supply;  // fills in such a part
  std::vector<double> first_results;
};

/// Each goes by its name.
void write_options(ByteWriter& out, const std::vector<Field>& fields);
/// A field that the bytes lack keeps its value. Versions 1 and 2 have bare values instead, for the
/// names in `old_order`, which has a space between each two.
void read_options(ByteReader& in, const std::vector<Field>& fields, std::string_view old_order);

}  // namespace ftrl::detail
