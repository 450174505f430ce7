// Playing rows on a mixture's state, which may be its own or that of a Panel's series.
#pragma once

#include "mixture/input.hpp"

namespace ftrl::detail::mixing {

/// A workspace, for one thread.
class MixturePlayer {
 public:
  explicit MixturePlayer(const MixtureSettings& settings);

  void open(const double* state);
  void close(double* state);

  /// Returns the number of rows done, and stops before one that is bad. `delayed` may be null if
  /// no row has a delay; `out` has room for what is wanted, with dim entries of regret for a row.
  size_t play(const MixRows& rows, DelayedRounds* delayed, const TraceView& out);
  /// Opens a state, forecasts one checked row into `out`, and writes its ticket. That brings
  /// delayed rounds a row nearer. `delayed` may be null.
  void issue(double* state, DelayedRounds* delayed, const MixRows& row, double* ticket,
             const TraceView& out);
  /// Returns the ticket's loss.
  double resolve(const double* ticket, double y);
  void certify(double* regret, double* bound) {
    kernels_.certify(settings_.mixing, work_.data(), regret, bound);
  }

 private:
  void tick(DelayedRounds& delayed);
  /// With a coverage: the margin for the forecast of row r, whose interval it writes if `out` has
  /// room.
  [[nodiscard]] Threshold publish(const TraceView& out, size_t r) const;
  void track(const Threshold& margin, double forecast, double y);
  /// A forecast, in the units of the outcomes.
  [[nodiscard]] double mean_of(double forecast) const;

  const MixtureSettings& settings_;
  const MixtureKernels& kernels_;
  Buffer work_;
  const Tracking* tracking_;  // null without a coverage
  TrackerState errors_{};
};

/// `learn`, into the caller's storage.
void learn_rows(MixtureModel& model, const MixCall& call, const TraceView& out,
                const std::function<void(size_t)>& progress);
/// Writes the predictions, and the weights if `out` has room for them.
void predict_rows(const MixtureModel& model, const MixCall& call, const TraceView& out);

}  // namespace ftrl::detail::mixing
