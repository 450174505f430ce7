#include "engine/trace.hpp"

#include <algorithm>

#include "support/checks.hpp"

namespace ftrl {

Trace detail::make_trace(std::size_t count, TraceShape shape) {
  Trace trace;
  trace.losses.resize(shape.losses ? count : 0);
  trace.predictions.resize(shape.predictions ? count : 0);
  trace.actions.resize(count * shape.action_width);
  trace.regret.resize(count * shape.curve_width);
  trace.bound.resize(shape.bounds ? trace.regret.size() : 0);
  trace.lower.resize(shape.intervals ? count : 0);
  trace.upper.resize(trace.lower.size());
  return trace;
}

TraceView detail::rows_of(TraceView all, std::size_t total, std::size_t first, std::size_t count) {
  if (count == total) return all;
  for (const auto field : kTraceFields) {
    const std::size_t width = (all.*field).size() / total;
    all.*field = (all.*field).subspan(first * width, count * width);
  }
  return all;
}

std::vector<double> detail::average_action(std::span<const double> actions, std::size_t rounds,
                                           std::optional<std::span<const double>> weights) {
  if (rounds == 0) refuse("average_action needs at least one round");
  if (actions.empty()) refuse("this trace kept no actions; ask for them with actions=True");
  double largest = 1;
  if (weights) {
    require_size("weights", weights->size(), rounds);
    for (const double weight : *weights) non_negative("every entry of weights", weight);
    largest = positive("the largest entry of weights", std::ranges::max(*weights));
  }
  std::vector<double> mean(actions.size() / rounds);
  double mass = 0;
  for (std::size_t t = 0; t < rounds; ++t) {
    const double weight = weights ? (*weights)[t] / largest : 1;
    mass += weight;
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += weight * actions[t * mean.size() + i];
  }
  for (double& entry : mean) entry /= mass;
  return mean;
}

std::vector<double> Trace::average_action(const OptionalDoubles& weights) const {
  return detail::average_action(actions, losses.size(), weights);
}

}  // namespace ftrl
