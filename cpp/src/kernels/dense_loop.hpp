// The row-by-row loop around an update, and the table of kernels that is made from it.
#pragma once

#include "kernels/losses.hpp"
#include "kernels/radial_rows.hpp"
#include "kernels/short_rows.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Every shape gives the same bits. All but the general one must earn their time to compile.
template <bool Uniform, bool Unrolled, class Body>
FTRL_INLINE inline auto with_shape_of(const Core& core, Body&& body) {
  const size_t dim = core.region.dim;
  if constexpr (Unrolled && kTuned) {
    if (core.uniform && dim <= kLanes) return body(Shape<1, true>(dim));
    if (core.uniform && dim <= 2 * kLanes) return body(Shape<2, true>(dim));
  }
  if constexpr (Uniform && kTuned) {
    if (core.uniform) return body(Shape<0, true>(dim));
  }
  return body(AnyShape(dim));
}

template <class U, class S>
[[gnu::noinline]] Stop play_rows(typename U::State& state, S shape, DenseBatch batch, size_t first,
                                 Sinks out) {
  const typename U::State m = state;  // a copy that no store to an array can alias
  const size_t dim = m.region.dim;
  Totals totals = m.totals;
  Stop stop{first, Fault::kNone};
  Lookahead<U::kTraits.observes, U::kTraits.hinted, U::kTraits.off_origin> ahead{{m.action},
                                                                                 m.anchor};
  const auto look_at = [&](size_t r) FTRL_INLINE {
    ahead.row = batch.rows + r * dim;
    if constexpr (U::kTraits.hinted) {
      ahead.hint = hint_of(m, batch, r);
      ahead.next_hint = batch.hints == nullptr ? ahead.row : batch.hints + r * dim;
    }
  };
  look_at(first);
  for (; stop.done < batch.count; ++stop.done) {
    const size_t r = stop.done;
    const double* row = batch.rows + r * dim;
    if (!ahead.finished) ahead.measure(shape, reading(m.action));
    Round round{ahead.sums[0], 0, ahead.sums[1]};
    if constexpr (U::kTraits.off_origin) {
      round.linear = ahead.sums[ahead.kSums - 1];
    } else if constexpr (!U::kTraits.own_regret) {
      round.linear = m.at_origin ? round.loss
                                 : shape.template sums<1>([&](auto at, Sums<1>& into) FTRL_INLINE {
                                     into.add(0, at.read(row), at.get(m.action) - at.get(m.anchor));
                                   })[0];
    }
    look_at(r + 1 < batch.count ? r + 1 : r);  // after the last, any row will do
    ahead.finished = false;
    if (!(round.squares <= kMaxSquares)) {
      stop.fault = Fault::kBadRow;
      break;
    }
    double factor = 1;
    const bool learns = !U::kTraits.own_regret && batch.labels.present;
    if (learns) {
      stop.fault = apply_loss(batch.labels, r, kHasIntercept<U> ? totals.intercept : -0.0, out,
                              round, factor);
      if (stop.fault != Fault::kNone) break;
    }
    if (U::kTraits.discounts && is_discounted(m))
      weigh_round(next_weight(m, totals.rounds), round, factor);
    Gradient g{row, factor, round.squares};
    if constexpr (kPrepares<U>) g.prepared = U::prepare(as_double(totals.rounds + 1), g.squares);
    if constexpr (U::kTraits.observes) round.loss *= 0.5;
    if constexpr (U::kTraits.hinted) {
      g.hint = hint_of(m, batch, r);
      g.next_hint = hint_of(m, batch, r + 1);
      // The lookahead measured the row, which is not the gradient when learning.
      g.miss_squares = learns ? hint_norms(shape, g)[0] : ahead.sums[2];
      g.hint_squares = g.next_hint == nullptr ? 0 : ahead.sums[3];
      if (!(g.hint_squares <= kMaxSquares)) {
        stop.fault = Fault::kBadHint;
        break;
      }
    }
    if (out.actions != nullptr) {
      shape.each([&](auto at) FTRL_INLINE { at.write(out.actions + r * dim, at.get(m.action)); });
    }
    Totals counted = totals;
    count_round(counted, round);
    if (!U::advance(shape, m, counted, g, ahead)) {
      stop.fault = Fault::kOverflow;
      break;
    }
    totals = counted;
    if constexpr (kTallies<U>)
      U::add_tally(m, totals, as_double(totals.rounds), round.loss, total(ahead.tally));
    if constexpr (kHasIntercept<U>) {
      if (learns) U::learn_intercept(m, totals, factor);
    }
    out.losses[r] = round.loss;
    if (out.journal != nullptr) [[unlikely]]
      note_round(*out.journal, r, totals, factor);
  }
  state.totals = totals;
  return stop;
}

template <class U>
constexpr bool kWritesAction =
    requires(typename U::State m, AnyShape shape) { U::write_action(shape, m, m.action); };

template <class U>
[[gnu::noinline]] void write_action_of(const Core& core, double* action, double* work) {
  auto m = static_cast<const typename U::State&>(core);
  m.work = work;
  U::write_action(AnyShape(m.region.dim), m, action);
}

/// Plays as many rows as a loop can that may overshoot.
template <class U>
FTRL_INLINE inline Stop try_faster_loops(typename U::State& state, const DenseBatch& batch,
                                         const Sinks& out) {
  if constexpr (U::kTraits.radial && kTuned) {
    if (suits_radial_rows(state, out)) return play_radial_rows<U>(state, batch, out);
  }
  return try_short_rows<U>(state, batch, out);
}

template <class U>
Stop play_dense(Core& core, const DenseBatch& batch, const Sinks& out) {
  auto& state = static_cast<typename U::State&>(core);
  if constexpr (kWritesAction<U>) {
    if (!core.action_is_current) write_action_of<U>(core, core.action, core.work);
    core.action_is_current = true;
  }
  const Stop early = batch.may_overshoot ? try_faster_loops<U>(state, batch, out) : Stop{};
  if (early.fault != Fault::kNone) return early;
  const Stop stop =
      early.done == batch.count
          ? early
          : with_shape_of<U::kTraits.uniform, U::kTraits.unrolled>(core, [&](auto shape) {
              return play_rows<U>(state, shape, batch, early.done, out);
            });
  if constexpr (U::kTraits.hinted) {
    const double* last = hint_of(state, batch, stop.done);
    AnyShape(core.region.dim).each([&](auto at) FTRL_INLINE {
      at.set(state.hint, read_hint(at, last));
    });
  }
  return stop;
}

template <class U>
bool step_dense(Core& core, const double* gradient, bool /*wants_action*/) {
  if (U::kTraits.discounts && ends_stretch(core)) return false;
  double loss = 0;
  return play_dense<U>(core, {gradient, 1}, {&loss, nullptr, nullptr}).done == 1;
}

template <class U>
consteval LearnerKernels kernels_for() noexcept {
  LearnerKernels table{.play = exported<play_dense<U>>, .step = exported<step_dense<U>>};
  if constexpr (kWritesAction<U>) table.write_action = exported<write_action_of<U>>;
  return table;
}

}  // namespace ftrl::detail::FTRL_ISA
