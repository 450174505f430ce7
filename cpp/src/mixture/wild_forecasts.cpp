// Which experts the default rule leaves out of a round. Its kernels ask only where one may be wild.
#include <algorithm>
#include <cmath>
#include <span>

#include "mixture/state.hpp"

namespace ftrl::detail::mixing {
namespace {

double upper_median(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

void leave_out_wild(const double* numbers, const double* borne_out, size_t dim,
                    const double* forecasts, double* confidences, double* scratch) {
  const auto awake = [&](const double* marks) {
    size_t count = 0;
    for (size_t i = 0; i < dim; ++i) {
      if (confidences[i] > 0 && marks[i] > 0) scratch[count++] = forecasts[i];
    }
    return std::span(scratch, count);
  };
  const auto keep_near = [&](double centre, double most) {
    for (size_t i = 0; i < dim; ++i) {
      if (std::abs(forecasts[i] - centre) > most) confidences[i] = 0;
    }
  };

  // An outcome has shown who is right, even if most are wrong.
  if (numbers[kDisputed] != 0) {
    if (const std::span right = awake(borne_out); !right.empty()) {
      const double range = std::ranges::max(right) - std::ranges::min(right);
      keep_near(upper_median(right), kWildForecast * std::max(numbers[kUsual], range));
    }
  }

  const std::span all = awake(confidences);
  if (all.size() < 3) return;
  const double centre = upper_median(all);
  for (double& forecast : all) forecast = std::abs(forecast - centre);
  // Where all of them drift apart at once, none is wild.
  const double scatter = upper_median(all);
  if (numbers[kWidest] != kNoPast) {
    keep_near(centre, kWildForecast * std::max(numbers[kWidest], 10 * scatter));
  } else if (scatter > 0) {
    keep_near(centre, 1000 * scatter);
  }
}

}  // namespace ftrl::detail::mixing
