// The default rule blends two sets of weights. The ensemble's are the better in the long run.
// Simple ones, from each expert's mean loss so far, are the better on a short or a noisy series.
#pragma once

#include "mixture/ensemble.hpp"
#include "mixture/wild_rounds.hpp"

namespace ftrl::detail::FTRL_ISA {

class DefaultRule {
 public:
  static_assert(Ensemble::kNumbers == kEnsembleNumbers);
  /// After the ensemble's arrays come each expert's loss, and the rounds that it missed.
  static constexpr size_t kNumbers = kDefaultNumbers, kArrays = Ensemble::kArrays + 2,
                          kShortArrays = Ensemble::kShortArrays, kIssued = kWholeIssued,
                          kUnrolled = kLanes == 8 ? 1 : kUnrolledVectors;

  FTRL_INLINE DefaultRule(const Mixing& mixing, Workspace work, double* scratch)
      : loss_(mixing.loss),
        numbers_(work.numbers),
        losses_(work.array(Ensemble::kArrays)),
        missed_(work.array(Ensemble::kArrays + 1)),
        ensemble_(mixing, work, scratch) {}

  static FTRL_INLINE void start(double* numbers, double* arrays, size_t dim) {
    Ensemble::start(numbers, arrays, dim);
    numbers[kLeadGain] = kFirstGain;
    numbers[kWidest] = kNoPast;
  }

  FTRL_INLINE void derive(auto shape) const { ensemble_.derive(shape); }

  /// Measures a row before `forecast`. False if some expert may be wild.
  template <class Row>
  FTRL_INLINE bool admits(auto shape, Row row, Issued& issued) const {
    issued.offered = hull_of(shape, row);
    issued.range = issued.offered.high - issued.offered.low;
    return issued.range <= kWildForecast * numbers_[kWidest];
  }

  template <class Row>
  FTRL_INLINE void forecast(auto shape, Row row, Issued& issued, double* shown) const {
    // Follow the regularised leader on [0, 1], at a rate that adapts.
    const double squares = numbers_[kLeadSquares];
    const double share = clip(0.4 + 0.3 * numbers_[kLead] / sqrt(squares + kLeastSquare), 0.0, 1.0);
    const Sums<2> sums = shape.template sums<2>(
        [row, weight = simple_weights()](auto at, Sums<2>& so_far) FTRL_INLINE {
          const Vec w = row.confident(at, weight(at));
          so_far = {{fma(w, row.forecast(at), so_far.part[0]), so_far.part[1] + w}};
        });
    const Pair totals = across_pairs(add_neighbours<1>(sums.part[0], sums.part[1]),
                                     [](Pair a, Pair b) FTRL_INLINE { return a + b; });
    const Mean simple{totals[0] / totals[1], totals[1], false};
    ensemble_.forecast(shape, row, issued, share, shown);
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
    add_lead(in_slopes * slope * (issued.simple - issued.ensemble),
             outcome.is_late ? max(numbers_[kUpdates] - issued.updates, 0.0) : 0);
    if (issued.range > 0) [[likely]]
      add_losses(shape, row, outcome.y, outcome.point.value, trust.in_round);
    ensemble_.learn(shape, row, issued, outcome, in_slopes);
  }

  FTRL_INLINE auto bounds(auto shape) const { return ensemble_.bounds(shape); }

 private:
  /// (the mixture's mean loss / the expert's)^3. An expert starts with half a round of twice that
  /// loss.
  FTRL_INLINE auto simple_weights() const {
    return [*this, own = splat(numbers_[kSimpleLoss] + 1e-300),
            count = splat(max(numbers_[kSimpleRounds], 1.0)),
            rounds = splat(numbers_[kSimpleRounds] + 0.5)](auto at) FTRL_INLINE {
      const Vec ratio = (rounds - at.get(missed_)) * own / fma(at.get(losses_), count, own);
      return fma(ratio * ratio, ratio, splat(1e-150));  // so that their sum is never 0
    };
  }

  /// `lag` outcomes were used while this one waited. Such rounds err alike, so each proves less.
  FTRL_INLINE void add_lead(double r, double lag) const {
    while (abs(r * numbers_[kLeadGain]) > 0x1p200) [[unlikely]] {
      numbers_[kLeadGain] *= 0x1p-100;
      numbers_[kLead] *= 0x1p-100;
      numbers_[kLeadSquares] *= 0x1p-200;
    }
    const double gained = r * numbers_[kLeadGain];
    numbers_[kLead] += gained;
    numbers_[kLeadSquares] += (1 + 0.5 * lag) * (gained * gained);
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
  double *numbers_, *losses_, *missed_;
  Ensemble ensemble_;
};

}  // namespace ftrl::detail::FTRL_ISA
