// An update is the arithmetic of one dense round. The loops in dense_loop.hpp do all that surrounds
// it. docs/extending.md has a whole one. It is a struct with:
//
//   State       Core, or the learner's own struct that derives from it
//   kTraits     its UpdateTraits
//   advance(shape, m, totals, g, next)
//
// `advance` plays a round that totals.rounds and totals.squares already count. On overflow it
// returns false, with no array changed. Its arguments are:
//
//   shape   The loops over a row, from simd/loops.hpp. They call a body with `at`, the position of
//           one vector of coordinates. at.get and at.set are for the learner's own arrays.
//   m       The learner's state. Its scalars are fixed, and its arrays may be written.
//   g       g(at) is the gradient there.
//   next    Where the next action goes. `project` keeps it in the domain; on the reals,
//           next.finish(shape, body) does as well.
//
// An update may also have:
//
//   write_action(shape, state, x)
//               Writes the action that the state implies. An update without it moves the action
//               itself, so its algorithm must call Layout::keep_action_as_state.
//   prepare(t, squares)
//               Gives g.prepared, a root or a division that the round would otherwise wait for. Its
//               arguments are those of one round, or vectors of rounds.
//   add_tally(state, totals, t, loss, tally)
//               Adds to the totals the sum over the coordinates that `advance` left in next.tally.
//               Its arguments are those of one round, or vectors of rounds.
//   learn_intercept(state, totals, g)
//               Moves totals.intercept, which is then part of each prediction.
//   HeldArrays  Arrays<&State::a, ...>, for the short-row loop to keep in registers.
#pragma once

#include "kernels/projections.hpp"
#include "kernels/totals.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Those that are for speed may cost time to compile, so claim them on a benchmark's evidence.
struct UpdateTraits {
  /// It takes optimistic hints, which come with the Gradient. Its state has the array `hint`, where
  /// the loops leave the last one.
  bool hinted = false;
  /// A row is an observation z, whose loss is |x - z|^2 / 2.
  bool observes = false;
  /// It keeps totals.linear itself, and does not `learn`.
  bool own_regret = false;
  /// It serves a learner that may have a discount, and its gradients then come weighted.
  bool discounts = false;
  /// For speed: its first action is never 0, so the loss relative to that is taken with the loss.
  bool off_origin = false;
  /// For speed: a learner whose bounds and centres are scalars gets a loop of its own.
  bool uniform = false;
  /// For speed: rows of one or two vectors get loops of their own.
  bool unrolled = false;
  /// For speed: on these domains, short_rows.hpp plays such rows. A box includes the reals.
  bool short_rows_on_box = false, short_rows_on_ball = false, short_rows_on_simplex = false;
  /// For speed: radial_rows.hpp plays longer rows on a ball.
  bool radial = false;
};

template <auto... Members>
struct Arrays {};

template <class U>
constexpr bool kPrepares = requires { U::prepare(0.0, 0.0); };
template <class U>
constexpr bool kTallies =
    requires(typename U::State m) { U::add_tally(m, m.totals, 0.0, 0.0, 0.0); };
template <class U>
constexpr bool kHasIntercept =
    requires(typename U::State m) { U::learn_intercept(m, m.totals, 0.0); };

/// The gradient of a round, factor * row, and its squared norm.
struct Gradient {
  const double* row;
  double factor, squares;
  const double *hint = nullptr, *next_hint = nullptr;  // null for a guess of 0
  double miss_squares = 0, hint_squares = 0;           // of g less its hint, and of the next hint
  double prepared = 0;
  template <class At>
  FTRL_INLINE Vec operator()(At at) const {
    return factor * at.read(row);
  }
};

/// |v - mean(v)|^2, for v = factor * row - hint. It sums the differences from the first entry, so
/// that a large common part costs no digits, and equal entries give exactly 0.
[[gnu::noinline]] inline double centred_squares(size_t dim, const double* row, double factor,
                                                const double* hint) {
  const double first_hint = hint == nullptr ? 0 : hint[0];
  const auto sums = AnyShape(dim).sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
    const Vec v = at.pad(factor * (at.read(row) - row[0]) - (read_hint(at, hint) - first_hint), 0);
    into.add(0, v, v);
    into.part[1] += v;
  });
  return max(fma(-sums[1], sums[1] / static_cast<double>(dim), sums[0]), 0.0);
}

/// The squared norm that rates and bounds count. On a simplex a part that all entries share changes
/// no regret, so it is left out.
FTRL_INLINE inline double counted_squares(const Region& region, const Gradient& g) {
  return is_simplex(region) ? centred_squares(region.dim, g.row, g.factor, nullptr) : g.squares;
}
/// The same for g less its hint.
FTRL_INLINE inline double counted_miss(const Region& region, const Gradient& g) {
  return is_simplex(region) ? centred_squares(region.dim, g.row, g.factor, g.hint) : g.miss_squares;
}

/// A function of the position that adds g to G there and returns the new G.
FTRL_INLINE inline auto adding(double* sum, const Gradient& g) {
  return [sum, g](auto at) FTRL_INLINE {
    const Vec next = fma(splat(g.factor), at.read(g.row), at.get(sum));
    at.set(sum, next);
    return next;
  };
}

/// The guess of row r of a batch; null for 0.
FTRL_INLINE inline const double* hint_of(const auto& m, const DenseBatch& batch, size_t r) {
  if (r == 0) return m.hint;
  return batch.hints == nullptr ? nullptr : batch.hints + (r - 1) * m.region.dim;
}

/// Gradient::miss_squares and hint_squares.
template <class S>
FTRL_INLINE inline Sums<2> hint_norms(S shape, const Gradient& g) {
  return shape.template sums<2>(
      [&](auto at, Sums<2>& into) FTRL_INLINE {
        const Vec miss = g(at) - read_hint(at, g.hint);
        const Vec next = read_hint(at, g.next_hint);
        into.add(0, miss, miss);
        into.add(1, next, next);
      },
      [&](size_t i) FTRL_INLINE {
        prefetch_bytes<2 * sizeof(Vec)>(address_of(g.next_hint) + sizeof(double) * i +
                                        kPrefetchBytes);
      });
}

}  // namespace ftrl::detail::FTRL_ISA
