// Constructors of domains, regularisers and rates: all that can be checked without a dimension.
#include <algorithm>
#include <cmath>
#include <utility>

#include "checks.hpp"
#include "ftrl/domains.hpp"
#include "ftrl/rates.hpp"
#include "ftrl/regularizers.hpp"

namespace ftrl {

using detail::positive;
using detail::refuse;

Box::Box(Coordinates lower, Coordinates upper)
    : lower_(std::move(lower)), upper_(std::move(upper)) {
  const std::size_t size = (lower_.is_scalar() ? upper_ : lower_).values().size();
  if (size == 0) refuse("lower and upper must not be empty");
  if (!upper_.is_scalar()) detail::require_size("upper, like lower,", upper_.values().size(), size);
  for (std::size_t i = 0; i < size; ++i) {
    // The difference is NaN for a NaN, and for two infinities of one sign.
    if (!(upper_[i] - lower_[i] >= 0)) {
      refuse("a Box needs lower <= upper with a finite point between them, but coordinate ", i,
             " has lower = ", lower_[i], " and upper = ", upper_[i]);
    }
  }
}

detail::NormBall::NormBall(double radius, std::optional<Coordinates> center)
    : radius_(positive("radius", radius)), center_(std::move(center)) {
  require_finite("center", center_);
}

L2::L2(std::optional<Coordinates> center) : center_(std::move(center)) {
  detail::require_finite("center", center_);
}

Tuned::Tuned(std::int64_t horizon, double gradient_bound)
    : horizon_(horizon), gradient_bound_(positive("gradient_bound", gradient_bound)) {
  if (horizon < 1) refuse("horizon must be at least 1, but is ", horizon);
}

Adaptive::Adaptive(std::optional<double> scale) : scale_(scale) {
  if (scale) detail::within_limit("scale", positive("scale", *scale));
}

}  // namespace ftrl
