// The projection on the simplex, from a guess at its support: mostly last round's is right.
#pragma once

#include "kernels/projections.hpp"

namespace ftrl::detail::FTRL_ISA {

/// A guess at which entries of a point stay positive in its projection.
struct Support {
  double sum, count, least_in, most_out;
};

/// is_in(position, v) picks among the entries v = point(position).
template <class S, class Point, class IsIn>
FTRL_INLINE inline Support support_of(S shape, Point&& point, IsIn&& is_in) {
  struct Lanes {
    Vec sum, count, least_in, most_out;
  };
  const Lanes found = shape.fold(
      Lanes{{}, {}, splat(kInfinity), splat(-kInfinity)},
      [&](auto at, Lanes& into) FTRL_INLINE {
        const Vec v = at.pad(point(at), -kInfinity);
        const Bits in = is_in(at, v);
        into.sum += in ? v : Vec{};
        into.count += in ? splat(1) : Vec{};
        into.least_in = min(into.least_in, in ? v : splat(kInfinity));
        into.most_out = max(into.most_out, in ? splat(-kInfinity) : v);
      },
      [](Lanes& into, const Lanes& from) FTRL_INLINE {
        into.sum += from.sum;
        into.count += from.count;
        into.least_in = min(into.least_in, from.least_in);
        into.most_out = max(into.most_out, from.most_out);
      });
  return {total(found.sum), total(found.count), lowest(found.least_in), highest(found.most_out)};
}

/// Newton's method on the threshold, as in `find_threshold`. The bits must not depend on the guess,
/// so they come from the true support alone, and only if no entry is so near the threshold that
/// rounding could decide its side. Otherwise it returns false, and has written nothing.
template <class S, class Point>
FTRL_INLINE inline bool project_from_guess(S shape, size_t dim, Support guess, auto&& target,
                                           Point&& point) {
  const auto size = static_cast<double>(dim);
  double level = 0;
  for (double count_before = kInfinity;;) {
    level = guess.count > 0 ? (guess.sum - 1) / guess.count : -kInfinity;
    const double margin = 0x1p-50 * size * (size * abs(level) + 1);
    if (guess.least_in - level > margin && level - guess.most_out > margin) break;
    // No guess has a level above the threshold, and the projection has no entry above 1.
    const double below = max(level, guess.most_out - 1);
    guess = support_of(shape, point, [&](auto /*at*/, Vec v) FTRL_INLINE { return v > below; });
    if (guess.count == 0 || guess.count >= count_before) return false;
    count_before = guess.count;
  }
  // What the level lacks. The sum of several large entries has lost digits, so it is taken again.
  const double excess = (guess.count - 1) * abs(level) <= 16
                            ? fma(-guess.count, level, guess.sum)
                            : shape.sum([&](auto at) FTRL_INLINE {
                                return at.pad(max(point(at) - level, Vec{}), 0);
                              });
  const double correction = (excess - 1) * (1 / guess.count);
  target.finish(shape, [&](auto at) FTRL_INLINE {
    return at.pad(max(point(at) - level - correction, Vec{}), 0);
  });
  return true;
}

}  // namespace ftrl::detail::FTRL_ISA
