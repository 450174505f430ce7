// The loop around an update for rounds that cost O(non-zeros). Such an update has these static
// members:
//
//   State       as for a dense update.
//   measure<ForLearning>(state, totals, row)
//               The row's Round, as if it were the gradient. Only ForLearning may write to scratch.
//   advance(state, totals, row, factor, squares)
//               Plays a counted round on the gradient factor * row. On overflow it returns false,
//               with no array changed.
//
// and, where they apply, learn_intercept as for a dense update, and:
//
//   kDiscounts  As the trait `discounts` of a dense update.
//   refresh(state, totals)
//               Does any O(dim) work that is due after a round, and says whether there was some.
#pragma once

#include "kernels/losses.hpp"
#include "kernels/sparse_row.hpp"
#include "kernels/update.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {

template <class U>
[[gnu::noinline]] Stop play_sparse_rows(Core& core, const SparseBatch batch, const Sinks out) {
  const auto m = static_cast<typename U::State&>(core);  // a copy that no store can alias
  Totals totals = m.totals;
  Stop stop{0, Fault::kNone};
  while (stop.done < batch.count) {
    const size_t r = stop.done;
    const SparseRow row = row_of(batch, r);
    Round round = U::template measure<true>(m, totals, row);
    double factor = 1;
    if (batch.labels.present) {
      double last_term = totals.intercept;
      if (batch.labels.offsets != nullptr) {
        round.loss += last_term;
        last_term = batch.labels.offsets[r];
      }
      stop.fault = apply_loss(batch.labels, r, last_term, out, round, factor);
      if (stop.fault != Fault::kNone) break;
    }
    if constexpr (requires { U::kDiscounts; }) {
      if (is_discounted(m)) weigh_round(next_weight(m, totals.rounds), round, factor);
    }
    Totals counted = totals;
    count_round(counted, round);
    if (!U::advance(m, counted, row, factor, round.squares)) {
      stop.fault = Fault::kOverflow;
      break;
    }
    totals = counted;
    if constexpr (kHasIntercept<U>) {
      if (batch.labels.present) U::learn_intercept(m, totals, factor);
    }
    out.losses[r] = round.loss;
    ++stop.done;
    if constexpr (requires { U::refresh(m, totals); }) {
      if (U::refresh(m, totals)) break;  // that took long, so let the host poll
    }
  }
  core.totals = totals;
  return stop;
}

template <class U>
void predict_sparse_rows(const Core& core, const SparseBatch& batch, double* predictions) {
  const auto m = static_cast<const typename U::State&>(core);
  for (size_t r = 0; r < batch.count; ++r) {
    predictions[r] =
        U::template measure<false>(m, m.totals, row_of(batch, r)).loss + m.totals.intercept;
  }
}

/// `table`, with the kernels of a sparse update added.
template <class U>
consteval LearnerKernels with_sparse_update(LearnerKernels table) noexcept {
  table.play_sparse = exported<play_sparse_rows<U>>;
  table.predict_sparse = exported<predict_sparse_rows<U>>;
  return table;
}

}  // namespace ftrl::detail::FTRL_ISA
