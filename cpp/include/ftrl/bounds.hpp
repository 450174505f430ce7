// The classical figures of L2 FTRL.
#pragma once

namespace ftrl::bounds {

/// |u|^2 / (2 eta) + eta S, the textbook bound on the regret against u at a constant rate.
[[nodiscard]] double l2(double comparator_norm, double eta, double squared_gradient_sum);
/// B / (V sqrt(2 T)), the rate that minimises `l2` for |u| <= B and S <= T V^2.
[[nodiscard]] double tuned_eta(double radius, double gradient_bound, double horizon);
/// B V sqrt(2 T), the value of `l2` at that rate.
[[nodiscard]] double tuned(double radius, double gradient_bound, double horizon);

}  // namespace ftrl::bounds
