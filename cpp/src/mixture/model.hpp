// What is behind a Mixture.
#pragma once

#include <map>

#include "ftrl/mixture.hpp"
#include "input/keys.hpp"
#include "mixture/state.hpp"
#include "model/series.hpp"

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
  std::vector<Field> fields() { return {{"experts", &names}, {"loss", &loss}, {"rule", &rule}}; }
};

/// A mixture's checked settings, and what follows from them.
struct MixtureSettings : MixtureArguments {
  MixtureSettings(size_t dim, MixtureArguments given);

  [[nodiscard]] size_t dim() const { return mixing.dim; }
  [[nodiscard]] size_t state_size() const { return kernels.numbers + kernels.arrays * dim(); }
  [[nodiscard]] size_t ticket_size() const { return kIssuedNumbers + 2 * dim(); }
  [[nodiscard]] std::vector<double> first_state() const;

  Mixing mixing;
  const MixtureKernels& kernels;
};

struct MixtureModel final : SeriesModel {
  MixtureModel(size_t dim, const MixtureArguments& given);

  [[nodiscard]] size_t dim() const override { return settings->dim(); }
  [[nodiscard]] std::uint64_t rounds() const override {
    return static_cast<std::uint64_t>(state[kRounds]);
  }
  [[nodiscard]] std::uint64_t headway() const override { return rounds() + issued.size(); }
  void reset() override;
  [[nodiscard]] std::shared_ptr<Model> copy() const override {
    return std::make_shared<MixtureModel>(*this);
  }
  [[nodiscard]] size_t packed_size() const override { return state.size(); }
  void pack(double* packed) const override { std::ranges::copy(state, packed); }
  void unpack(const double* packed) override { std::copy_n(packed, state.size(), state.data()); }
  [[nodiscard]] DelayedRounds* delayed_rounds() override { return &delayed; }
  void write_settings(ByteWriter& out) const override;
  void write_series(ByteWriter& out) const override;
  void read_series(ByteReader& in) override;
  void write(ByteWriter& out) const override;

  const std::shared_ptr<const MixtureSettings> settings;
  std::vector<double> state = settings->first_state();  // packed
  DelayedRounds delayed;                                // a ticket and its outcome
  std::map<Key, std::vector<double>> issued;            // tickets
};

}  // namespace ftrl::detail::mixing
