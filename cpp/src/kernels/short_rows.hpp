// Short rows, a block at a time. Row by row, a round mostly waits for its sums across lanes. Here
// those of a block are taken in loops of their own, before and after its rounds, with the same
// bits.
#pragma once

#include "kernels/rule.hpp"

namespace ftrl::detail::FTRL_ISA {

constexpr size_t kMostHeldArrays = 6;

/// Calls visit(n, array) on G, the action and the rule's HeldArrays.
template <class R>
FTRL_INLINE void each_held_array(typename R::State& m, auto&& visit) {
  visit(0, m.sum);
  visit(1, m.action);
  if constexpr (requires { typename R::HeldArrays; }) {
    [&]<auto... Members>(Arrays<Members...>) FTRL_LAMBDA {
      static_assert(sizeof...(Members) + 2 <= kMostHeldArrays);
      size_t n = 2;
      (visit(n++, m.*Members), ...);
    }(typename R::HeldArrays{});
  }
}

/// Loads or stores the vectors of a short array, if it exists.
template <size_t Vectors>
FTRL_INLINE void load_all(Vec (&to)[Vectors], const double* array) {
  unrolled<Vectors>(
      [&](size_t k) FTRL_LAMBDA { to[k] = array == nullptr ? Vec{} : load(array + k * kLanes); });
}
template <size_t Vectors>
FTRL_INLINE void store_all(double* array, const Vec (&from)[Vectors]) {
  if (array != nullptr)
    unrolled<Vectors>([&](size_t k) FTRL_LAMBDA { store(array + k * kLanes, from[k]); });
}

constexpr size_t kShortBlockRows = 32;

/// Row r as a gradient. Here a rule that takes hints has them, which spares it the tests for null.
template <class R>
FTRL_INLINE Gradient gradient_at(const typename R::State& m, const DenseBatch& batch, size_t r) {
  Gradient g{batch.rows + r * m.region.dim, 1, 0};
  if constexpr (R::kTraits.hinted) {
    g.next_hint = batch.hints + r * m.region.dim;
    g.hint = r == 0 ? m.hint : g.next_hint - m.region.dim;
    if (g.hint == nullptr || g.next_hint == nullptr) __builtin_unreachable();
  }
  return g;
}

/// The squared norms of a block's rows: their own, and those of `hint_norms`.
struct BlockNorms {
  alignas(Vec) double own[kShortBlockRows], miss[kShortBlockRows], hint[kShortBlockRows];
};

/// Takes whole vectors of rows from `first` on, up to one that has a bad row. Returns how many
/// rows.
template <class R, class S>
FTRL_INLINE size_t measure_block(S shape, const typename R::State& m, const DenseBatch& batch,
                                 size_t first, BlockNorms& norms) {
  size_t count = 0;
  for (; count < kShortBlockRows && first + count + kLanes <= batch.count; count += kLanes) {
    size_t r = first + count;
    const Sums<3> found = total_rows<kLanes, 3>([&]() FTRL_LAMBDA {
      const Gradient g = gradient_at<R>(m, batch, r++);
      const auto own = shape.template sums<1>([&](auto at, Sums<1>& into)
                                                  FTRL_LAMBDA { into.add(0, g(at), g(at)); });
      Sums<2> hinted{};
      if constexpr (R::kTraits.hinted) hinted = hint_norms(shape, g);
      return Sums<3>{own.part[0], hinted.part[0], hinted.part[1]};
    });
    if (!all_within(found.part[0], kMaxSquares) ||
        (R::kTraits.hinted && !all_within(found.part[2], kMaxSquares)))
      break;
    store(norms.own + count, found.part[0]);
    if constexpr (!R::kTraits.hinted) continue;
    store(norms.miss + count, found.part[1]);
    store(norms.hint + count, found.part[2]);
  }
  return count;
}

/// Plays whole vectors of rows, and stops before one that has a bad row. An overflow spoils the
/// state. Here a rule that `discounts` must have a discount.
template <class R, DomainKind Kind, class S>
[[gnu::noinline]] Stop play_short_rows(typename R::State& state, S shape, DenseBatch batch,
                                       Sinks out) {
  constexpr bool kAtOrigin = Kind != DomainKind::kSimplex;
  typename R::State m = state;
  // As constants, these remove branches and arithmetic from the rule.
  m.region.kind = Kind;
  m.may_diverge = false;
  // The arrays stay in registers. A rule needs addresses, so each round lends it copies, whose
  // loads and stores the compiler removes.
  Vec held[kMostHeldArrays][S::kVectors];
  each_held_array<R>(state, [&](size_t n, double* array) FTRL_LAMBDA { load_all(held[n], array); });
  const size_t dim = m.region.dim;
  Totals totals = m.totals;
  size_t done = 0;
  BlockNorms norms;
  while (const size_t count = measure_block<R>(shape, m, batch, done, norms)) {
    const std::uint64_t rounds_before = totals.rounds;
    const double* weights =
        R::kTraits.discounts ? m.window.weights + (rounds_before - m.window.first) : nullptr;
    const Pair losses_before{totals.loss, totals.linear};
    totals.loss = totals.linear = 0;  // so that the rule's check for overflow folds away
    Sums<3> rounds[kShortBlockRows];  // the loss, the same relative to p, and the rule's tally
    for (size_t k = 0; k < count; ++k) {
      alignas(Vec) double lent[kMostHeldArrays][S::kVectors * kLanes];
      each_held_array<R>(
          m, [&](size_t n, double*& array) FTRL_LAMBDA { store_all(array = lent[n], held[n]); });
      const size_t r = done + k;
      Gradient g = gradient_at<R>(m, batch, r);
      if constexpr (R::kTraits.discounts) g.factor = weights[k];
      g.squares = norms.own[k] * (g.factor * g.factor);
      if constexpr (R::kTraits.hinted) {
        g.miss_squares = norms.miss[k];
        g.hint_squares = norms.hint[k];
      }
      const auto losses = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_LAMBDA {
        if (at.i % kPadding == 0) prefetch(address_of(g.row + at.i) + kPrefetchBytes);
        const Vec x = at.get(m.action);
        add_loss<R::kTraits.observes>(into, at.read(g.row), x);
        if constexpr (!kAtOrigin) into.add(1, at.read(g.row), x - at.get(m.anchor));
      });
      if (out.actions != nullptr) [[unlikely]]
        shape.each([&](auto at) FTRL_LAMBDA { at.write(out.actions + r * dim, at.get(m.action)); });
      rounds[k].part[0] = losses.part[0];
      if constexpr (!kAtOrigin) rounds[k].part[1] = losses.part[1];
      ++totals.rounds;
      totals.squares += g.squares;
      Target next{m.action};
      if (!R::advance(shape, m, totals, g, next)) return {done, Fault::kOverflow};
      each_held_array<R>(m, [&](size_t n, double* array) FTRL_LAMBDA { load_all(held[n], array); });
      if constexpr (kTallies<R>) rounds[k].part[2] = next.tally;
      if (out.journal != nullptr) [[unlikely]]
        note_bound(*out.journal, r, totals);
    }

    Pair loss_totals = losses_before;
    totals.linear = losses_before[1];
    for (size_t k = 0; k < count; k += kLanes) {
      const Sums<3> found = total_stored_rows(rounds + k);
      const Vec losses = R::kTraits.observes ? 0.5 * found.part[0] : found.part[0];
      const Vec linear = kAtOrigin ? losses : found.part[1];
      store(out.losses + done + k, losses);
      add_in_order(loss_totals, losses, R::kTraits.discounts ? load(weights + k) * linear : linear,
                   out.journal == nullptr ? nullptr : out.journal->linear + done + k);
      if constexpr (kTallies<R>)
        R::add_tally(m, totals, as_double(rounds_before + k + 1) + lane_numbers(), losses,
                     found.part[2]);
    }
    totals.loss = loss_totals[0];
    if constexpr (!R::kTraits.own_regret) totals.linear = loss_totals[1];
    if (overflows(m, totals)) return {done, Fault::kOverflow};
    done += count;
  }
  each_held_array<R>(state,
                     [&](size_t n, double* array) FTRL_LAMBDA { store_all(array, held[n]); });
  state.totals = totals;
  return {done, Fault::kNone};
}

/// Plays as many rows as suit groups: the common cases, whose next action waits for no loss.
template <class R>
FTRL_INLINE Stop try_short_rows(typename R::State& state, const DenseBatch& batch,
                                const Sinks& out) {
  [[maybe_unused]] const auto on = [&]<DomainKind Kind>() {
    return with_shape<kUnrolledVectors, true>(state.region.dim, [&]<class S>(S shape) {
      if constexpr (S::kVectors > 0) return play_short_rows<R, Kind>(state, shape, batch, out);
      return Stop{0, Fault::kNone};
    });
  };
  [[maybe_unused]] const DomainKind kind = state.region.kind;
  // A rate never rises, so one that is safe now stays so.
  if ((R::kTraits.hinted && batch.hints == nullptr) ||
      (state.may_diverge && state.totals.eta > kSafeRate))
    return {0, Fault::kNone};
  if constexpr (R::kTraits.short_rows_on_box) {
    if (state.at_origin && has_coordinate_bounds(state.region))
      return on.template operator()<DomainKind::kBox>();
  }
  if constexpr (R::kTraits.short_rows_on_ball) {
    if (state.at_origin && kind == DomainKind::kBall)
      return on.template operator()<DomainKind::kBall>();
  }
  if constexpr (R::kTraits.short_rows_on_simplex) {
    if (state.uniform && kind == DomainKind::kSimplex)
      return on.template operator()<DomainKind::kSimplex>();
  }
  return {0, Fault::kNone};
}

}  // namespace ftrl::detail::FTRL_ISA
