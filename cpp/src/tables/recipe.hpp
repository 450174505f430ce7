#pragma once

#include <memory>

#include "ftrl/features.hpp"
#include "saving/bytes.hpp"

namespace ftrl::detail::tables {

/// What is behind Features: options that have been checked, with repeats left out.
class Recipe {
 public:
  explicit Recipe(FeatureOptions given);
  static std::shared_ptr<const Recipe> read(ByteReader& in);
  void write(ByteWriter& out) const;

  FeatureOptions options;
};

}  // namespace ftrl::detail::tables
