// The middle of a round: from the copies' margins to their slopes, and to the next mix.
#pragma once

#include "learners/self_tuning/state.hpp"
#include "simd/elementary.hpp"
#include "simd/loops.hpp"
#include "simd/singles.hpp"

namespace ftrl::detail::FTRL_ISA {

// A Quad has a lane for each copy, and a last one for the mix as the epoch began. Margins and a
// regression's slopes are in the unit.

/// What a round knows of one output.
struct OutputView {
  Quad sums;  // the margins less their constants
  Quad kept;  // each copy's sum as the epoch began
  Quad slopes, curvatures, pulls;
  Quad room;     // under Poisson, how far a step may raise each margin
  float growth;  // e^2
};
static_assert(sizeof(OutputView) <= kViewDoubles * sizeof(double));

FTRL_INLINE inline float sum_of_copies(Quad v) { return v[0] + v[1] + v[2]; }
FTRL_INLINE inline Quad with_constants(Quad sums, double now, double kept) {
  const auto narrow = static_cast<float>(now);
  return sums + Quad{narrow, narrow, narrow, static_cast<float>(kept)};
}

/// `shares` is the mix, scaled to add up to 1.
FTRL_INLINE inline void slopes_of_two_classes(OutputView& view, double constant,
                                              double kept_constant, double y, Quad shares) {
  // The chance of the wrong class, which keeps its digits when it is small.
  const auto sign = static_cast<float>(2 * y - 1);
  const Quad wrong =
      1 / (1 + rough_exponential(sign * with_constants(view.sums, constant, kept_constant)));
  view.slopes = -sign * wrong;
  view.curvatures = wrong * (1 - wrong);
  const float error = sum_of_copies(shares * wrong);
  view.growth = error * error;
}

FTRL_INLINE inline void slopes_of_classes(OutputView* views, size_t classes,
                                          const double* constants, const OutputState* states,
                                          size_t label, Quad shares) {
  Quad top = quad(-3e38F);
  for (size_t c = 0; c < classes; ++c) {
    const Quad margins = views[c].slopes =
        with_constants(views[c].sums, constants[c], states[c].kept_constant);
    top = margins > top ? margins : top;
  }
  Quad mass{};
  for (size_t c = 0; c < classes; ++c)
    mass += views[c].slopes = rough_exponential(views[c].slopes - top);
  const Quad per_mass = 1 / mass;
  const float miss = 1 - sum_of_copies(shares * (views[label].slopes * per_mass));
  for (size_t c = 0; c < classes; ++c) {
    const Quad chances = views[c].slopes * per_mass;
    views[c].slopes = chances - (c == label ? 1.0F : 0.0F);
    views[c].curvatures = chances * (1 - chances);
    const float error = sum_of_copies(shares * views[c].slopes);
    // A feature that is common among some classes, such as the word "the", slows for all of them.
    views[c].growth = error * error + 0.25F * miss * miss;
  }
}

/// Both are in multiples of the mean count, whose logarithm is the constant.
FTRL_INLINE inline void slopes_of_counts(OutputView& view, double constant, double kept_constant,
                                         double y, Quad shares) {
  const auto count = static_cast<float>(min(y * exponential(min(-constant, 700.0)).value(), 1e12));
  const Quad margins = with_constants(view.sums, 0, clip(kept_constant - constant, -20.0, 20.0));
  const Quad means = rough_exponential(margins < 27 ? margins : quad(27));
  view.slopes = means - count;
  view.curvatures = means;
  // Small means have small slopes, so their own features must keep their rates for longer.
  view.growth = static_cast<float>(min(double{sum_of_copies(shares * means)}, 1.0));
  // Other rows share this one's weights, and a long step up would make their means explode.
  const Quad below = count > 0 ? static_cast<float>(log(double{count})) - margins : Quad{};
  view.room = below < 1 ? below : quad(1);
}

/// How far a prediction is from its target, from that target held, and from the constant.
struct Misses {
  double of_target, of_held, of_constant;
};

/// For the losses whose slopes have no unit. They are scaled to be about as large as the errors, so
/// that one set of rates suits every loss.
FTRL_INLINE inline Quad robust_slopes(Quad errors, LossKind loss, double parameter, Misses misses,
                                      double weight, const TuningState& state, OutputState& own) {
  const double miss = misses.of_target;
  const double held = min(abs(miss), abs(misses.of_held));
  const double typical = own.typical_error == 0 ? held : own.typical_error;
  own.typical_error += (held - own.typical_error) / min(state.learned, 100.0);
  // Rows that truly lie far out would take for ever to reach by steps of the typical size.
  const double size = max(typical, 0.3 * min(abs(miss), abs(misses.of_constant)));
  if (loss == LossKind::kHuber) {
    const Quad delta = quad(static_cast<float>(clip(parameter / state.unit, 1e-15, 1e15)));
    const Quad slopes = errors < -delta ? -delta : (errors > delta ? delta : errors);
    return slopes * static_cast<float>(clip(size / state.unit / delta[0], 1.0, 1e30));
  }
  const double level = loss == LossKind::kPinball ? parameter : 0.5;
  const double stretch = 1 / sqrt(max(level * (1 - level), 1e-12));
  // A quick offset would be wherever the last rows left it, which a frozen model cannot undo. So it
  // is slow unless the coverage so far is off by some tenths of a percent.
  const double pull = weight * (miss > 0 ? 1 - level : (miss < 0 ? -level : 0));
  own.surplus += pull;
  const double excess = own.surplus / (0.003 * state.learned);
  const double gain = min(0.05 * (1 + excess * excess), 0.5);
  // S itself is largest when the coverage is off, so steps of its size would leave a bias.
  own.offset_scale += (typical - own.offset_scale) / (1 + (state.learned - 1) / 4);
  own.offset -= stretch * own.offset_scale * pull * gain / (sqrt(state.learned) + gain * weight);
  const auto slope = [&](double side) {
    const auto plain = static_cast<float>(clip(side * size / state.unit, -1e12, 1e12));
    const auto stretched = static_cast<float>(clip(plain * stretch, -1e15, 1e15));
    return Quad{stretched, stretched, stretched, plain};  // the mix weighs all levels alike
  };
  return errors > 0 ? slope(1 - level) : (errors < 0 ? slope(-level) : Quad{});
}

/// ML-Poly, on the tangent of the loss at the mix of the margins that the epoch began with. A Pair
/// has a copy's two members.
FTRL_INLINE inline void move_mix(const OutputView* views, size_t outputs, double weight,
                                 TuningState& state) {
  constexpr Pair kScales{1, kStretch};
  double tangents[kCopies]{};
  for (size_t c = 0; c < outputs; ++c) {
    const double slope = weight * views[c].slopes[kCopies];
    unrolled<kCopies>([&](size_t l) FTRL_INLINE { tangents[l] += slope * views[c].kept[l]; });
  }
  const double of_mix =
      state.mix[0] * tangents[0] + state.mix[1] * tangents[1] + state.mix[2] * tangents[2];
  Pair shares[kCopies];
  unrolled<kCopies>([&](size_t l) FTRL_INLINE {
    const Pair excess = of_mix - kScales * tangents[l];
    const Pair regret = load_as<Pair>(state.regret + 2 * l) + excess;
    const Pair variance = load_as<Pair>(state.variance + 2 * l) + excess * excess;
    store_as(state.regret + 2 * l, regret);
    store_as(state.variance + 2 * l, variance);
    // While luck could explain the regrets, the slow copy is the safest, and a stretched one the
    // least.
    const Pair favour = l == 0 ? Pair{0.5, 0} : Pair{0, -0.5};
    const Pair lead = regret + favour * Pair{sqrt(variance[0]), sqrt(variance[1])};
    shares[l] = (lead > 0 ? lead : Pair{}) / (variance + 1e-100);
  });
  const Pair sums = shares[0] + shares[1] + shares[2];
  const double all = sums[0] + sums[1];
  const double per_share = 1 / max(all, 1e-100);
  unrolled<kCopies>([&](size_t l) FTRL_INLINE {
    state.mix[l] =
        all > 1e-100 ? (shares[l][0] + kStretch * shares[l][1]) * per_share : 1.0 / kCopies;
  });
}

}  // namespace ftrl::detail::FTRL_ISA
