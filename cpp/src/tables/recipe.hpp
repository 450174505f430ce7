#pragma once

#include "ftrl/features.hpp"
#include "parts/fields.hpp"

namespace ftrl::detail::tables {

/// The options of Features by name, for saving, loading and Python.
std::vector<Field> fields_of(FeatureOptions& options);

}  // namespace ftrl::detail::tables
