#include "parts/starting_weights.hpp"

#include <algorithm>
#include <utility>

#include "support/checks.hpp"

namespace ftrl::detail {

StartingWeights StartingWeights::from_vector(std::span<const double> vector) {
  require_finite("start", vector);
  StartingWeights start{Form::kVector, vector.size(), {}, {}};
  for (std::size_t i = 0; i < vector.size(); ++i) {
    if (vector[i] == 0) continue;
    start.indices.push_back(static_cast<std::int64_t>(i));
    start.weights.push_back(vector[i]);
  }
  return start;
}

StartingWeights StartingWeights::from_pairs(std::span<const std::int64_t> indices,
                                            std::span<const double> weights) {
  if (indices.size() != weights.size()) {
    refuse("start must have as many indices as weights, but has ", indices.size(), " and ",
           weights.size());
  }
  require_finite("start", weights);
  std::vector<std::pair<std::int64_t, double>> pairs(indices.size());
  for (std::size_t k = 0; k < pairs.size(); ++k) pairs[k] = {indices[k], weights[k]};
  std::ranges::sort(pairs);
  StartingWeights start{Form::kPairs, 0, {}, {}};
  for (const auto& [index, weight] : pairs) {
    if (start.indices.empty() || start.indices.back() != index) {
      start.indices.push_back(index);
      start.weights.push_back(0);
    }
    start.weights.back() += weight;
  }
  return start;
}

void StartingWeights::require_fit(std::size_t dim) const {
  if (form == Form::kVector) require_size("start", size, dim);
  if (form == Form::kModel && size != dim)
    refuse("start must have a dim of ", dim, ", but has ", size);
  require_moderate("the intercept of start", {&intercept, 1});
  for (const std::int64_t index : indices) {
    if (static_cast<std::uint64_t>(index) >= dim)
      refuse("start has the index ", index, ", out of range: indices run from 0 to ", dim - 1);
  }
  require_finite("start", std::span(weights));  // repeats may have overflowed
  for (const double weight : weights) within_limit("a weight of start", weight);
}

}  // namespace ftrl::detail
