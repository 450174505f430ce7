// What every mixing rule does with one row of forecasts.
//
// With weights w and confidences c, the forecast is p = <c w, F> / <c, w>. Expert i's linearised
// regret is r_i = c_i loss'(p) (p - F_i), which bounds its true one for a convex loss.
#pragma once

#include "kernels/losses.hpp"
#include "mixture/state.hpp"
#include "simd/loops.hpp"

namespace ftrl::detail::FTRL_ISA {

using namespace mixing;

/// The most by which a weighted mean of so many equal forecasts can be off, relative to them.
FTRL_INLINE inline double rounding_of_mean(size_t dim) {
  return 0x1p-52 * (6 + 0.25 * static_cast<double>(dim));
}

/// The caller's row, where every expert is fully awake.
struct FullRow {
  const double* forecasts;
  double rounding;
  FTRL_INLINE Vec forecast(auto at) const { return at.read(forecasts); }
  /// c v. `weigh` is the same, for a v that is 0 in the padding.
  static FTRL_INLINE Vec confident(auto at, Vec v) { return at.pad(v, 0); }
  static FTRL_INLINE Vec weigh(auto /*at*/, Vec v) { return v; }
  /// v where an expert is awake.
  static FTRL_INLINE Vec or_else(auto at, Vec v, double fill) { return at.pad(v, fill); }
};

/// Padded arrays, with 0 for an absent expert. Where c = 1 it gives the bits of a FullRow.
struct ConfidenceRow {
  const double *forecasts, *confidences;
  double rounding;
  FTRL_INLINE Vec forecast(auto at) const { return at.get(forecasts); }
  FTRL_INLINE Vec confident(auto at, Vec v) const { return v * at.get(confidences); }
  FTRL_INLINE Vec weigh(auto at, Vec v) const { return confident(at, v); }
  FTRL_INLINE Vec or_else(auto at, Vec v, double fill) const {
    return at.get(confidences) > 0 ? v : splat(fill);
  }
};

/// A workspace, as state.hpp lays it out. Array 0 is each expert's true regret.
struct Workspace {
  double* numbers;
  size_t stride;
  FTRL_INLINE double* array(size_t k) const { return numbers + kNumberRoom + k * stride; }
  FTRL_INLINE double* short_array(size_t k) const { return numbers + (4 + k) * kPadding; }
};

struct Mean {
  double value, mass;
  bool is_even;  // no awake expert had any weight, so they share it by confidence
};

struct MeanParts {
  Vec mass, sum;
  Bits merged;  // the bits of every forecast that has weight
};

/// Weights that are 0 in the padding.
template <class Row, class Weight>
FTRL_INLINE inline MeanParts mean_parts(auto shape, Row row, Weight weight) {
  return shape.fold(
      MeanParts{splat(-0.0), Vec{}, Bits{}},  // the compiler may drop an addition to -0
      [&](auto at, MeanParts& so_far) FTRL_INLINE {
        const Vec w = row.weigh(at, weight(at));
        const Vec f = row.forecast(at);
        so_far = {so_far.mass + w, fma(w, f, so_far.sum), so_far.merged | (bits_of(f) & (w > 0))};
      },
      [](MeanParts& into, const MeanParts& from) FTRL_INLINE {
        into = {into.mass + from.mass, into.sum + from.sum, into.merged | from.merged};
      });
}

FTRL_INLINE inline Pair totals_of(Vec a, Vec b) {
  return across_pairs(add_neighbours<1>(a, b), [](Pair x, Pair y) FTRL_INLINE { return x + y; });
}

FTRL_INLINE inline Mean rounded_mean(const MeanParts& parts) {
  const Pair sums = totals_of(parts.sum, parts.mass);
  return {sums[0] / sums[1], sums[1], false};
}

/// Experts that agree must get r = 0 exactly, since a scale-free rate would blow rounding up. If
/// they do, the merged bits are their forecast; and if those are as near by chance, they will do as
/// well.
FTRL_INLINE inline Mean exact_mean(const MeanParts& parts, double rounding) {
  const Mean mean = rounded_mean(parts);
  const double agreed = across(from_bits(parts.merged), [](Vec a, Vec b) FTRL_INLINE {
    return from_bits(bits_of(a) | bits_of(b));
  });
  if (abs(mean.value - agreed) <= rounding * abs(mean.value)) [[unlikely]] {
    asm volatile("");  // keeps it a branch, which the next step need not wait for
    return {agreed, mean.mass, false};
  }
  return mean;
}

/// `mean`, unless no awake expert had any weight.
template <class Row>
FTRL_INLINE inline Mean or_even(auto shape, Row row, Mean mean) {
  if (mean.mass > 0x1p-700) [[likely]]
    return mean;
  const auto ones = [](auto at) FTRL_INLINE { return at.pad(splat(1), 0); };
  const Mean even = exact_mean(mean_parts(shape, row, ones), row.rounding);
  return {even.value, even.mass, true};
}

/// The forecast that these weights make. Some expert must be awake.
template <class Row, class Weight>
FTRL_INLINE inline Mean weighted_mean(auto shape, Row row, Weight weight) {
  return or_even(shape, row, exact_mean(mean_parts(shape, row, weight), row.rounding));
}

/// The same for two sets of weights at once. It has no branch for agreement, since these often
/// change between one expert and many.
template <class Row, class Weight>
FTRL_INLINE inline void two_means(auto shape, Row row, Weight first, Weight second, Mean* means) {
  using PairBits = decltype(Pair{} < Pair{});
  const auto merge = [](Pair x, Pair y) FTRL_INLINE {
    return __builtin_bit_cast(Pair,
                              __builtin_bit_cast(PairBits, x) | __builtin_bit_cast(PairBits, y));
  };
  const auto size = [](Pair x) FTRL_INLINE {
    return __builtin_bit_cast(
        Pair, __builtin_bit_cast(PairBits, x) & ~__builtin_bit_cast(PairBits, -Pair{}));
  };
  const MeanParts a = mean_parts(shape, row, first);
  const MeanParts b = mean_parts(shape, row, second);
  const Pair masses = totals_of(a.mass, b.mass);
  const Pair rounded = totals_of(a.sum, b.sum) / masses;
  const Bits merged = bits_of(evens<1>(from_bits(a.merged), from_bits(b.merged))) |
                      bits_of(odds<1>(from_bits(a.merged), from_bits(b.merged)));
  const Pair agreed = across_pairs(from_bits(merged), merge);
  const Pair exact = size(rounded - agreed) <= row.rounding * size(rounded) ? agreed : rounded;
  unrolled<2>([&](size_t k)
                  FTRL_INLINE { means[k] = or_even(shape, row, {exact[k], masses[k], false}); });
}

/// Adds `share` times the weights that made `mean` to a padded array.
template <class Row, class Weight>
FTRL_INLINE inline void add_weights(auto shape, Row row, Weight weight, Mean mean, double share,
                                    double* sum) {
  shape.each([&](auto at) FTRL_INLINE {
    const Vec x = row.confident(at, mean.is_even ? splat(1) : weight(at)) / mean.mass;
    at.set(sum, fma(x, splat(share), at.get(sum)));
  });
}

/// The forecast of a rule that has one set of weights. They are added to `shown`, if it is given.
template <class Row, class Weight>
FTRL_INLINE inline double blend_forecasts(auto shape, Row row, Weight weight, double* shown) {
  const Mean mean = weighted_mean(shape, row, weight);
  if (shown != nullptr) [[unlikely]]
    add_weights(shape, row, weight, mean, 1, shown);
  return mean.value;
}

/// r, for the forecast p at which the loss has this slope.
template <class Row>
FTRL_INLINE inline auto regrets(Row row, double p, double slope) {
  return [row, p = splat(p), slope = splat(slope)](auto at)
             FTRL_INLINE { return slope * row.confident(at, p - row.forecast(at)); };
}

/// Forecasts that differ by no more than this may differ by their rounding alone.
FTRL_INLINE inline bool is_rounding(double gap, const Issued& issued) {
  return gap * gap <= 0x1p-92 * issued.squares;
}

/// `evaluate`, with no jump for the usual loss.
FTRL_INLINE inline LossPoint loss_at(const Labels& loss, double p, double y) {
  if (loss.loss == LossKind::kSquared) [[likely]]
    return {0.5 * (p - y) * (p - y), p - y};
  return evaluate(loss, p, y);
}

[[gnu::noinline]] inline Vec poisson_of_lanes(Vec p, Vec y) {
  return exponential(p).value() - y * p;
}

/// A regression loss of each lane, but not the squared one, which the caller has a formula for.
FTRL_INLINE inline Vec loss_of_lanes(const Labels& loss, Vec p, Vec y) {
  const Vec r = y - p;
  const Vec parameter = splat(loss.parameter);
  switch (loss.loss) {
    case LossKind::kAbsolute:
      return abs(r);
    case LossKind::kPinball:
      return max(parameter * r, (parameter - 1) * r);
    case LossKind::kPoisson:
      return poisson_of_lanes(p, y);
    case LossKind::kHuber: {
      const Vec held = clip(r, -parameter, parameter);
      return held * (r - 0.5 * held);
    }
    case LossKind::kSquared:
    case LossKind::kLogWealth:
    case LossKind::kLogistic:
    case LossKind::kHinge:
      break;
  }
  __builtin_unreachable();
}

/// For a scale-free rule: gain * r, once the gain is low enough that this is below 2^102.
/// rescale(f) must multiply the rule's regrets by f, which changes no weight.
template <class Row, class Rescale>
FTRL_INLINE inline auto gained_regrets(auto shape, Row row, double p, double slope,
                                       const Issued& issued, double& gain, Rescale rescale) {
  const auto may_be_too_high = [=, squares = issued.squares + 0x1p-800](double tried) FTRL_INLINE {
    return (slope * tried) * ((slope * tried) * squares) > 0x1p200 || tried > kMostGain;
  };
  double gained = slope * gain;
  if (may_be_too_high(gain)) [[unlikely]] {
    // Huge forecasts that agree are no reason: a gain that has fallen need never rise again.
    const double widest =
        shape.maximum([of = regrets(row, p, 1)](auto at) FTRL_INLINE { return abs(of(at)); });
    const double before = gain;
    while (widest > 0 && may_be_too_high(gain) &&
           (abs(slope * gain) * (widest + 0x1p-400) > 0x1p30 || gain > kMostGain))
      gain *= 0x1p-100;
    if (gain < before) rescale(gain / before);
    gained = widest > 0 ? slope * gain : 0;
  }
  return regrets(row, p, gained);
}

/// No sum of squared regrets counts as less, so that a weight times a forecast stays finite.
constexpr double kLeastSquare = 0x1p-800;

FTRL_INLINE inline void scale_array(auto shape, double* array, double factor) {
  shape.each([&](auto at) FTRL_INLINE { at.set(array, at.get(array) * factor); });
}

/// The outcome of a round, and the loss of its forecast.
template <class Tally>
struct Outcome {
  double y;
  LossPoint point;
  bool is_late;  // other outcomes were used since the forecast was made
  Tally tally;   // the rule calls it once at each position, in a loop that has time to spare
};

}  // namespace ftrl::detail::FTRL_ISA
