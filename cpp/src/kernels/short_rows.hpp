// Short rows, a block at a time. Row by row, a round mostly waits for its sums across lanes. Here
// those of a block are taken in loops of their own, before and after its rounds, with the same
// bits.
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

constexpr size_t kShortBlockRows = 32;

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
      const double* row = batch.rows + r * m.region.dim;
      const auto own = shape.template sums<1>(
          [&](auto at, Sums<1>& into) FTRL_LAMBDA { into.add(0, at.read(row), at.read(row)); });
      Sums<2> hinted{};
      if constexpr (R::kTraits.hinted)
        hinted = hint_norms(shape, {row, 1, 0, hint_of(m, batch, r), hint_of(m, batch, r + 1)});
      ++r;
      return Sums<3>{own.part[0], hinted.part[0], hinted.part[1]};
    });
    if (!all_within(found.part[0], kMaxSquares) ||
        (R::kTraits.hinted && !all_within(found.part[2], kMaxSquares)))
      break;
    store(norms.own + count, found.part[0]);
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
  if constexpr (kAtOrigin) m.start = m.region.center = kZeros;
  const Borrowed<S::kVectors> sum(m.sum), action(m.action);
  [[maybe_unused]] const BorrowedArrays<S::kVectors, typename HeldBy<R>::Members> held(m);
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
      const size_t r = done + k;
      const double weight = R::kTraits.discounts ? weights[k] : 1;
      Gradient g{batch.rows + r * dim, weight, norms.own[k] * (weight * weight)};
      if constexpr (R::kTraits.hinted) {
        g.hint = hint_of(m, batch, r);
        g.next_hint = batch.hints + r * dim;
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
