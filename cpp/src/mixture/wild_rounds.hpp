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
    const double usual = numbers_[kUsual];
    const double error = abs(y_ - forecast_);
    if (offered_ > 0 && offered_ <= kWildRound * usual &&
        abs(y_ - held_) <= kWildRound * numbers_[kUsualError]) [[likely]] {
      numbers_[kUsual] = max(kFade * usual, max(error, range_));
      numbers_[kUsualError] = max(kFade * numbers_[kUsualError], error);
      numbers_[kWidest] = max(numbers_[kWidest], range_);
      numbers_[kLastOutcome] = held_;
      numbers_[kDisputed] = 0;
      return {1, 1};
    }
    return judge_unusual(*this);
  }

 private:
  static constexpr double kWildRound = 4, kFade = 0.99, kGrowth = 1.2;

  /// It takes a copy, so that the usual round's judge stays in registers.
  [[gnu::noinline]] static Trust judge_unusual(RoundJudge round) {
    double* const numbers = round.numbers_;
    const double foreseen = round.follow_outcome();
    numbers[kWidest] = max(numbers[kWidest], 0.0);
    numbers[kDisputed] = 0;
    if (round.offered_ == 0) return {1, 1};  // there is nothing to learn, and so nothing to forget

    const bool is_first = numbers[kUsual] == 0;
    const double error = abs(round.y_ - round.forecast_);
    double usual = is_first ? round.range_ : numbers[kUsual];
    // If the expert that foresaw it was left out, the others have nothing to learn from it.
    if (round.range_ == round.offered_) usual = max(usual, foreseen);
    const double most_range = kWildRound * usual;
    const double in_forecasts = share_within(most_range, round.range_);
    const double in_round = min(in_forecasts, round.trust_outcome(in_forecasts, is_first));
    if (in_forecasts < 1) usual *= kGrowth;
    numbers[kUsual] = in_round < 1 ? usual : max(kFade * usual, max(error, round.range_));
    numbers[kWidest] = max(numbers[kWidest], max(min(round.range_, most_range), foreseen));
    if (round.offered_ > kWildForecast * numbers[kUsual]) numbers[kDisputed] = 1;
    return {in_forecasts, in_round};
  }

  /// Returns the part of its move that some expert foresaw, and the mixture did not. That is no
  /// glitch.
  FTRL_INLINE double follow_outcome() const {
    const double last = numbers_[kWidest] != kNoPast ? numbers_[kLastOutcome] : forecast_;
    // Where the two are far apart, the one that has moved is the wild one.
    numbers_[kLastOutcome] = abs(y_ - last) < abs(held_ - last) ? y_ : held_;
    return min(abs(held_ - forecast_), abs(numbers_[kLastOutcome] - last));
  }

  FTRL_INLINE double trust_outcome(double in_forecasts, bool is_first) const {
    const double error = abs(y_ - forecast_);
    const double beyond = abs(y_ - held_);
    const double most = max(kWildRound * numbers_[kUsualError], (is_first ? 1 : 0.01) * range_);
    // Outcomes that stay far out are a shift, and spikes that recur are part of the series.
    // An error that came of leaving out the right expert is neither.
    const double counted = min(in_forecasts * min(error, beyond + range_), 10 * most);
    numbers_[kUsualError] = max(kFade * numbers_[kUsualError], counted);
    // From the experts that were kept, the outcome is at least this far.
    return share_within(most, max(beyond, error - range_));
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
