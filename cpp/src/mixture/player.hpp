// Playing rows on a mixture's state, which may be its own or that of a Panel's series.
#pragma once

#include "mixture/input.hpp"

namespace ftrl::detail::mixing {

/// A workspace, for one thread.
class MixturePlayer {
 public:
  explicit MixturePlayer(const MixtureSettings& settings);

  void open(const double* state) { kernels_.open(settings_.mixing, state, work_.data()); }
  void close(double* state) { kernels_.close(settings_.mixing, work_.data(), state); }

  /// Returns the number of rows done, and stops before one that is bad. `delayed` may be null if
  /// no row has a delay; `out` has room for what is wanted, with dim entries of regret for a row.
  size_t play(const MixRows& rows, DelayedRounds* delayed, const TraceView& out);
  /// Forecasts one checked row, and writes its ticket. That brings delayed rounds a row nearer.
  void issue(const MixRows& row, DelayedRounds& delayed, double* ticket);
  /// Returns the ticket's loss.
  double resolve(const double* ticket, double y);
  void certify(double* regret, double* bound) {
    kernels_.certify(settings_.mixing, work_.data(), regret, bound);
  }

 private:
  void tick(DelayedRounds& delayed);

  const MixtureSettings& settings_;
  const MixtureKernels& kernels_;
  Buffer work_;
};

/// `learn`, into the caller's storage.
void learn_rows(MixtureModel& model, const MixCall& call, const TraceView& out,
                const std::function<void(size_t)>& progress);
/// Writes the predictions, and the weights if `out` has room for them.
void predict_rows(const MixtureModel& model, const MixCall& call, const TraceView& out);

}  // namespace ftrl::detail::mixing
