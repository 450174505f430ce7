// The adaptive part of the default rule. Five members each learn from their own forecast: ML-Poly;
// ML-Poly whose regrets never fall below 0; and three that forget, by 0.99, 0.9 and 0.5 a round.
// ML-Poly mixes the five.
//
// An expert's regret is what the first member learned of it, which has a bound, plus the excess,
// which is summed exactly: the mixture's regret against that member, and what was kept from it.
#pragma once

#include "mixture/ml_poly.hpp"

namespace ftrl::detail::FTRL_ISA {

class Ensemble {
 public:
  /// After the first member's numbers come those of the four others, and of the top rule.
  static constexpr size_t kNumbers = MLPolyRule::kNumbers + kMembers * PolySums::kNumbers;
  /// After the first member's arrays come the excess, and the others' sums.
  static constexpr size_t kExcess = MLPolyRule::kArrays;
  static constexpr size_t kArrays = kExcess + 1 + 2 * (kMembers - 1);
  /// The top rule's R and V.
  static constexpr size_t kShortArrays = 2;

  FTRL_INLINE Ensemble(const Mixing& mixing, Workspace work, double* scratch)
      : loss_(mixing.loss),
        work_(work),
        first_(mixing, work, scratch),
        top_{work.short_array(0), work.short_array(1), numbers_of(work.numbers, kMembers - 1)} {}

  static FTRL_INLINE void start(double* numbers, double* arrays, size_t dim) {
    MLPolyRule::start(numbers, arrays, dim);
    for (size_t k = 0; k < kMembers; ++k) numbers_of(numbers, k)[PolySums::kOwnGain] = kFirstGain;
  }

  FTRL_INLINE void derive(auto shape) const { first_.derive(shape); }

  /// Adds `share` times its weights to `shown`, if that is given.
  template <class Row>
  FTRL_INLINE void forecast(auto shape, Row row, Issued& issued, double share,
                            double* shown) const {
    Mean means[kMembers];
    means[0] = weighted_mean(shape, row, first_.weights());
    unrolled<kMembers / 2>([&](size_t k) FTRL_INLINE {
      two_means(shape, row, other(2 * k).weights(), other(2 * k + 1).weights(), &means[2 * k + 1]);
    });
    unrolled<kMembers>([&](size_t k) FTRL_INLINE { issued.members[k] = means[k].value; });
    if (top_.numbers[PolySums::kPeak] == 0) [[unlikely]]
      drop_rounding(issued);
    const MemberRow members(issued);
    const Mean mean = weighted_mean(MemberShape(kMembers), members, top_.weights());
    issued.ensemble = mean.value;
    if (shown == nullptr) [[likely]]
      return;
    double shares[kPadding] = {};
    add_weights(MemberShape(kMembers), members, top_.weights(), mean, share, shares);
    add_weights(shape, row, first_.weights(), means[0], shares[0], shown);
    for (size_t k = 1; k < kMembers; ++k)
      add_weights(shape, row, other(k - 1).weights(), means[k], shares[k], shown);
  }

  /// Every slope is multiplied by `trust`.
  template <class Row>
  FTRL_INLINE void learn(auto shape, Row row, const Issued& issued, const auto& outcome,
                         double trust) const {
    const double* const members = issued.members;
    const auto slope = [&](double p)
                           FTRL_INLINE { return trust * loss_at(loss_, p, outcome.y).derivative; };
    const LossPoint first = loss_at(loss_, members[0], outcome.y);
    first_.update(shape, row, members[0], trust * first.derivative, issued, outcome);
    other(0).learn<true>(shape, row, members[1], slope(members[1]), issued);
    other(1).learn(shape, row, members[2], slope(members[2]), issued, 0.99);
    other(2).learn(shape, row, members[3], slope(members[3]), issued, 0.9);
    other(3).learn(shape, row, members[4], slope(members[4]), issued, 0.5);
    top_.learn(MemberShape(kMembers), MemberRow(issued), issued.ensemble, slope(issued.ensemble),
               issued);
    double* const sum = work_.array(kExcess);
    // The difference of two huge squares would keep no digit.
    const bool is_squared = loss_.loss == LossKind::kSquared;
    const double excess = is_squared ? 0.5 * (issued.forecast - members[0]) *
                                           (outcome.point.derivative + first.derivative)
                                     : outcome.point.value - first.value;
    shape.each([&](auto at)
                   FTRL_INLINE { at.set(sum, at.get(sum) + row.confident(at, splat(excess))); });
    if (trust < 1) [[unlikely]] {
      // Such a round may dwarf all others, and then the bound has no other room for its rounding.
      const Vec size =
          splat(is_squared ? abs(excess) : abs(outcome.point.value) + abs(first.value));
      shape.each([&, kept = regrets(row, members[0], (1 - trust) * first.derivative)](auto at)
                     FTRL_INLINE {
                       const Vec room = 0x1p-44 * (abs(kept(at)) + row.confident(at, size));
                       at.set(sum, at.get(sum) + (kept(at) + room));
                     });
    }
  }

  FTRL_INLINE auto bounds(auto shape) const {
    return [first = first_.bounds(shape), excess = work_.array(kExcess)](auto at)
               FTRL_INLINE { return first(at) + at.get(excess); };
  }

 private:
  using MemberShape = ShapeOf<kMembers>;

  /// The members' forecasts. It gathers them in registers: a vector load would wait for the stores.
  struct MemberRow : FullRow {
    explicit FTRL_INLINE MemberRow(const Issued& issued)
        : FullRow{issued.members, rounding_of_mean(kMembers)} {}
    FTRL_INLINE Vec forecast(auto at) const {
      Vec v{};
      unrolled<kLanes>([&](size_t k) FTRL_INLINE {
        if (at.i + k < kMembers) v[k] = forecasts[at.i + k];
      });
      return v;
    }
  };

  FTRL_INLINE PolySums other(size_t k) const {
    return {work_.array(kExcess + 1 + 2 * k), work_.array(kExcess + 2 + 2 * k),
            numbers_of(work_.numbers, k)};
  }
  static FTRL_INLINE double* numbers_of(double* numbers, size_t k) {
    return numbers + MLPolyRule::kNumbers + k * PolySums::kNumbers;
  }

  /// Until the members first differ, the top rule would take their rounding for the whole story.
  static FTRL_INLINE void drop_rounding(Issued& issued) {
    const double first = issued.members[0];
    double gap = 0;
    unrolled<kMembers>([&](size_t k)
                           FTRL_INLINE { gap = max(gap, abs(issued.members[k] - first)); });
    if (!is_rounding(gap, issued)) return;
    unrolled<kMembers>([&](size_t k) FTRL_INLINE { issued.members[k] = first; });
  }

  const Labels& loss_;
  Workspace work_;
  MLPolyRule first_;
  PolySums top_;
};

}  // namespace ftrl::detail::FTRL_ISA
