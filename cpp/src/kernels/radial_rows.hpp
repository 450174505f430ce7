// Gradient rounds on a ball about 0, in one pass each. The action is a draft times a factor that is
// known only after the pass, so the next pass multiplies as it reads. The bits are those of
// `advance`. An update that is `radial` has the pieces of that:
//
//   charge(state, totals, g)        The round's part of the certificate, and its rate.
//   draft(at, state, totals, g, x)  Adds g to G, and returns the draft that follows the action x.
//   kLeads                          Whether the draft is -G, always stretched to the sphere. It
//                                   then needs no array, and no rate.
//   settle(shape, state)            Turns a draft into the action, at any scale.
#pragma once

#include "kernels/update.hpp"

namespace ftrl::detail::FTRL_ISA {

/// A fault may spoil the state.
template <class U>
[[gnu::noinline]] Stop play_radial_rows(typename U::State& state, DenseBatch batch, Sinks out) {
  typename U::State m = state;
  m.region.kind = DomainKind::kBall;  // as a constant, it removes branches from the update
  const size_t dim = m.region.dim;
  const double radius = m.region.radius;
  const Shape<0, true> shape(dim);
  Totals totals = m.totals;
  // x = draft * factor + origin. As it is, that changes no bit of a draft, not even a zero's sign.
  Vec factor = splat(1);
  Vec origin = splat(-0.0);
  const double* draft = m.action;
  // A rate may need the norm of its row, so the pass before takes that.
  double squares =
      U::kLeads ? 0
                : shape.sum_of_squares([&](auto at) FTRL_INLINE { return at.read(batch.rows); });
  size_t r = 0;
  for (; r < batch.count && squares <= kMaxSquares; ++r) {
    Gradient g{batch.rows + r * dim, 1, squares};
    const double* measured = !U::kLeads && r + 1 < batch.count ? g.row + dim : g.row;
    const auto charge = [&]() FTRL_INLINE {
      ++totals.rounds;
      totals.squares += g.squares;
      if constexpr (kPrepares<U>) g.prepared = U::prepare(as_double(totals.rounds), g.squares);
      U::charge(m, totals, g);
    };
    if constexpr (!U::kLeads) charge();
    const auto sums = shape.template sums<3>(
        [&](auto at, Sums<3>& into) FTRL_INLINE {
          const Vec x = fma(at.get(draft), factor, origin);
          const Vec v = at.read(U::kLeads ? g.row : measured);
          into.add(0, g(at), x);
          into.add(1, v, v);
          const Vec next = U::draft(at, m, totals, g, x);
          if constexpr (!U::kLeads) at.set(m.action, next);
          into.add(2, next, next);
        },
        [&](size_t i) FTRL_INLINE { prefetch_pair(measured + i); });
    g.squares = squares = sums[1];
    if constexpr (U::kLeads) {
      if (!(squares <= kMaxSquares)) return {r, Fault::kBadRow};
      charge();
    }
    totals.loss += out.losses[r] = sums[0];
    totals.linear += sums[0];
    if (overflows(m, totals)) return {r, Fault::kOverflow};
    if (out.journal != nullptr) [[unlikely]]
      note_round(*out.journal, r, totals, 1);
    const double norm = sums[2];
    draft = m.action;
    factor = splat(1);
    origin = splat(-0.0);
    if (!in_range(norm)) [[unlikely]] {
      U::settle(shape, m);
    } else if (U::kLeads || norm > radius * radius) {
      if constexpr (U::kLeads) draft = m.sum;
      factor = splat((U::kLeads ? -radius : radius) / sqrt(norm));
      origin = splat(m.region.center.first);
    }
  }
  shape.each([&](auto at)
                 FTRL_INLINE { at.set(m.action, at.pad(fma(at.get(draft), factor, origin), 0)); });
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
