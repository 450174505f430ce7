// The rows of one call to a mixture, and the rules that they must meet.
#pragma once

#include "input/rows.hpp"
#include "mixture/model.hpp"

namespace ftrl::detail::mixing {

/// Delays are doubles from here on, as every other column of the input is.
struct MixCall {
  Rows forecasts;
  std::optional<Rows> awake{};
  std::optional<std::span<const double>> y{};  // none in a query
  std::variant<double, std::span<const double>> delay = 0.0;
  bool is_batch = true;
};

/// Holds a call's delays for as long as it lasts.
class MixArguments {
 public:
  MixArguments(const Rows& forecasts, std::span<const double> y, const MixOptions& options);
  MixArguments(const MixArguments&) = delete;
  MixArguments& operator=(const MixArguments&) = delete;
  MixCall call;

 private:
  std::vector<double> delays_;
};

/// Rows that are ready for a kernel, with their delays.
struct MixRows : ForecastRows {
  const double* delays;
  size_t delay_step;  // 1, or 0 if one serves all
};

class MixInput {
 public:
  /// Checks the sizes, and what is given once for all rows.
  MixInput(const MixtureSettings& settings, const MixCall& call);
  MixInput(const MixInput&) = delete;
  MixInput& operator=(const MixInput&) = delete;

  [[nodiscard]] size_t count() const { return forecasts.count(); }
  [[nodiscard]] bool has_delays() const { return delays != nullptr || shared_delay_ > 0; }
  /// Refuses the first bad row among these.
  void check(size_t first, size_t end) const;
  /// The same for the outcomes alone. A kernel notices what else is bad as it goes.
  void check_outcomes(size_t first, size_t end) const;
  /// Completes stretches of the columns below with what all rows share.
  [[nodiscard]] MixRows rows(const double* its_forecasts, const double* its_awake,
                             const double* its_y, const double* its_delays, size_t count) const;

  // What differs from row to row.
  const Input forecasts;
  std::optional<Input> awake;
  const double *y = nullptr, *delays = nullptr;

 private:
  void check_forecasts(size_t first, size_t end) const;
  void check_awake(const Input& input, bool is_batch, size_t first, size_t end) const;
  [[nodiscard]] std::string expert(size_t i) const;

  const MixtureSettings& settings_;
  bool is_batch_;
  Buffer shared_awake_;
  double shared_delay_ = 0;
};

}  // namespace ftrl::detail::mixing
