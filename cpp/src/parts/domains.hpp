#pragma once

#include <string_view>

#include "ftrl/domains.hpp"

namespace ftrl::detail {

/// Null for a domain that is no ball.
const NormBall* as_ball(const Domain& domain);
/// The `upper` of a simplex, if it constrains anything.
std::optional<double> cap_of(const Domain& domain);
/// The centre of a ball, and 0 for other domains.
Coordinates center_of(const Domain& domain);

bool is_bounded(const Domain& domain);
/// Otherwise says that `what` needs a bounded domain, and what to use instead.
void require_bounded(const Domain& domain, std::string_view what, std::string_view instead);
/// A learner's domain has limits on its size that `project` does not.
void require_within_limits(const Domain& domain);

}  // namespace ftrl::detail
