// From a learner's settings to what the kernels need. Combinations that do not exist stop here.
#pragma once

#include "geometry.hpp"
#include "settings.hpp"

namespace ftrl::detail {

/// Returns its argument, or says what to use instead.
Settings validated(Settings settings);

/// `start` and `anchor` are x0 and its projection. The result may point into `settings`.
Schedule make_schedule(const Settings& settings, const Geometry& geometry, Spread start,
                       Spread anchor);

}  // namespace ftrl::detail
