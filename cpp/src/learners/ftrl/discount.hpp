#pragma once

#include <algorithm>
#include <cmath>

#include "engine/layout.hpp"
#include "kernels/host.hpp"

namespace ftrl::detail {

/// Forgetting. To multiply every sum by gamma after each round would take O(dim). So each gradient
/// is given a weight, 1 / gamma times the one before, and a constant rate is divided by it. The
/// sums are then the true ones times the next round's weight, and the plain proof holds for them.
///
/// At the end of each period they are scaled back, before they can overflow. Kernels read the
/// weights of a stretch of rounds from a table. Neither depends on how a stream is cut.
class Discount {
 public:
  static constexpr size_t kLongestStretch = 1024;

  Discount(double gamma, Layout& layout, Core& core) : core_(core), store_(layout.store) {
    // The period is part of the saved format. Within it, |G| stays below 1e100 * 2^170.
    const size_t long_enough = std::max(layout.dim, kLongestStretch);
    double kept = gamma * gamma;  // over twice the period
    for (; period_ < long_enough && kept >= 0x1p-169 * static_cast<double>(period_); period_ *= 2)
      kept *= kept;
    stretch_ = std::min<size_t>(period_, kLongestStretch);
    for (double** table : {&growth_, &shrinkage_, &weights_, &inverses_})
      *table = layout.add_scratch(stretch_ + 1);
    for (size_t k = 0; k <= stretch_; ++k) {
      growth_[k] = k == 0 ? 1 : growth_[k - 1] / gamma;
      shrinkage_[k] = 1 / growth_[k];
    }
    core.discounting = {weights_, inverses_, 0, 0};
    resume();
  }

  /// An adaptive rate falls by itself as the weights grow.
  void divide_constant_rate() {
    Schedule& schedule = core_.schedule;
    if (schedule.kind == RateKind::kConstant)
      schedule = {RateKind::kTable, schedule.scale, inverses_, stretch_ + 1};
  }

  /// That of the next round.
  [[nodiscard]] double weight() const {
    return weights_[core_.totals.rounds - core_.discounting.first];
  }
  [[nodiscard]] size_t rounds_left() const { return core_.discounting.end - core_.totals.rounds; }

  /// Opens the stretch of the next round.
  void resume() {
    const std::uint64_t first = core_.totals.rounds / stretch_ * stretch_;
    core_.discounting.first = core_.schedule.first = first;
    core_.discounting.end = first + stretch_;
    if (first % period_ == filled_for_) return;
    filled_for_ = first % period_;
    const std::uint64_t stretches = filled_for_ / stretch_;
    const double weight = std::pow(growth_[stretch_], static_cast<double>(stretches));
    const double inverse = 1 / weight;
    std::transform(growth_, growth_ + stretch_ + 1, weights_, [=](double w) { return w * weight; });
    std::transform(shrinkage_, shrinkage_ + stretch_ + 1, inverses_,
                   [=](double w) { return w * inverse; });
  }

  /// After the last round of a stretch.
  void begin_next() {
    if (core_.totals.rounds % period_ == 0) scale_back(inverses_[stretch_]);
    resume();
    Totals& totals = core_.totals;
    totals.eta = common_kernels().rate(core_.schedule, totals.rounds + 1, totals.rate_sum);
  }

 private:
  void scale_back(double factor) {
    // Adding and taking away this rounds to 0 what would become subnormal, and slow every round.
    constexpr double kSweeper = 1e-290;
    const auto faded = [=](double sum) { return (sum * factor + kSweeper) - kSweeper; };
    store_.touched().each_run([&](size_t first, size_t end) {
      std::transform(core_.sum + first, core_.sum + end, core_.sum + first, faded);
    });
    Totals& totals = core_.totals;
    for (double* sum : {&totals.linear, &totals.stability}) *sum = faded(*sum);
    for (double* squares :
         {&totals.squares, &totals.rate_sum, &totals.norm, &totals.norm_low, &totals.norm_error})
      *squares = faded(*squares * factor);
    if (core_.schedule.kind == RateKind::kAdaHedge) totals.rate_sum = totals.stability;
    totals.charged_eta /= factor;
  }

  Core& core_;
  const StateStore& store_;
  std::uint64_t period_ = 1;
  size_t stretch_;
  double *growth_, *shrinkage_;  // gamma^-k and gamma^k
  double *weights_, *inverses_;
  std::uint64_t filled_for_ = UINT64_MAX;  // the place in a period that those two start from
};

}  // namespace ftrl::detail
