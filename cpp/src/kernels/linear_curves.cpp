// The formulas for regret curves that several learners share.
#include "kernels/replay_loop.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

struct AgainstComparator {
  static constexpr size_t kSums = 1;

  static FTRL_INLINE Sums<1> measure(auto shape, const Core& /*core*/, const Replay& replay,
                                     auto&& next, const auto& /*sum*/) {
    return shape.template sums<1>(
        [&](auto at, Sums<1>& into) FTRL_INLINE { into.add(0, next(at), at.get(replay.offset)); });
  }
  static FTRL_INLINE Curves certify(const Core& /*core*/, const Replay& replay, Sums<1> sums,
                                    const TotalsAfter& after) {
    return {sums.part[0], plain_bound(splat(replay.divergence), after)};
  }
};

/// The best action is the bound that G points away from, and p where G is 0.
struct AgainstBestOfBox {
  static constexpr size_t kSums = 2;

  static FTRL_INLINE Sums<2> measure(auto shape, const Core& core, const Replay& /*replay*/,
                                     auto&& next, const auto& /*sum*/) {
    return shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
      const Vec g = next(at);
      const Vec p = at.get(core.anchor);
      const Vec side = g < 0 ? at.get(core.region.upper) - p : at.get(core.region.lower) - p;
      const Vec offset = g != 0 ? side : Vec{};
      into.add(0, g, offset);
      into.add(1, offset, fma(splat(0.5), offset, p - at.get(core.start)));
    });
  }
  static FTRL_INLINE Curves certify(const Core& /*core*/, const Replay& /*replay*/, Sums<2> sums,
                                    const TotalsAfter& after) {
    return {sums.part[0], plain_bound(sums.part[1], after)};
  }
};

/// The best action is p - radius * G / |G|, or p if G is 0.
struct AgainstBestOfBall {
  static constexpr size_t kSums = 2;

  static FTRL_INLINE Sums<2> measure(auto shape, const Core& /*core*/, const Replay& /*replay*/,
                                     auto&& next, const auto& /*sum*/) {
    return shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
      const Vec g = next(at);
      into.add(0, g, g);
      into.part[1] += abs(g);  // which tells a G of 0 from one whose square underflows
    });
  }
  static FTRL_INLINE Curves certify(const Core& core, const Replay& /*replay*/, Sums<2> sums,
                                    const TotalsAfter& after) {
    const double radius = core.region.radius;
    const Bits is_zero = sums.part[1] == 0;
    return {-radius * sqrt(sums.part[0]),
            plain_bound(is_zero ? Vec{} : splat(0.5 * radius * radius), after),
            is_zero | (sums.part[0] > 1e-200)};
  }
};

}  // namespace

const CurveFormula kComparatorCurves{exported<replay_by<AgainstComparator>>};
const CurveFormula kBoxCurves{exported<replay_by<AgainstBestOfBox>>};
const CurveFormula kBallCurves{exported<replay_by<AgainstBestOfBall>>};

}  // namespace ftrl::detail::FTRL_ISA
