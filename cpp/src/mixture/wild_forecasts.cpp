// Which experts the default rule leaves out of a round. Its kernels ask only where one may be wild.
#include <algorithm>
#include <cmath>
#include <span>

#include "mixture/state.hpp"

namespace ftrl::detail::mixing {
namespace {

template <class Measure>
double ranked(std::span<double> values, size_t rank, Measure measure) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank), {}, measure);
  return values[rank];
}

auto distance_from(double centre) {
  return [centre](double value) { return std::abs(value - centre); };
}

}  // namespace

void leave_out_wild(const double* numbers, size_t dim, double* forecasts, double* confidences,
                    double* scratch) {
  size_t count = 0;
  for (size_t i = 0; i < dim; ++i) {
    if (confidences[i] > 0) scratch[count++] = forecasts[i];
  }
  const std::span awake(scratch, count);
  double centre = 0;
  double usual = numbers[kWidest];
  if (numbers[kDisputed] != 0) {
    // The last outcome has shown who is right, even if most are wrong.
    centre = ranked(awake, 0, distance_from(numbers[kLastOutcome]));
    usual = std::max(usual, numbers[kUsual]);
  } else {
    if (count < 3) return;
    centre = ranked(awake, count / 2, std::identity());
    // Where all of them drift apart at once, none is wild.
    const double scatter = std::abs(ranked(awake, count / 2, distance_from(centre)) - centre);
    if (usual == kNoPast && scatter == 0) return;
    usual = std::max(usual, (usual == kNoPast ? 100 : 10) * scatter);
  }
  for (size_t i = 0; i < dim; ++i) {
    if (std::abs(forecasts[i] - centre) > kWildForecast * std::max(usual, 0.0))
      forecasts[i] = confidences[i] = 0;
  }
}

}  // namespace ftrl::detail::mixing
