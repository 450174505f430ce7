#include "ftrl/bounds.hpp"

#include <cmath>

#include "support/checks.hpp"

namespace ftrl::bounds {

using detail::non_negative;
using detail::positive;

double l2(double comparator_norm, double eta, double squared_gradient_sum) {
  const double norm = non_negative("comparator_norm", comparator_norm);
  return norm * norm / (2 * positive("eta", eta)) +
         eta * non_negative("squared_gradient_sum", squared_gradient_sum);
}

double tuned_eta(double radius, double gradient_bound, double horizon) {
  return positive("radius", radius) /
         (positive("gradient_bound", gradient_bound) * std::sqrt(2 * positive("horizon", horizon)));
}

double tuned(double radius, double gradient_bound, double horizon) {
  return non_negative("radius", radius) * non_negative("gradient_bound", gradient_bound) *
         std::sqrt(2 * non_negative("horizon", horizon));
}

}  // namespace ftrl::bounds
