// The two rules whose weights are exponential in the regret.
#pragma once

#include "mixture/round.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The logarithm of the sum of exp(value), as a largest value and the logarithm of what is left.
struct LogSum {
  double top, rest;
};

template <class Value>
FTRL_INLINE inline LogSum log_sum_exp(auto shape, Value value) {
  const double top = shape.maximum(value);
  return {top, log(shape.sum([&](auto at) FTRL_INLINE {
            return exponential(at.pad(value(at) - top, -kInfinity)).value();
          }))};
}

/// Bernstein online aggregation with the rates eta = 1 / sqrt(2.2 V), after O. Wintenberger,
/// "Optimal Learning with Bernstein Online Aggregation".
///
/// E sums eta r^2, and a weight is in proportion to eta exp(eta (R - E)). A sum exceeds each of its
/// terms, so R_i <= E_i + ln(sum of exp(eta (R - E))) / eta_i.
class BoaRule {
 public:
  static constexpr size_t kNumbers = kSharedNumbers, kArrays = 4, kShortArrays = 0, kUnrolled = 0,
                          kIssued = kPlainIssued;

  FTRL_INLINE BoaRule(const Mixing& /*mixing*/, Workspace work, double* scratch)
      : work_(work),
        regret_(work.array(1)),
        squares_(work.array(2)),
        penalty_(work.array(3)),
        scratch_(scratch) {}

  static FTRL_INLINE void start(double* /*numbers*/, double* /*arrays*/, size_t /*dim*/) {}
  static FTRL_INLINE void derive(auto /*shape*/) {}

  /// An expert with V = 0 keeps the weight 1. The other awake ones share a weight of 1 for each.
  template <class Row>
  FTRL_INLINE void forecast(auto shape, Row row, Issued& issued, double* shown) const {
    const auto is_tried = [&](auto at) FTRL_INLINE {
      return (at.get(squares_) > 0) & (row.confident(at, splat(1)) > 0);
    };
    const auto score = [&](auto at)
                           FTRL_INLINE { return is_tried(at) ? exponent(at) : splat(-kInfinity); };
    const double top = max(shape.maximum(storing(scratch_, score)), -kMostForecast);
    const Sums<2> sums = shape.template sums<2>([&](auto at, Sums<2>& so_far) FTRL_INLINE {
      const Vec share = rate(at.get(squares_)) * exponential(at.get(scratch_) - top).value();
      at.set(scratch_, share);
      so_far += {{share, is_tried(at) ? splat(1) : Vec{}}};
    });
    const double factor = sums[1] / sums[0];
    issued.forecast = blend_forecasts(
        shape, row,
        [&](auto at)
            FTRL_INLINE { return is_tried(at) ? at.get(scratch_) * factor : at.pad(splat(1), 0); },
        shown);
  }

  template <class Row>
  FTRL_INLINE void learn(auto shape, Row row, const Issued& issued, const auto& outcome) const {
    // However far another expert has lowered the gain, a V that was positive stays so.
    const Vec least = splat(kLeastSquare);
    const auto rescale = [&](double factor) FTRL_INLINE {
      scale_array(shape, regret_, factor);
      scale_array(shape, penalty_, factor);
      shape.each([&](auto at) FTRL_INLINE {
        at.set(squares_, max(at.get(squares_) * (factor * factor), min(at.get(squares_), least)));
      });
    };
    const auto of = gained_regrets(shape, row, issued.forecast, outcome.point.derivative, issued,
                                   work_.numbers[kGain], rescale);
    shape.each([&](auto at) FTRL_INLINE {
      const Vec r = of(at);
      const Vec squares = max(fma(r, r, at.get(squares_)), r != 0 ? least : Vec{});
      at.set(penalty_, fma(rate(squares) * r, r, at.get(penalty_)));
      at.set(regret_, at.get(regret_) + r);
      at.set(squares_, squares);
      outcome.tally(at);
    });
  }

  FTRL_INLINE auto bounds(auto shape) const {
    const LogSum sum = log_sum_exp(shape, [&](auto at) FTRL_INLINE { return exponent(at); });
    return [*this, sum](auto at) FTRL_INLINE {
      const Vec inverse_rate = sqrt(kSpread * at.get(squares_));
      return (at.get(penalty_) + inverse_rate * (sum.top + sum.rest)) / work_.numbers[kGain];
    };
  }

 private:
  static constexpr double kSpread = 2.2;

  static FTRL_INLINE Vec rate(Vec squares) {
    return squares > 0 ? 1 / sqrt(kSpread * squares) : Vec{};
  }
  FTRL_INLINE Vec exponent(auto at) const {
    return rate(at.get(squares_)) * (at.get(regret_) - at.get(penalty_));
  }

  Workspace work_;
  double *regret_, *squares_, *penalty_, *scratch_;
};

/// Fixed share. It keeps ln(dim w), which starts at 0.
///
/// With Z the sum of w exp(eta r), w becomes share / dim + (1 - share) w exp(eta r) / Z. Over T
/// outcomes, eta R_i <= the sum of ln Z + ln dim - (T - 1) ln(1 - share + share / dim).
class FixedShareRule {
 public:
  enum : std::uint8_t { kGaps = kSharedNumbers, kNumbers };  // the sum of ln Z / eta
  static constexpr size_t kArrays = 2, kShortArrays = 0, kUnrolled = 0, kIssued = kPlainIssued;

  FTRL_INLINE FixedShareRule(const Mixing& mixing, Workspace work, double* /*scratch*/)
      : mixing_(mixing), work_(work), logs_(work.array(1)) {}

  static FTRL_INLINE void start(double* /*numbers*/, double* /*arrays*/, size_t /*dim*/) {}
  static FTRL_INLINE void derive(auto /*shape*/) {}

  template <class Row>
  FTRL_INLINE void forecast(auto shape, Row row, Issued& issued, double* shown) const {
    const auto score = [&](auto at) FTRL_INLINE {
      return row.confident(at, splat(1)) > 0 ? at.get(logs_) : splat(-kInfinity);
    };
    const double top = shape.maximum(score);
    issued.forecast = blend_forecasts(
        shape, row, [&](auto at) FTRL_INLINE { return exponential(score(at) - top).value(); },
        shown);
  }

  template <class Row>
  FTRL_INLINE void learn(auto shape, Row row, const Issued& issued, const auto& outcome) const {
    const double share = mixing_.share;
    const auto of = regrets(row, issued.forecast, outcome.point.derivative);
    const auto moved = [&](auto at) FTRL_INLINE { return at.get(logs_) + mixing_.eta * of(at); };
    const LogSum sum = log_sum_exp(shape, moved);
    const double rest = sum.rest - log(static_cast<double>(mixing_.dim));
    work_.numbers[kGaps] += (sum.top + rest) / mixing_.eta;
    shape.each([&](auto at) FTRL_INLINE {
      const Vec kept = at.pad(max(moved(at) - sum.top - rest, splat(-1e305)), 0);
      at.set(logs_, share > 0 ? log(share + (1 - share) * exponential(kept).value()) : kept);
      outcome.tally(at);
    });
  }

  FTRL_INLINE auto bounds(auto /*shape*/) const {
    const auto dim = static_cast<double>(mixing_.dim);
    const double stays = max(work_.numbers[kUpdates] - 1, 0.0);
    const double cost = log(dim) - stays * log1p(mixing_.share / dim - mixing_.share);
    return [bound = splat(work_.numbers[kGaps] + cost / mixing_.eta)](auto /*at*/)
               FTRL_INLINE { return bound; };
  }

 private:
  const Mixing& mixing_;
  Workspace work_;
  double* logs_;
};

}  // namespace ftrl::detail::FTRL_ISA
