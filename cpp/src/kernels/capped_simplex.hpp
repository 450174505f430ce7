// The projection and the leader on the simplex whose entries are at most `cap`.
#pragma once

#include "kernels/polytopes.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Writes the lanes of value(position) that keep(position) names to `work`, which either may read.
/// Returns their count.
template <class Value, class Keep>
FTRL_INLINE inline size_t keep_entries(size_t count, double* work, Value&& value, Keep&& keep) {
  size_t kept = 0;
  AnyShape(count).each([&](auto at) FTRL_INLINE {
    const unsigned lanes = keep(at);
    store_lanes(work + kept, value(at), lanes);
    kept += count_lanes(lanes);
  });
  return kept;
}

/// Entry `rank` of x in falling order, from 0. Quickselect: the answer does not depend on the
/// pivots, which are drawn as if at random.
[[gnu::noinline]] inline double entry_of_rank(size_t count, size_t rank, const double* x,
                                              double* work) {
  double sign = 1;  // to keep the lower side, it keeps the upper side of the negated entries
  std::uint64_t seed = count;
  const auto draw = [&]() FTRL_INLINE {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return x[(seed >> 32U) * count >> 32U];
  };
  for (;; x = work) {
    // Of three, the one whose rank is likely to be nearest.
    const double a = draw();
    const double b = draw();
    const double c = draw();
    double pivot = clip(c, min(a, b), max(a, b));
    if (4 * rank < count) pivot = max(max(a, b), c);
    if (4 * rank >= 3 * count) pivot = min(min(a, b), c);
    const auto entry = [&](auto at) FTRL_INLINE { return at.pad(at.get(x), pivot); };
    size_t higher = 0;
    size_t lower = 0;
    AnyShape(count).each([&](auto at) FTRL_INLINE {
      higher += count_lanes(above(entry(at), splat(pivot)));
      lower += count_lanes(above(splat(pivot), entry(at)));
    });
    if (rank >= higher && rank < count - lower) return sign * pivot;
    const double flip = rank < higher ? 1 : -1;
    if (flip < 0) rank = count - 1 - rank;
    sign *= flip;
    const auto flipped = [&](auto at) FTRL_INLINE { return flip * entry(at); };
    count = keep_entries(count, work, flipped, [&](auto at) FTRL_INLINE {
      return above(flipped(at), splat(flip * pivot));
    });
  }
}

/// The largest entry of x that comes after all those that the mass of 1 could fill to the cap.
FTRL_INLINE inline double marginal_entry(size_t dim, double cap, const double* x, double* work) {
  const auto filled = static_cast<size_t>(1 / cap);
  return entry_of_rank(dim, filled < dim ? filled : dim - 1, x, work);
}

/// By Kahan's method: many equal entries would all round the same way.
template <class Value>
FTRL_INLINE inline double compensated_sum(AnyShape shape, Value&& value) {
  Vec sum{};
  Vec excess{};
  shape.each([&](auto at) FTRL_INLINE {
    const Vec term = value(at) - excess;
    const Vec next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  });
  return total(sum - excess);
}

/// x = clip(x - marginal + lift, 0, cap), with the lift that makes the sum 1. The lift lies in
/// [0, cap], so no digits are lost however large x is.
///
/// It fixes variables: spread the mass over the open entries as if they had no bounds. If more then
/// lies over the cap than under 0, those over it are full. Otherwise those under 0 are empty.
[[gnu::noinline]] inline void project_on_capped_simplex(size_t dim, double cap, double* x,
                                                        double* work) {
  const double marginal = marginal_entry(dim, cap, x, work);
  const auto offset = [&](auto at) FTRL_INLINE { return at.pad(at.get(x) - marginal, -kInfinity); };
  size_t full = 0;
  size_t open = keep_entries(dim, work, offset, [&](auto at) FTRL_INLINE {
    const unsigned over = above(offset(at), splat(cap));
    full += count_lanes(over);
    return above(offset(at), splat(-cap)) & ~over;
  });
  double lift = 0;
  double correction = 0;  // the lift's last digits, which matter when many entries share it
  for (bool settled = false; open > 0;) {
    const AnyShape shape(open);
    lift += correction;
    const auto lifted = [&](auto at) FTRL_INLINE { return at.pad(at.get(work) + lift, 0); };
    const double mass = 1 - static_cast<double>(full) * cap;
    const double sum = settled ? compensated_sum(shape, lifted) : shape.sum(lifted);
    correction = (mass - sum) / static_cast<double>(open);
    if (settled) break;
    const auto trial = [&](auto at) FTRL_INLINE { return at.pad(lifted(at) + correction, 0); };
    const double excess = shape.sum(
        [&](auto at) FTRL_INLINE { return trial(at) - clip(trial(at), Vec{}, splat(cap)); });
    settled = excess == 0;
    if (settled) continue;
    const size_t before = open;
    open = keep_entries(open, work, reading(work), [&](auto at) FTRL_INLINE {
      return excess > 0 ? above(splat(cap), at.pad(trial(at), cap)) : above(trial(at), Vec{});
    });
    if (excess > 0) full += before - open;
    settled = open == before;  // only a NaN fixes none
  }
  AnyShape(dim).each([&](auto at) FTRL_INLINE {
    at.set(x, clip(offset(at) + lift + correction, Vec{}, splat(cap)));
  });
}

/// x holds -G. The leader fills the entries above the marginal one, and projects `start` on those
/// that tie with it.
[[gnu::noinline]] inline void lead_on_capped_simplex(size_t dim, double cap, Broadcast start,
                                                     double* x, double* work) {
  const double marginal = marginal_entry(dim, cap, x, work);
  AnyShape(dim).each([&](auto at) FTRL_INLINE {
    const Vec ahead = at.get(x) - marginal;
    at.set(x, ahead == 0 ? at.get(start) : with_sign(splat(kInfinity), ahead));
  });
  project_on_capped_simplex(dim, cap, x, work);
}

}  // namespace ftrl::detail::FTRL_ISA
