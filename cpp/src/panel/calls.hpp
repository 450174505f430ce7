// The calls on a Panel, into the caller's storage: a job for each kind of learner.
#pragma once

#include "mixture/input.hpp"
#include "panel/job.hpp"

namespace ftrl::detail::panel {

/// Without outcomes it only predicts.
void mix_series(PanelModel& model, const Keyed& keyed, const mixing::MixCall& call,
                const TraceView& out);
/// Without scores it only gives the thresholds.
void track_series(PanelModel& model, const Keyed& keyed,
                  std::optional<std::span<const double>> scores, const TraceView& out);
/// `learn`, or without a loss `run`.
void play_series(PanelModel& model, const Keyed& keyed, const Rows& rows, std::span<const double> y,
                 const std::optional<Loss>& loss, const RunOptions& options, const TraceView& out);
void predict_series(const PanelModel& model, const Keyed& keyed, const Rows& rows,
                    std::span<double> out);

}  // namespace ftrl::detail::panel
