// The calls on a Panel, into the caller's storage: a job for each kind of learner.
#pragma once

#include "mixture/input.hpp"
#include "panel/job.hpp"

namespace ftrl::detail::panel {

template <class Kind>
const Kind& learner_as(const PanelModel& model, const char* kind) {
  if (const auto* learner = dynamic_cast<const Kind*>(model.learner.get())) return *learner;
  refuse("these arguments are for a Panel of ", kind, ", and this one holds another learner");
}

inline const mixing::MixtureSettings& mixture_of(const PanelModel& model) {
  return *learner_as<mixing::MixtureModel>(model, "mixtures").settings;
}

/// Without outcomes it only predicts.
void mix_series(PanelModel& model, const Keyed& keyed, const mixing::MixCall& call,
                const TraceView& out);
void track_series(PanelModel& model, const Keyed& keyed, std::span<const double> scores,
                  const GivenDelays& delay, const TraceView& out);
void find_thresholds(const PanelModel& model, const Keyed& keyed, std::span<double> out);
/// `learn`, or without a loss `run`.
void play_series(PanelModel& model, const Keyed& keyed, const Rows& rows, std::span<const double> y,
                 const std::optional<Loss>& loss, const RunOptions& options, const TraceView& out);
void predict_series(const PanelModel& model, const Keyed& keyed, const Rows& rows,
                    std::span<double> out);

}  // namespace ftrl::detail::panel
