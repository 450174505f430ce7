// Short rows, a vector's worth at a time. Row by row, a round mostly waits for its sums across
// lanes. Here those of a group are taken together, before and after its rounds, with the same bits.
#pragma once

#include "kernels/rule.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Points `array` at a copy that the compiler can keep in registers, and writes it back at the end.
template <size_t Vectors>
class Borrowed {
 public:
  explicit FTRL_INLINE Borrowed(double*& array) : home_(array) {
    unrolled<Vectors>([&](size_t k) FTRL_LAMBDA {
      copy_[k] = home_ == nullptr ? Vec{} : load(home_ + k * kLanes);
    });
    array = reinterpret_cast<double*>(copy_);
  }
  Borrowed(const Borrowed&) = delete;
  FTRL_INLINE ~Borrowed() {
    if (home_ == nullptr) return;
    unrolled<Vectors>([&](size_t k) FTRL_LAMBDA { store(home_ + k * kLanes, copy_[k]); });
  }

 private:
  double* home_;
  mutable Vec copy_[Vectors];
};

/// Borrows each of these arrays of a state.
template <size_t Vectors, class Members>
struct BorrowedArrays {
  explicit FTRL_INLINE BorrowedArrays(Core& /*m*/) {}
};
template <size_t Vectors, auto First, auto... Rest>
struct BorrowedArrays<Vectors, Arrays<First, Rest...>> {
  explicit FTRL_INLINE BorrowedArrays(auto& m) : first(m.*First), rest(m) {}
  FTRL_INLINE ~BorrowedArrays() = default;
  Borrowed<Vectors> first;
  BorrowedArrays<Vectors, Arrays<Rest...>> rest;
};

template <class R>
struct HeldBy {
  using Members = Arrays<>;
};
template <class R>
  requires requires { typename R::HeldArrays; }
struct HeldBy<R> {
  using Members = typename R::HeldArrays;
};

/// Lane k has the squared norms of row `first + k`: its own, then those of `hint_norms`.
template <class R, class S>
FTRL_INLINE Sums<3> group_norms(S shape, const typename R::State& m, const DenseBatch& batch,
                                size_t first) {
  const size_t dim = m.region.dim;
  size_t r = first;
  return total_rows<kLanes, 3>([&]() FTRL_LAMBDA {
    const double* row = batch.rows + r * dim;
    const auto own = shape.template sums<1>([&](auto at, Sums<1>& into) FTRL_LAMBDA {
      prefetch(address_of(row + at.i) + kPrefetchBytes);
      into.add(0, at.read(row), at.read(row));
    });
    Sums<2> hinted{};
    if constexpr (R::kTraits.hinted) {
      const double* next_hint = batch.hints + r * dim;
      hinted = hint_norms(shape, {row, 1, 0, next_hint}, [&](auto at) FTRL_LAMBDA {
        return r == first ? at.get(m.hint) : at.read(next_hint - dim);
      });
    }
    ++r;
    return Sums<3>{own.part[0], hinted.part[0], hinted.part[1]};
  });
}

/// Plays whole groups, and stops before one that has a bad row. An overflow spoils the state.
/// Here a rule that `discounts` must have a discount.
template <class R, DomainKind Kind, class S>
[[gnu::noinline]] Stop play_short_rows(typename R::State& state, S shape, DenseBatch batch,
                                       Sinks out) {
  constexpr bool kAtOrigin = Kind != DomainKind::kSimplex;
  typename R::State m = state;
  m.region.kind = Kind;  // as a constant, it removes branches from the rule
  const Borrowed<S::kVectors> sum(m.sum), action(m.action);
  [[maybe_unused]] const BorrowedArrays<S::kVectors, typename HeldBy<R>::Members> held(m);
  const size_t dim = m.region.dim;
  Totals totals = m.totals;
  size_t done = 0;
  for (; done + kLanes <= batch.count; done += kLanes) {
    const Sums<3> norms = group_norms<R>(shape, m, batch, done);
    if (!all_within(norms.part[0], kMaxSquares) || !all_within(norms.part[2], kMaxSquares)) break;

    Vec weights = splat(1);
    if (R::kTraits.discounts) weights = load(m.window.weights + (totals.rounds - m.window.first));
    const Vec squares = norms.part[0] * (weights * weights);
    Sums<3> rounds[kLanes];  // the loss, the same relative to p, and the rule's tally
#pragma GCC unroll 1
    for (size_t k = 0; k < kLanes; ++k) {
      const size_t offset = (done + k) * dim;
      const Gradient g{batch.rows + offset, R::kTraits.discounts ? weights[k] : 1,
                       squares[k],          R::kTraits.hinted ? batch.hints + offset : nullptr,
                       norms.part[1][k],    norms.part[2][k]};
      const auto losses = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_LAMBDA {
        const Vec x = at.get(m.action);
        add_loss<R::kTraits.observes>(into, at.read(g.row), x);
        if constexpr (!kAtOrigin) into.add(1, at.read(g.row), x - at.get(m.anchor));
        if (out.actions != nullptr) at.write(out.actions + offset, x);
      });
      rounds[k].part[0] = losses.part[0];
      if constexpr (!kAtOrigin) rounds[k].part[1] = losses.part[1];
      ++totals.rounds;
      totals.squares += g.squares;
      Target next{m.action};
      if (!R::advance(shape, m, totals, g, next)) return {done, Fault::kOverflow};
      if constexpr (kTallies<R>) rounds[k].part[2] = next.tally;
    }

    const auto totals_of = [&](size_t which) FTRL_LAMBDA {
      const Sums<3>* round = rounds;
      return total_rows<kLanes, 1>([&]() FTRL_LAMBDA { return Sums<1>{(round++)->part[which]}; })
          .part[0];
    };
    const Vec losses = R::kTraits.observes ? 0.5 * totals_of(0) : totals_of(0);
    store(out.losses + done, losses);
    Pair loss_totals{totals.loss, totals.linear};
    add_in_order(loss_totals, losses, weights * (kAtOrigin ? losses : totals_of(1)));
    totals.loss = loss_totals[0];
    if constexpr (!R::kTraits.own_regret) totals.linear = loss_totals[1];
    if constexpr (kTallies<R>) {
      const Vec t = static_cast<double>(totals.rounds - kLanes + 1) + lane_numbers();
      R::add_tally(m, totals, t, losses, totals_of(2));
    }
    if (overflows(m, totals)) return {done, Fault::kOverflow};
  }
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
  if (R::kTraits.hinted && batch.hints == nullptr) return {0, Fault::kNone};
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
