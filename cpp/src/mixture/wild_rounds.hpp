// The default rule's guard against wild values. A round that is far larger than usual teaches next
// to nothing, unless the outcomes show that the world has changed. docs/algorithms.md has the
// method.
#pragma once

#include "mixture/round.hpp"

namespace ftrl::detail::FTRL_ISA {

template <class Row>
FTRL_INLINE inline Hull hull_of(auto shape, Row row) {
  struct Parts {
    Vec low, high;
  };
  const Parts parts = shape.fold(
      Parts{splat(kInfinity), splat(-kInfinity)},
      [&](auto at, Parts& so_far) FTRL_INLINE {
        so_far = {min(so_far.low, row.or_else(at, row.forecast(at), kInfinity)),
                  max(so_far.high, row.or_else(at, row.forecast(at), -kInfinity))};
      },
      [](Parts& into, const Parts& from)
          FTRL_INLINE { into = {min(into.low, from.low), max(into.high, from.high)}; });
  return {lowest(parts.low), highest(parts.high)};
}

/// What a round counts for, from 0 to 1: by its forecasts alone, and with its outcome.
struct Trust {
  double in_forecasts, in_round;
};

/// Judges each round by the default rule's numbers, and takes it into them.
class RoundJudge {
 public:
  /// `y` is in the units of the forecasts.
  FTRL_INLINE RoundJudge(double* numbers, const Issued& issued, double y)
      : numbers_(numbers),
        y_(y),
        forecast_(issued.forecast),
        held_(clip(y, issued.offered.low, issued.offered.high)),
        range_(issued.range),
        offered_(issued.offered.high - issued.offered.low) {}

  FTRL_INLINE Trust judge() const {
    Trust trust{1, 1};
    const double usual = numbers_[kUsual];
    const double error = abs(y_ - forecast_);
    if (offered_ > 0 && offered_ <= kWildRound * usual &&
        abs(y_ - held_) <= kWildRound * numbers_[kUsualError]) [[likely]] {
      numbers_[kUsual] = max(kFade * usual, max(error, range_));
      numbers_[kUsualError] = max(kFade * numbers_[kUsualError], error);
      numbers_[kWidest] = max(numbers_[kWidest], range_);
      numbers_[kDisputed] = 0;
    } else {
      trust = judge_unusual(*this);
    }
    numbers_[kLastOutcome] = held_;
    return trust;
  }

 private:
  static constexpr double kWildRound = 4, kFade = 0.99, kGrowth = 1.2;

  /// It takes a copy, so that the usual round's judge stays in registers.
  [[gnu::noinline]] static Trust judge_unusual(RoundJudge round) {
    double* const numbers = round.numbers_;
    // A move of the outcomes that some expert foresaw, and the mixture did not, is no glitch.
    double foreseen = abs(round.held_ - round.forecast_);
    if (const double last = numbers[kLastOutcome]; numbers[kWidest] != kNoPast)
      foreseen = min(foreseen, min(abs(round.held_ - last), abs(round.y_ - last)));
    numbers[kWidest] = max(numbers[kWidest], 0.0);
    numbers[kDisputed] = 0;
    if (round.offered_ == 0) return {1, 1};  // there is nothing to learn, and so nothing to forget

    const bool is_first = numbers[kUsual] == 0;
    const double error = abs(round.y_ - round.forecast_);
    double usual = is_first ? round.range_ : numbers[kUsual];
    // If that expert was left out, the others have nothing to learn from it.
    if (round.range_ == round.offered_) usual = max(usual, foreseen);
    const double most_range = kWildRound * usual;
    const double most_error =
        max(kWildRound * numbers[kUsualError], (is_first ? 1 : 0.01) * round.range_);
    const double in_forecasts = share_within(most_range, round.range_);
    // From the experts that were kept, the outcome is at least this far.
    const double beyond = max(abs(round.y_ - round.held_), error - round.range_);
    const double in_round = min(in_forecasts, share_within(most_error, beyond));
    numbers[kUsual] = max(
        in_round < 1 ? kGrowth * usual : max(kFade * usual, max(error, round.range_)), foreseen);
    // Spikes that come again and again are part of the series, as in intermittent demand.
    numbers[kUsualError] =
        max(kFade * numbers[kUsualError], min(in_forecasts * error, 10 * most_error));
    numbers[kWidest] = max(numbers[kWidest], max(min(round.range_, most_range), foreseen));
    if (round.offered_ > kWildForecast * max(numbers[kWidest], numbers[kUsual]))
      numbers[kDisputed] = 1;
    return {in_forecasts, in_round};
  }

  static FTRL_INLINE double share_within(double most, double size) {
    return size > most ? (most / size) * (most / size) : 1;
  }

  double* numbers_;
  double y_, forecast_;
  double held_;  // y, within the forecasts offered
  double range_, offered_;
};

}  // namespace ftrl::detail::FTRL_ISA
