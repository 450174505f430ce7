// issue, resolve and cancel on a Panel. Each checks every row before it changes anything.
#pragma once

#include "panel/calls.hpp"

namespace ftrl::detail::panel {

/// For each row, its series and the id of its forecast there.
struct LiveRows {
  KeySource keys, ids;
};

/// For mixtures. It writes the predictions, and any intervals.
void issue_forecasts(PanelModel& model, const LiveRows& rows, const mixing::MixCall& call,
                     const TraceView& out);
void issue_thresholds(PanelModel& model, const LiveRows& rows, std::span<double> out);
void resolve_series(PanelModel& model, const LiveRows& rows, std::span<const double> outcomes,
                    std::span<double> losses);
void cancel_series(PanelModel& model, const LiveRows& rows);

}  // namespace ftrl::detail::panel
