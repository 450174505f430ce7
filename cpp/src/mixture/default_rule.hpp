// The default rule blends two sets of weights. The ensemble's are the better in the long run.
// Simple ones, from each expert's mean loss so far, are the better on a short or a noisy series.
#pragma once

#include "mixture/ensemble.hpp"
#include "mixture/wild_rounds.hpp"

namespace ftrl::detail::FTRL_ISA {

class DefaultRule {
 public:
  static_assert(Ensemble::kNumbers == kEnsembleNumbers);
  /// After the ensemble's arrays come each expert's loss, the rounds that it missed, and whether
  /// the outcome of a dispute bore it out.
  static constexpr size_t kNumbers = kDefaultNumbers, kArrays = Ensemble::kArrays + kDefaultArrays,
                          kShortArrays = Ensemble::kShortArrays, kIssued = kWholeIssued,
                          kUnrolled = kLanes == 8 ? 1 : kUnrolledVectors;

  FTRL_INLINE DefaultRule(const Mixing& mixing, Workspace work, double* scratch)
      : loss_(mixing.loss),
        numbers_(work.numbers),
        losses_(work.array(Ensemble::kArrays)),
        missed_(work.array(Ensemble::kArrays + 1)),
        borne_out_(work.array(Ensemble::kArrays + 2)),
        ensemble_(mixing, work, scratch) {}

  static FTRL_INLINE void start(double* numbers, double* arrays, size_t dim) {
    Ensemble::start(numbers, arrays, dim);
    numbers[kWidest] = kNoPast;
  }

  FTRL_INLINE void derive(auto shape) const { ensemble_.derive(shape); }

  /// (the mixture's mean loss / the expert's)^3. An expert starts with half a round of twice that
  /// loss.
  FTRL_INLINE auto simple_weights() const {
    return [*this, own = splat(numbers_[kSimpleLoss] + 1e-300),
            count = splat(max(numbers_[kSimpleRounds], 1.0)),
            rounds = splat(numbers_[kSimpleRounds] + 0.5)](auto at) FTRL_INLINE {
      const Vec ratio = (rounds - at.get(missed_)) * own / fma(at.get(losses_), count, own);
      return at.pad(fma(ratio * ratio, ratio, splat(1e-150)), 0);  // their sum is never 0
    };
  }

  /// Measures a row before `forecast`. False if some expert may be wild.
  template <class Row>
  FTRL_INLINE bool admits(auto shape, Row row, Issued& issued) const {
    issued.offered = hull_of(shape, row);
    issued.range = issued.offered.high - issued.offered.low;
    return issued.range <= kWildForecast * numbers_[kWidest] &&
           (numbers_[kDisputed] == 0 || issued.range <= kWildForecast * numbers_[kUsual]);
  }

  /// For a row that it did not admit, whose `confidences` it changes.
  FTRL_INLINE void leave_out(auto shape, ConfidenceRow row, size_t dim, double* confidences,
                             double* scratch, Issued& issued) const {
    leave_out_wild(numbers_, borne_out_, dim, row.forecasts, confidences, scratch);
    const Hull kept = hull_of(shape, row);
    issued.range = kept.high - kept.low;
  }

  template <class Row>
  FTRL_INLINE void forecast(auto shape, Row row, Issued& issued, double* shown) const {
    // Follow the regularised leader on [0, 1], at a rate that adapts.
    const double squares = numbers_[kLeadSquares];
    const double share = clip(0.4 + 0.3 * numbers_[kLead] / sqrt(squares + kLeastSquare), 0.0, 1.0);
    ensemble_.forecast(shape, row, issued, share, shown);
    // These weights leave no expert out, so the range tells whether those that have any agree.
    const Mean simple = rounded_mean(mean_parts(shape, row, simple_weights()));
    issued.simple = simple.value;
    if (issued.range == 0 || (squares == 0 && is_rounding(simple.value - issued.ensemble, issued)))
        [[unlikely]]
      issued.simple = issued.ensemble;
    issued.forecast = issued.ensemble + (1 - share) * (issued.simple - issued.ensemble);
    if (shown != nullptr) [[unlikely]]
      add_weights(shape, row, simple_weights(), simple, 1 - share, shown);
  }

  template <class Row>
  FTRL_INLINE void learn(auto shape, Row row, const Issued& issued, const auto& outcome) const {
    const double slope = outcome.point.derivative;
    // A Poisson outcome is put on the scale of the logarithms, as by a step of Newton's method.
    const double y = loss_.loss != LossKind::kPoisson
                         ? outcome.y
                         : issued.forecast - slope / (max(slope + outcome.y, 0.0) + 1);
    const Trust trust = RoundJudge(numbers_, issued, y).judge();
    // Far outcomes are what a quantile is learned from, and they move it no more than near ones.
    const bool is_quantile = loss_.loss == LossKind::kAbsolute || loss_.loss == LossKind::kPinball;
    const double in_slopes = is_quantile ? trust.in_forecasts : trust.in_round;
    if (issued.range > 0) [[likely]] {
      add_lead(issued, slope, in_slopes, outcome.is_late);
      add_losses(shape, row, outcome.y, outcome.point.value, trust.in_round);
    }
    if (numbers_[kDisputed] != 0) [[unlikely]]
      settle_dispute(shape, row, loss_.loss == LossKind::kPoisson ? log(outcome.y + 0.5) : y);
    ensemble_.learn(shape, row, issued, outcome, in_slopes);
  }

  FTRL_INLINE auto bounds(auto shape) const { return ensemble_.bounds(shape); }

 private:
  /// Each gain is measured by what is usual at the time, or a stormy start would settle it for
  /// good.
  FTRL_INLINE void add_lead(const Issued& issued, double slope, double trust, bool is_late) const {
    const double usual = numbers_[kUsual];
    numbers_[kLeadUnit] = max(min(0.99 * numbers_[kLeadUnit], usual), issued.range);
    const Pair units{numbers_[kLeadUnit],
                     loss_.loss == LossKind::kSquared ? max(usual, abs(slope)) : 1};
    const Pair parts = Pair{issued.simple - issued.ensemble, slope} / units;
    const double gain = trust * parts[0] * parts[1];
    // Rounds that were forecast before each other's outcomes err alike, so each proves less.
    const double lag = is_late ? max(numbers_[kUpdates] - issued.updates, 0.0) : 0;
    numbers_[kLead] += gain;
    numbers_[kLeadSquares] += (1 + 0.5 * lag) * (gain * gain);
  }

  template <class Row>
  FTRL_INLINE void settle_dispute(auto shape, Row row, double y) const {
    shape.each([&, most = kWildForecast * numbers_[kUsual]](auto at) FTRL_INLINE {
      at.set(borne_out_, abs(row.forecast(at) - y) <= most ? splat(1) : Vec{});
    });
  }

  /// Each is measured from that of a perfect forecast, which under the Poisson loss is not 0.
  template <class Row>
  FTRL_INLINE void add_losses(auto shape, Row row, double y, double own, double trust) const {
    const double least = loss_.loss == LossKind::kPoisson && y > 1e-300 ? y - y * log(y) : 0;
    if (loss_.loss == LossKind::kSquared) [[likely]] {
      shape.each([&, half = splat(0.5 * trust * trust)](auto at) FTRL_INLINE {
        const Vec error = row.forecast(at) - y;
        at.set(losses_, fma(row.confident(at, half) * error, error, at.get(losses_)));
      });
    } else {
      shape.each([&, whole = splat(trust * trust)](auto at) FTRL_INLINE {
        const Vec each = max(loss_of_lanes(loss_, row.forecast(at), splat(y)) - least, Vec{});
        at.set(losses_, fma(row.confident(at, whole), each, at.get(losses_)));
      });
    }
    if constexpr (!__is_same(Row, FullRow)) {
      shape.each([&](auto at) FTRL_INLINE {
        at.set(missed_, at.get(missed_) + (trust - row.confident(at, splat(trust))));
      });
    }
    numbers_[kSimpleLoss] += trust * trust * max(own - least, 0.0);
    numbers_[kSimpleRounds] += trust;
  }

  const Labels& loss_;
  double *numbers_, *losses_, *missed_, *borne_out_;
  Ensemble ensemble_;
};

}  // namespace ftrl::detail::FTRL_ISA
