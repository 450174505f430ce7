// Gradient rounds on a ball about 0, in one pass each. The action is a draft times a factor that is
// known only after the pass, so the next pass multiplies as it reads. The bits are those of
// `advance`. An update that is `radial` has the pieces of that:
//
//   charge(state, totals, g)        The round's part of the certificate, and its rate.
//   draft(at, state, totals, g, x)  Adds g to G, and returns the draft that follows the action x.
//   kAlwaysOnSphere                 Whether a draft inside the ball is stretched too.
//   settle(shape, state)            Turns a draft into the action, at any scale.
#pragma once

#include "kernels/update.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Stops before a bad row. An overflow spoils the state.
template <class U>
[[gnu::noinline]] Stop play_radial_rows(typename U::State& state, DenseBatch batch, Sinks out) {
  const typename U::State m = state;
  const size_t dim = m.region.dim;
  const double radius = m.region.radius;
  const Shape<0, true> shape(dim);
  Totals totals = m.totals;
  // x = draft * factor + origin. As it is, that changes no bit of a draft, not even a zero's sign.
  Vec factor = splat(1);
  Vec origin = splat(-0.0);
  double squares = shape.sum_of_squares([&](auto at) FTRL_INLINE { return at.read(batch.rows); });
  size_t r = 0;
  for (; r < batch.count && squares <= kMaxSquares; ++r) {
    const Gradient g{batch.rows + r * dim, 1, squares};
    const double* next_row = r + 1 < batch.count ? g.row + dim : g.row;
    ++totals.rounds;
    totals.squares += squares;
    U::charge(m, totals, g);
    const auto sums = shape.template sums<3>([&](auto at, Sums<3>& into) FTRL_INLINE {
      prefetch(address_of(next_row + at.i) + kPrefetchBytes);
      const Vec x = fma(at.get(m.action), factor, origin);
      into.add(0, g(at), x);
      into.add(1, at.read(next_row), at.read(next_row));
      const Vec draft = U::draft(at, m, totals, g, x);
      at.set(m.action, draft);
      into.add(2, draft, draft);
    });
    totals.loss += out.losses[r] = sums[0];
    totals.linear += sums[0];
    if (overflows(m, totals)) return {r, Fault::kOverflow};
    if (out.journal != nullptr) [[unlikely]]
      note_round(*out.journal, r, totals, 1);
    squares = sums[1];
    const double norm = sums[2];
    factor = splat(1);
    origin = splat(-0.0);
    if (!in_range(norm)) [[unlikely]] {
      U::settle(shape, m);
    } else if (U::kAlwaysOnSphere || norm > radius * radius) {
      factor = splat(radius / sqrt(norm));
      origin = splat(m.region.center.first);
    }
  }
  shape.each([&](auto at) FTRL_INLINE {
    at.set(m.action, at.pad(fma(at.get(m.action), factor, origin), 0));
  });
  state.totals = totals;
  return {r, Fault::kNone};
}

/// Whether `play_radial_rows` may take them.
FTRL_INLINE inline bool suits_radial_rows(const Core& core, const Sinks& out) {
  const Region& region = core.region;
  return region.kind == DomainKind::kBall && core.at_origin && region.center.first == 0 &&
         in_range(region.radius * region.radius) && out.actions == nullptr &&
         region.dim > kUnrolledVectors * kLanes;
}

}  // namespace ftrl::detail::FTRL_ISA
