// The rows of one call to a mixture, and the rules that they must meet.
#pragma once

#include "input/rows.hpp"
#include "mixture/model.hpp"

namespace ftrl::detail::mixing {

struct MixCall {
  Rows forecasts;
  std::optional<Rows> awake{};
  std::optional<std::span<const double>> y{};  // none in a query
  GivenDelays delay = 0.0;
  bool is_batch = true;
};

/// Rows that are ready for a kernel, with their delays.
struct MixRows : ForecastRows {
  Delays delays;

  [[nodiscard]] MixRows row(size_t r, size_t dim) const {
    return {{forecasts + r * dim, awake == nullptr ? nullptr : awake + r * awake_step, awake_step,
             y == nullptr ? nullptr : y + r, 1},
            delays.from(r)};
  }
};

class MixInput {
 public:
  /// Checks the sizes, and what is given once for all rows.
  MixInput(const MixtureSettings& settings, const MixCall& call);
  MixInput(const MixInput&) = delete;
  MixInput& operator=(const MixInput&) = delete;

  [[nodiscard]] size_t count() const { return forecasts.count(); }
  /// Refuses the first bad row among these.
  void check(size_t first, size_t end) const;
  /// The same for the outcomes alone. A kernel notices what else is bad as it goes.
  void check_outcomes(size_t first, size_t end) const;
  /// Completes stretches of the columns below with what all rows share.
  [[nodiscard]] MixRows rows(const double* its_forecasts, const double* its_awake,
                             const double* its_y, const double* its_delays, size_t count) const;

  /// Calls play(rows, the first of them) on all rows in turn, a few milliseconds' worth at a time.
  void each_chunk(const std::function<void(const MixRows&, size_t)>& play) const;

  // What differs from row to row.
  const Input forecasts;
  std::optional<Input> awake;
  const double* y = nullptr;
  const Delays delays;

 private:
  void check_forecasts(size_t first, size_t end) const;
  void check_awake(const Input& input, bool is_batch, size_t first, size_t end) const;
  [[nodiscard]] std::string expert(size_t i) const;

  const MixtureSettings& settings_;
  bool is_batch_;
  Buffer shared_awake_;
};

}  // namespace ftrl::detail::mixing
