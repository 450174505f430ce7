// Short rows, a block at a time. Row by row, a round mostly waits for its sums across lanes. Here
// those of a block are taken in loops of their own, before and after its rounds, with the same
// bits.
#pragma once

#include "kernels/update.hpp"

namespace ftrl::detail::FTRL_ISA {

constexpr size_t kMostHeldArrays = 6;

/// Calls visit(n, array) on G, the action and the update's HeldArrays.
template <class U>
FTRL_INLINE inline void each_held_array(typename U::State& m, auto&& visit) {
  visit(0, m.sum);
  visit(1, m.action);
  if constexpr (requires { typename U::HeldArrays; }) {
    [&]<auto... Members>(Arrays<Members...>) FTRL_INLINE {
      static_assert(sizeof...(Members) + 2 <= kMostHeldArrays);
      size_t n = 2;
      (visit(n++, m.*Members), ...);
    }(typename U::HeldArrays{});
  }
}

/// Loads or stores the vectors of a short array, if it exists.
template <size_t Vectors>
FTRL_INLINE inline void load_all(Vec (&to)[Vectors], const double* array) {
  unrolled<Vectors>(
      [&](size_t k) FTRL_INLINE { to[k] = array == nullptr ? Vec{} : load(array + k * kLanes); });
}
template <size_t Vectors>
FTRL_INLINE inline void store_all(double* array, const Vec (&from)[Vectors]) {
  if (array != nullptr)
    unrolled<Vectors>([&](size_t k) FTRL_INLINE { store(array + k * kLanes, from[k]); });
}

constexpr size_t kShortBlockRows = 32;

/// Row r as a gradient. Here an update that takes hints has them, which spares it the tests for
/// null.
template <class U>
FTRL_INLINE inline Gradient gradient_at(const typename U::State& m, const DenseBatch& batch,
                                        size_t r) {
  Gradient g{batch.rows + r * m.region.dim, 1, 0};
  if constexpr (U::kTraits.hinted) {
    g.next_hint = batch.hints + r * m.region.dim;
    g.hint = r == 0 ? m.hint : g.next_hint - m.region.dim;
    if (g.hint == nullptr || g.next_hint == nullptr) __builtin_unreachable();
  }
  return g;
}

/// The squared norms of a block's rows: their own, and less their hints; and what `prepare` gave.
struct BlockNorms {
  alignas(Vec) double own[kShortBlockRows], miss[kShortBlockRows], prepared[kShortBlockRows];
};

/// Takes whole vectors of rows from `first` on, up to one that may have a bad row. Returns how many
/// rows.
template <class U, class S>
FTRL_INLINE inline size_t measure_block(S shape, const typename U::State& m,
                                        const DenseBatch& batch, size_t first,
                                        std::uint64_t rounds_before, BlockNorms& norms) {
  size_t count = 0;
  for (; count < kShortBlockRows && first + count + kLanes <= batch.count; count += kLanes) {
    size_t r = first + count;
    Vec hint_squares{};  // of all these rows: the hints need only be checked
    const Sums<2> found = total_rows<kLanes, 2>([&]() FTRL_INLINE {
      const Gradient g = gradient_at<U>(m, batch, r++);
      const auto own = shape.template sums<1>([&](auto at, Sums<1>& into)
                                                  FTRL_INLINE { into.add(0, g(at), g(at)); });
      Sums<2> hinted{};
      if constexpr (U::kTraits.hinted) hinted = hint_norms(shape, g);
      hint_squares += hinted.part[1];
      return Sums<2>{own.part[0], hinted.part[0]};
    });
    if (!both_at_most(found.part[0], splat(kMaxSquares), hint_squares, splat(kMaxSquares / 16)))
      break;
    store(norms.own + count, found.part[0]);
    const Vec t = as_double(rounds_before + count + 1) + lane_numbers();
    if constexpr (kPrepares<U>) store(norms.prepared + count, U::prepare(t, found.part[0]));
    if constexpr (U::kTraits.hinted) store(norms.miss + count, found.part[1]);
  }
  return count;
}

/// Plays whole vectors of rows, and stops before one that has a bad row. An overflow spoils the
/// state. Here an update that `discounts` must have a discount.
template <class U, DomainKind Kind, class S>
[[gnu::noinline]] Stop play_short_rows(typename U::State& state, S shape, DenseBatch batch,
                                       Sinks out) {
  constexpr bool kAtOrigin = Kind != DomainKind::kSimplex;
  typename U::State m = state;
  // As constants, these remove branches and arithmetic from the update.
  m.region.kind = Kind;
  m.may_diverge = false;
  if constexpr (Kind == DomainKind::kBall) m.region.center.first = 0;
  // The arrays stay in registers. An update needs addresses, so each round lends it copies, whose
  // loads and stores the compiler removes.
  Vec held[kMostHeldArrays][S::kVectors];
  each_held_array<U>(state, [&](size_t n, double* array) FTRL_INLINE { load_all(held[n], array); });
  const size_t dim = m.region.dim;
  Totals totals = m.totals;
  double* const actions = out.actions;
  size_t done = 0;
  BlockNorms norms;
  while (const size_t count = measure_block<U>(shape, m, batch, done, totals.rounds, norms)) {
    const std::uint64_t rounds_before = totals.rounds;
    const double* weights = U::kTraits.discounts
                                ? m.discounting.weights + (rounds_before - m.discounting.first)
                                : nullptr;
    const Pair losses_before{totals.loss, totals.linear};
    totals.loss = totals.linear = 0;  // so that the update's check for overflow folds away
    Sums<3> rounds[kShortBlockRows];  // the loss, the same relative to p, and the update's tally
    for (size_t k = 0; k < count; ++k) {
      alignas(Vec) double lent[kMostHeldArrays][S::kVectors * kLanes];
      each_held_array<U>(
          m, [&](size_t n, double*& array) FTRL_INLINE { store_all(array = lent[n], held[n]); });
      const size_t r = done + k;
      Gradient g = gradient_at<U>(m, batch, r);
      if constexpr (U::kTraits.discounts) g.factor = weights[k];
      g.squares = norms.own[k] * (g.factor * g.factor);
      if constexpr (kPrepares<U>) g.prepared = norms.prepared[k];
      if constexpr (U::kTraits.hinted) g.miss_squares = norms.miss[k];
      const auto losses = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
        if (at.i % kPadding == 0) prefetch(address_of(g.row + at.i) + kPrefetchBytes);
        const Vec x = at.get(m.action);
        add_loss<U::kTraits.observes>(into, at.read(g.row), x);
        if constexpr (!kAtOrigin) into.add(1, at.read(g.row), x - at.get(m.anchor));
      });
      if (actions != nullptr) [[unlikely]]
        shape.each([&](auto at) FTRL_INLINE { at.write(actions + r * dim, at.get(m.action)); });
      rounds[k].part[0] = losses.part[0];
      if constexpr (!kAtOrigin) rounds[k].part[1] = losses.part[1];
      ++totals.rounds;
      totals.squares += g.squares;
      Target next{m.action};
      if (!U::advance(shape, m, totals, g, next)) return {done, Fault::kOverflow};
      each_held_array<U>(m, [&](size_t n, double* array) FTRL_INLINE { load_all(held[n], array); });
      if constexpr (kTallies<U>) rounds[k].part[2] = next.tally;
      if (out.journal != nullptr) [[unlikely]]
        note_bound(*out.journal, r, totals);
    }

    Pair loss_totals = losses_before;
    totals.linear = losses_before[1];
    for (size_t k = 0; k < count; k += kLanes) {
      const Sums<3> found = total_stored_rows(rounds + k);
      const Vec losses = U::kTraits.observes ? 0.5 * found.part[0] : found.part[0];
      const Vec linear = kAtOrigin ? losses : found.part[1];
      store(out.losses + done + k, losses);
      add_in_order(loss_totals, losses, U::kTraits.discounts ? load(weights + k) * linear : linear,
                   out.journal == nullptr ? nullptr : out.journal->linear + done + k);
      if constexpr (kTallies<U>)
        U::add_tally(m, totals, as_double(rounds_before + k + 1) + lane_numbers(), losses,
                     found.part[2]);
    }
    totals.loss = loss_totals[0];
    if constexpr (!U::kTraits.own_regret) totals.linear = loss_totals[1];
    if (overflows(m, totals)) return {done, Fault::kOverflow};
    done += count;
  }
  each_held_array<U>(state,
                     [&](size_t n, double* array) FTRL_INLINE { store_all(array, held[n]); });
  state.totals = totals;
  return {done, Fault::kNone};
}

/// Plays as many rows as suit groups: the common cases, whose next action waits for no loss.
template <class U>
FTRL_INLINE inline Stop try_short_rows(typename U::State& state, const DenseBatch& batch,
                                       const Sinks& out) {
  [[maybe_unused]] const auto on = [&]<DomainKind Kind>() {
    return with_shape<kUnrolledVectors, true>(state.region.dim, [&]<class S>(S shape) {
      if constexpr (S::kVectors > 0) return play_short_rows<U, Kind>(state, shape, batch, out);
      return Stop{0, Fault::kNone};
    });
  };
  [[maybe_unused]] const DomainKind kind = state.region.kind;
  // A rate never rises, so one that is safe now stays so.
  if ((U::kTraits.hinted && batch.hints == nullptr) ||
      ((state.may_diverge || U::kTraits.hinted) && state.totals.eta > kSafeRate))
    return {0, Fault::kNone};
  if constexpr (U::kTraits.short_rows_on_box) {
    if (state.at_origin && has_coordinate_bounds(state.region))
      return on.template operator()<DomainKind::kBox>();
  }
  if constexpr (U::kTraits.short_rows_on_ball) {
    if (state.at_origin && kind == DomainKind::kBall && state.region.center.first == 0)
      return on.template operator()<DomainKind::kBall>();
  }
  if constexpr (U::kTraits.short_rows_on_simplex) {
    if (state.uniform && kind == DomainKind::kSimplex)
      return on.template operator()<DomainKind::kSimplex>();
  }
  return {0, Fault::kNone};
}

}  // namespace ftrl::detail::FTRL_ISA
