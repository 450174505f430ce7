// What is behind a QuantileTracker.
#pragma once

#include "ftrl/quantile_tracker.hpp"
#include "input/delays.hpp"
#include "model/live.hpp"
#include "tracker/tracking.hpp"

namespace ftrl::detail {

/// Its state is the rounds, the loss and a TrackerState. These members play on any such state.
struct TrackerModel final : LiveModel {
  explicit TrackerModel(const TrackerArguments& given);

  [[nodiscard]] double threshold(const double* packed) const;
  /// Plays checked scores. `held` may be null if none has a delay, and the losses may be empty.
  void play(double* packed, DelayedRounds* held, std::span<const double> scores, Delays delays,
            const TraceView& out) const;
  /// Writes a ticket, and returns its threshold. That brings delayed rounds a row nearer.
  double issue(double* packed, DelayedRounds* held, double* ticket) const;

  [[nodiscard]] size_t dim() const override { return 1; }
  [[nodiscard]] Resolver resolver() const override;
  void check_outcomes(std::span<const double> scores,
                      std::optional<size_t> first_row) const override;
  void write_settings(ByteWriter& out) const override;

  const Tracking tracking;

 private:
  [[nodiscard]] std::vector<double> first_state() const override;
  void read_state(ByteReader& in) override;
  void read_ticket(ByteReader& in, std::span<double> ticket) const override;
  [[nodiscard]] bool saves_delays(std::uint32_t version) const override { return version >= 3; }
};

void learn_scores(TrackerModel& model, std::span<const double> scores, const GivenDelays& delay,
                  const TraceView& out, const std::function<void(std::size_t)>& progress = {});

}  // namespace ftrl::detail
