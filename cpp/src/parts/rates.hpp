// From a rate, as the user names it, to numbers.
#pragma once

#include "kernels/core.hpp"
#include "parts/fields.hpp"
#include "parts/first_results.hpp"

namespace ftrl::detail {

bool is_constant(const Rate& rate);
/// Whether eta_t depends on t alone: not on the gradients, the domain or the regulariser.
bool is_sequence(const Rate& rate);

/// What the other rates need to know of the domain and the regulariser.
struct RateBasis {
  double tuned_radius;     // B in B / (V sqrt(2 T))
  double doubling_radius;  // B in B / (V sqrt(2^k))
  RateKind adaptive_kind;
  double default_scale, scale_unit;  // Adaptive's scale is the user's or the default, in this unit
};
/// For a regulariser |x - x0|^2 / 2, on a domain whose radius about x0 is B.
RateBasis euclidean_basis(double radius);
/// The default scale of an adaptive rate there: B / sqrt(2), or 1 if B is infinite.
double solo_scale(double radius);

/// The result may point into `rate`. Doubling and a function of t give the constant eta_1, which
/// the algorithm must change between rounds. AdaGrad's rates are its algorithm's own.
Schedule make_schedule(const Rate& rate, const RateBasis& basis, FirstResults& results);
/// If the rate is the user's function, calls it for round t and puts the result in the schedule.
void ask_for_rate(const Rate& rate, std::uint64_t t, Core& core);

}  // namespace ftrl::detail
