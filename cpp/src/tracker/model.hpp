#pragma once

#include <array>

#include "ftrl/quantile_tracker.hpp"
#include "model/series.hpp"

namespace ftrl::detail {

/// Doubles alone, counts too, so that a Panel can keep it as it keeps any state.
struct TrackerState {
  double rounds, covered, loss;
  double reach;  // a bound on |quantile * rounds - covered|
  // With no eta: running means of the scores and of their distance from that mean, a fading maximum
  // of that distance, and the largest that ever counted.
  double level, spread, peak, record;
};
using TrackerNumbers = std::array<double, sizeof(TrackerState) / sizeof(double)>;

struct TrackerSettings {
  double quantile;
  std::optional<double> eta;
  double start;
  double lead;  // with no eta: how many spreads above the level the quantile is first taken to be

  std::vector<Field> fields() {
    return {{"quantile", &quantile}, {"eta", &eta}, {"start", &start}};
  }
  [[nodiscard]] double threshold(const TrackerState& state) const;
  /// Plays checked scores. The outputs may be null.
  void play(TrackerState& state, std::span<const double> scores, double* thresholds,
            double* losses) const;
};

struct TrackerModel final : SeriesModel {
  TrackerModel(double quantile, std::optional<double> eta, double start);

  [[nodiscard]] size_t dim() const override { return 1; }
  [[nodiscard]] std::uint64_t rounds() const override {
    return static_cast<std::uint64_t>(state.rounds);
  }
  void reset() override { state = {}; }
  [[nodiscard]] size_t packed_size() const override { return TrackerNumbers().size(); }
  void pack(double* packed) const override { std::memcpy(packed, &state, sizeof state); }
  void unpack(const double* packed) override { std::memcpy(&state, packed, sizeof state); }
  void write_settings(ByteWriter& out) const override;
  void write_series(ByteWriter& out) const override;
  void read_series(ByteReader& in) override;

  const TrackerSettings settings;
  TrackerState state{};
};

void check_scores(Origin origin, std::span<const double> scores);
void learn_scores(TrackerModel& model, std::span<const double> scores, const TraceView& out,
                  const std::function<void(std::size_t)>& progress = {});

}  // namespace ftrl::detail
