// Combining the forecasts of experts. docs/forecasts.md is its manual.
#pragma once

#include "ftrl/handle.hpp"
#include "ftrl/keys.hpp"
#include "ftrl/losses.hpp"
#include "ftrl/trace.hpp"

namespace ftrl {

/// How the experts' regrets become weights. docs/algorithms.md has the formulas and the bounds.
namespace rules {

/// Weights in proportion to positive regret, at a rate of each expert's own.
struct MLPoly {};

/// Bernstein online aggregation: exponential weights, at a rate of each expert's own.
struct BOA {};

/// Exponential weights, of which the fraction `share` is spread evenly after each round.
class FixedShare {
 public:
  FixedShare(double eta, double share);
  [[nodiscard]] double eta() const { return eta_; }
  [[nodiscard]] double share() const { return share_; }

 private:
  double eta_, share_;
};

}  // namespace rules

using MixingRule = std::variant<rules::MLPoly, rules::BOA, rules::FixedShare>;

struct MixOptions {
  /// Confidences from 0 to 1: a row for each row of forecasts, or one row for all.
  std::optional<Rows> awake{};
  Delay delay = std::size_t{0};
  bool actions = false;     ///< fill Trace::actions with the weights used
  bool regret = false;      ///< fill Trace::regret and Trace::bound, with an entry for each expert
  std::size_t threads = 1;  ///< for a Panel
  /// Called every few milliseconds with the number of rows done. If it throws, those stay learned.
  std::function<void(std::size_t)> progress{};
};

/// Forecasts a weighted mean of its experts' forecasts, and learns the weights from the outcomes.
///
/// A forecast of NaN is an absent expert. Where none is awake, the forecast and its loss are NaN.
/// An outcome of NaN teaches nothing.
/// Its `rounds` are the rows given to `learn` and the forecasts resolved. Those that wait for an
/// outcome are saved too.
class Mixture : public detail::Handle {
 public:
  static constexpr const char* kName = "Mixture";
  using Handle::Handle;
  using Handle::reset;

  /// Any regression loss will do. The default rule needs no tuning, and guards against wild values.
  /// With a `coverage`, such as 0.9, it tracks its own errors, and a Trace has intervals.
  explicit Mixture(std::size_t experts, const Loss& loss = losses::Squared(),
                   const std::optional<MixingRule>& rule = std::nullopt,
                   std::optional<double> coverage = std::nullopt);
  /// The names are saved, and Python finds a frame's columns by them.
  explicit Mixture(const std::vector<std::string>& experts, const Loss& loss = losses::Squared(),
                   const std::optional<MixingRule>& rule = std::nullopt,
                   std::optional<double> coverage = std::nullopt);

  /// The number of experts.
  [[nodiscard]] std::size_t dim() const;
  /// Empty if it was given a count.
  [[nodiscard]] const std::vector<std::string>& names() const;
  [[nodiscard]] double cumulative_loss() const;
  /// The weights that it would use now, with every expert awake.
  [[nodiscard]] std::vector<double> weights() const;

  /// With a coverage: the half-width of the next forecast's interval, which is infinite until an
  /// error has been seen. Under the Poisson loss the interval is around exp(forecast).
  [[nodiscard]] std::optional<double> margin() const;
  /// The share of the outcomes used that were in their intervals.
  [[nodiscard]] std::optional<double> coverage() const;
  /// A proven bound on how far that is from the level asked for.
  [[nodiscard]] std::optional<double> coverage_bound() const;

  /// Forecasts each row, and learns from its outcome once its delay is over.
  Trace learn(const Rows& forecasts, const Doubles& y, const MixOptions& options = {});
  [[nodiscard]] std::vector<double> predict(const Rows& forecasts,
                                            const std::optional<Rows>& awake = std::nullopt) const;

  /// Forecasts one row, and keeps it under a key that is not already waiting.
  double issue(const Key& key, const Doubles& forecasts,
               const OptionalDoubles& awake = std::nullopt);
  /// Learns from what was issued under the key, and returns its loss.
  double resolve(const Key& key, double y);
  void cancel(const Key& key);
  /// The keys that were issued, and neither resolved nor cancelled, in ascending order.
  [[nodiscard]] std::vector<Key> waiting() const;

  /// For each expert i, the sum of c_i (loss(forecast) - loss(F_i)) over the outcomes used.
  [[nodiscard]] std::vector<double> regret() const;
  /// A proven bound on each, up to rounding.
  [[nodiscard]] std::vector<double> regret_bound() const;
};

}  // namespace ftrl
