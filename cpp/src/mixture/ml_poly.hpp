// ML-Poly: P. Gaillard, G. Stoltz and T. van Erven, "A Second-order Bound with Excess Losses",
// 2014.
//
// R and V sum each expert's r and r^2, and B is the largest r^2 of all. With A = B + V the weights
// are max(R, 0) / A. P bounds the potential, the sum of max(R, 0)^2 / A, so R_i <= sqrt(A_i P).
#pragma once

#include "mixture/round.hpp"

namespace ftrl::detail::FTRL_ISA {

/// ML-Poly with no certificate, and with a gain of its own. To forget, it raises the gain, which
/// weighs the past down at no cost for each expert.
struct PolySums {
  double *regret, *squares, *numbers;  // R, V, and these:
  enum : std::uint8_t { kOwnGain, kPeak, kNumbers };

  FTRL_INLINE auto weights() const {
    return [*this, floor = splat(max(numbers[kPeak], kLeastSquare))](auto at)
               FTRL_INLINE { return max(at.get(regret), Vec{}) / (floor + at.get(squares)); };
  }

  /// Learns from the forecast p. With `Clips`, no R falls below 0.
  template <bool Clips = false, class Row>
  FTRL_INLINE void learn(auto shape, Row row, double p, double slope, const Issued& issued,
                         double memory = 1) const {
    const auto of = gained_regrets(shape, row, p, slope, issued, numbers[kOwnGain],
                                   [*this, shape](double f) FTRL_INLINE { rescale(shape, f); });
    const auto add = [*this, of](auto at) FTRL_INLINE {
      const Vec r = of(at);
      const Vec sum = at.get(regret) + r;
      at.set(squares, fma(r, r, at.get(squares)));
      at.set(regret, Clips ? max(sum, Vec{}) : sum);
      return r;
    };
    double largest = 0;  // r^2
    if constexpr (__is_same(Row, FullRow)) {
      // It is at one end of the hull, and so the next round need not wait for a search.
      const double reach = max(p - issued.offered.low, issued.offered.high - p);
      const double r = reach > 0 ? slope * numbers[kOwnGain] * reach : 0;
      largest = r * r;
      shape.each(add);
    } else {
      largest = highest(shape.fold(
          Vec{},
          [add](auto at, Vec& top) FTRL_INLINE {
            const Vec r = add(at);
            top = max(top, r * r);
          },
          [](Vec& into, Vec from) FTRL_INLINE { into = max(into, from); }));
    }
    numbers[kPeak] = max(numbers[kPeak], largest);
    // A round that teaches nothing forgets nothing, or a long run of them would leave only floors.
    if (memory < 1 && largest > 0) numbers[kOwnGain] *= 1 / memory;
  }

  FTRL_INLINE void rescale(auto shape, double factor) const {
    // A lone leader's R only fades, and must not reach 0 at a time that depends on the scale.
    shape.each([&](auto at) FTRL_INLINE {
      const Vec sum = at.get(regret);
      at.set(regret, max(sum * factor, min(sum, splat(0x1p-200))));
    });
    scale_array(shape, squares, factor * factor);
    numbers[kPeak] *= factor * factor;
  }
};

/// It keeps A in place of V, and 1 / A beside it, so that a round starts with no division.
class MLPolyRule {
 public:
  enum : std::uint8_t { kPeak = kSharedNumbers, kPotential, kNumbers };
  static constexpr size_t kArrays = 3, kShortArrays = 0, kUnrolled = kUnrolledVectors,
                          kIssued = kPlainIssued;

  /// `scratch` is an array of the workspace that it may use.
  FTRL_INLINE MLPolyRule(const Mixing& /*mixing*/, Workspace work, double* scratch)
      : numbers_(work.numbers), regret_(work.array(1)), scales_(work.array(2)), rates_(scratch) {}

  static FTRL_INLINE void start(double* /*numbers*/, double* arrays, size_t dim) {
    for (size_t i = 0; i < dim; ++i) arrays[2 * dim + i] = kLeastSquare;
  }

  FTRL_INLINE void derive(auto shape) const {
    shape.each([&](auto at) FTRL_INLINE {
      const Vec scale = max(at.get(scales_), splat(kLeastSquare));
      at.set(scales_, scale);
      at.set(rates_, 1 / scale);
    });
  }

  FTRL_INLINE auto weights() const {
    return [*this](auto at) FTRL_INLINE { return max(at.get(regret_), Vec{}) * at.get(rates_); };
  }

  template <class Row>
  FTRL_INLINE void forecast(auto shape, Row row, Issued& issued, double* shown) const {
    issued.forecast = blend_forecasts(shape, row, weights(), shown);
  }

  template <class Row>
  FTRL_INLINE void learn(auto shape, Row row, const Issued& issued, const auto& outcome) const {
    update(shape, row, issued.forecast, outcome.point.derivative, issued, outcome);
  }

  /// The potential rises by at most the sum of r (r + 2 max(R, 0)) / A, in which the second terms
  /// cancel unless the outcome is late; and by at most the sum of r^2 / (r^2 + the rise of B).
  template <class Row>
  FTRL_INLINE void update(auto shape, Row row, double p, double slope, const Issued& issued,
                          const auto& outcome) const {
    const auto of = gained_regrets(shape, row, p, slope, issued, numbers_[kGain],
                                   [&](double f) FTRL_INLINE { rescale(shape, f); });
    const double crossed =
        outcome.is_late ? 2 * shape.sum([&](auto at) FTRL_INLINE { return of(at) * weights()(at); })
                        : 0;
    struct Parts {
      Vec rise, top;
    };
    const Parts parts = shape.fold(
        Parts{},
        [&](auto at, Parts& so_far) FTRL_INLINE {
          const Vec r = of(at);
          const Vec scale =
              fma(r, r, at.get(scales_));  // as if B stayed, which it nearly always does
          const Vec sum = at.get(regret_) + r;
          so_far = {fma(r * r, at.get(rates_), so_far.rise), max(so_far.top, r * r)};
          outcome.tally(at);
          at.set(rates_, 1 / scale);
          at.set(scales_, scale);
          at.set(regret_, sum);
        },
        [](Parts& into, const Parts& from)
            FTRL_INLINE { into = {into.rise + from.rise, max(into.top, from.top)}; });
    double rise = total(parts.rise);
    const double peak = numbers_[kPeak];
    if (above(parts.top, splat(peak)) != 0 || outcome.is_late) [[unlikely]] {
      const double top = max(highest(parts.top), peak);
      rise = min(rise + crossed, shape.sum([&](auto at) FTRL_INLINE {
        const Vec square = of(at) * of(at);
        return square / max(square + (top - peak), splat(kLeastSquare));
      }));
      if (top > peak) {
        numbers_[kPeak] = top;
        shape.each([&](auto at) FTRL_INLINE { at.set(scales_, at.get(scales_) + (top - peak)); });
        derive(shape);
      }
    }
    numbers_[kPotential] += rise;
  }

  FTRL_INLINE auto bounds(auto /*shape*/) const {
    return [*this, root = sqrt(max(numbers_[kPotential], 0.0))](auto at)
               FTRL_INLINE { return sqrt(at.get(scales_)) * root / numbers_[kGain]; };
  }

 private:
  FTRL_INLINE void rescale(auto shape, double factor) const {
    scale_array(shape, regret_, factor);
    scale_array(shape, scales_, factor * factor);
    numbers_[kPeak] *= factor * factor;
    derive(shape);
  }

  double *numbers_, *regret_, *scales_, *rates_;
};

}  // namespace ftrl::detail::FTRL_ISA
