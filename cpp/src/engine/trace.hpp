#pragma once

#include <array>

#include "ftrl/trace.hpp"

namespace ftrl::detail {

/// What a Trace has for each round. A width of 0 leaves a field out.
struct TraceShape {
  bool predictions = false;
  std::size_t action_width = 0;
  std::size_t curve_width = 0;  // of regret and bound
  bool losses = true;
  bool intervals = false;
  bool bounds = true;  // beside any regret
};
constexpr TraceShape kPredictionsAlone{.predictions = true, .losses = false};
inline TraceShape shape_of(const RunOptions& options, std::size_t dim, bool predictions) {
  return {.predictions = predictions,
          .action_width = options.actions ? dim : 0,
          .curve_width = options.regret ? 1U : 0U,
          .bounds = !options.comparators};
}

inline constexpr std::array kTraceFields{
    &TraceView::losses, &TraceView::predictions, &TraceView::actions, &TraceView::regret,
    &TraceView::bound,  &TraceView::lower,       &TraceView::upper};

Trace make_trace(std::size_t count, TraceShape shape);
inline TraceView view_of(Trace& trace) {
  return {trace.losses, trace.predictions, trace.actions, trace.regret,
          trace.bound,  trace.lower,       trace.upper};
}
/// Of a view of `total` rounds, those from `first` on.
TraceView rows_of(TraceView all, std::size_t total, std::size_t first, std::size_t count);
/// Null for a field that is not wanted.
inline double* entry_of(std::span<double> field, std::size_t place) {
  return field.empty() ? nullptr : field.data() + place;
}

/// The weighted mean of `rounds` rows of actions.
std::vector<double> average_action(std::span<const double> actions, std::size_t rounds,
                                   std::optional<std::span<const double>> weights);

}  // namespace ftrl::detail
