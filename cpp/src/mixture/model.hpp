// What is behind a Mixture.
#pragma once

#include "engine/trace.hpp"
#include "ftrl/mixture.hpp"
#include "mixture/state.hpp"
#include "model/live.hpp"
#include "tracker/tracking.hpp"

namespace ftrl::detail {
extern const ModelClass kMixture;
}  // namespace ftrl::detail

namespace ftrl::detail::mixing {

constexpr size_t kMostExperts = size_t{1} << 20U;

/// Those of its constructor. Without names, it takes a count of experts.
struct MixtureArguments {
  Names names;
  Loss loss;
  std::optional<MixingRule> rule;
  std::optional<double> coverage;
  std::vector<Field> fields() {
    return {{"experts", &names}, {"loss", &loss}, {"rule", &rule}, {"coverage", &coverage}};
  }
};

/// A mixture's checked settings, and what follows from them.
struct MixtureSettings : MixtureArguments {
  MixtureSettings(size_t dim, MixtureArguments given);

  [[nodiscard]] size_t dim() const { return mixing.dim; }
  /// With a coverage, a state and a ticket each have a tracker's after the rule's.
  [[nodiscard]] size_t rule_state_size() const { return kernels.numbers + kernels.arrays * dim(); }
  [[nodiscard]] size_t rule_ticket_size() const { return kernels.issued + 2 * dim(); }
  [[nodiscard]] size_t ticket_size() const {
    return rule_ticket_size() + (errors ? kDoublesIn<Threshold> : 0);
  }
  [[nodiscard]] std::vector<double> first_state() const;
  /// Of `learn`.
  [[nodiscard]] TraceShape trace_shape(bool actions, bool regret) const {
    return {true, actions ? dim() : 0, regret ? dim() : 0, true, errors.has_value()};
  }
  void check_outcomes(std::span<const double> y, std::optional<size_t> first_row) const;

  Mixing mixing;
  const MixtureKernels& kernels;
  std::optional<Tracking> errors;
};

struct MixtureModel final : LiveModel {
  MixtureModel(size_t dim, const MixtureArguments& given)
      : MixtureModel(std::make_shared<MixtureSettings>(dim, given)) {}

  [[nodiscard]] size_t dim() const override { return settings->dim(); }
  [[nodiscard]] std::shared_ptr<Model> copy() const override {
    return std::make_shared<MixtureModel>(*this);
  }
  [[nodiscard]] Resolver resolver() const override;
  void check_outcomes(std::span<const double> y, std::optional<size_t> first_row) const override {
    settings->check_outcomes(y, first_row);
  }
  void write_settings(ByteWriter& out) const override;

  const std::shared_ptr<const MixtureSettings> settings;

 private:
  explicit MixtureModel(std::shared_ptr<const MixtureSettings> checked)
      : LiveModel(kMixture, checked->first_state(), checked->ticket_size()),
        settings(std::move(checked)) {}

  [[nodiscard]] std::vector<double> first_state() const override { return settings->first_state(); }
  void read_state(ByteReader& in) override;
  void read_ticket(ByteReader& in, std::span<double> ticket) const override;
  [[nodiscard]] bool saves_delays(std::uint32_t /*version*/) const override { return true; }
};

static_assert(size_t{kRounds} == LiveModel::kRounds && size_t{kLoss} == LiveModel::kLoss);

/// The half-width of an interval. Nothing limits it until an error has been seen.
inline double margin_of(const Threshold& threshold) {
  return threshold.used > 0 ? threshold.published : kInfinity;
}

}  // namespace ftrl::detail::mixing
