// The action is x0 - bet * G, so a round needs only <g, G>, which does not wait for the wealth. The
// shared loops would form the action first.
#include "kernels/losses.hpp"
#include "kernels/update.hpp"
#include "learners/coin_betting/state.hpp"
#include "simd/exported.hpp"
#include "simd/held.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// 1 / (V^2 t), for the next round. Times V W, it is the bet.
FTRL_INLINE inline double share_after(const CoinState& m, std::uint64_t rounds) {
  return m.inverse_square / as_double(rounds + 1);
}

void write_bet(const Core& core, double* action, double* /*work*/) {
  const auto& m = static_cast<const CoinState&>(core);
  const Vec bet = splat((m.stake - m.totals.linear) * share_after(m, m.totals.rounds));
  AnyShape(m.region.dim).each([&](auto at) FTRL_INLINE {
    at.write(action, fnma(bet, at.get(m.sum), at.get(m.start)));
  });
}

/// |g|^2 and <g, G> for each of `Rows` rows, which share the pass over G. With `Adds`, they join G.
template <size_t Rows, bool Adds>
FTRL_INLINE inline Sums<2 * Rows> measure_bets(auto shape, auto& sum, const double* row,
                                               size_t dim) {
  const size_t ahead = (Rows > 1 ? Rows * dim * sizeof(double) : 0) + kNearPrefetchBytes;
  return shape.template sums<2 * Rows>(
      [&](auto at, Sums<2 * Rows>& into) FTRL_INLINE {
        Vec total = in_register(sum.get(at.i));
        unrolled<Rows>([&](size_t k) FTRL_INLINE {
          const Vec v = in_register(at.read(row + k * dim));
          into.add(2 * k, v, v);
          into.add(2 * k + 1, v, total);
          total += v;
        });
        if constexpr (Adds) sum.set(at.i, total);
      },
      [&](size_t i) FTRL_INLINE {
        prefetch_bytes<2 * Rows * sizeof(Vec)>(address_of(row + Rows * i) + ahead);
      });
}

/// With `Hasty`, the rows are gradients, and join G in the pass that measures them. A fault then
/// spoils the state.
template <bool Hasty, class S>
[[gnu::noinline]] Stop play_bets(CoinState& state, S shape, DenseBatch batch, Sinks out) {
  const CoinState m = state;  // a copy that no store to an array can alias
  const size_t dim = m.region.dim;
  Held<S::kVectors> sum{m.sum};
  Totals totals = m.totals;
  double share = share_after(m, totals.rounds);
  Sums<2> waiting{};  // of the second row of a pair
  const size_t paired = Hasty && S::kVectors == 0 ? batch.count / 2 * 2 : 0;
  for (size_t r = 0; r < batch.count; ++r) {
    const double* row = batch.rows + r * dim;
    Sums<2> sums = waiting;
    if (r >= paired) {
      sums = measure_bets<1, Hasty>(shape, sum, row, dim);
    } else if (r % 2 == 0) {
      const Sums<4> both = measure_bets<2, Hasty>(shape, sum, row, dim);
      sums = {both.part[0], both.part[1]};
      waiting = {both.part[2], both.part[3]};
    }
    const double linear = (totals.linear - m.stake) * (share * sums[1]);
    Round round{0.0 + linear, linear, sums[0]};  // never a loss of -0
    if (!m.at_origin)
      round.loss += shape.sum([&](auto at) FTRL_INLINE { return at.read(row) * at.get(m.start); });
    if (!(round.squares <= kMaxSquares)) return {r, Fault::kBadRow};
    double factor = 1;
    if (!Hasty && batch.labels.present) {
      const Fault fault = apply_loss(batch.labels, r, -0.0, out, round, factor);
      if (fault != Fault::kNone) return {r, fault};
    }
    if (round.squares > m.most_squares) return {r, Fault::kLongGradient};
    count_round(totals, round);
    share = share_after(m, totals.rounds);
    const double largest = (m.stake - totals.linear) * max(share, m.inverse);  // the bet, or W
    if (!is_finite(max(largest, abs(totals.loss)))) return {r, Fault::kOverflow};
    out.losses[r] = round.loss;
    if constexpr (!Hasty) {
      if (out.actions != nullptr) write_bet(state, out.actions + r * dim, nullptr);
      shape.each(adding(m.sum, {row, factor, round.squares}));
      state.totals = totals;
    }
  }
  sum.put_back();
  state.totals = totals;
  return {batch.count, Fault::kNone};
}

Stop play_coin(Core& core, const DenseBatch& batch, const Sinks& out) {
  auto& state = static_cast<CoinState&>(core);
  const size_t dim = core.region.dim;
  core.action_is_current = false;
  if (!batch.may_overshoot || out.actions != nullptr || !core.uniform)
    return play_bets<false>(state, AnyShape(dim), batch, out);
  return with_shape<kUnrolledVectors, true>(
      dim, [&](auto shape) { return play_bets<true>(state, shape, batch, out); });
}

bool step_coin(Core& core, const double* gradient, bool wants_action) {
  double loss = 0;
  if (play_coin(core, {gradient, 1}, {&loss, nullptr, nullptr}).done == 0) return false;
  if (wants_action) write_bet(core, core.action, nullptr);
  core.action_is_current = wants_action;
  return true;
}

}  // namespace

const LearnerKernels kCoinKernels{
    .play = exported<play_coin>, .step = exported<step_coin>, .write_action = exported<write_bet>};

}  // namespace ftrl::detail::FTRL_ISA
