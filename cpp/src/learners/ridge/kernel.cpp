#include "kernels/sparse_row.hpp"
#include "learners/ridge/factor.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Writes the entries of a row at the places of their unknowns, and returns its squared norm.
FTRL_INLINE inline double lay_out(const RidgeState& m, const double* row, double* out) {
  if (m.first > 0) out[0] = 1;
  const double squares = AnyShape(m.region.dim).sum_of_squares([&](auto at) FTRL_INLINE {
    prefetch(address_of(row + at.i) + kPrefetchBytes);
    store(out + m.first + at.i, at.read(row));
    return at.read(row);
  });
  store(out + m.unknowns, Vec{});
  return squares;
}

FTRL_INLINE inline double forecast(const RidgeState& m, Verdict verdict) {
  return m.vaw ? verdict.prediction / (1 + verdict.leverage) : verdict.prediction;
}

/// What a round adds to the totals.
struct RidgeRound {
  double forecast, loss;
  double paid;    // to Q
  double gained;  // by the least penalised loss, on the loss suffered

  FTRL_INLINE RidgeRound(const RidgeState& m, Verdict verdict, double y, double weight)
      : forecast(FTRL_ISA::forecast(m, verdict)),
        loss(0.5 * weight * (y - forecast) * (y - forecast)) {
    const double q = verdict.leverage;
    paid = gained = loss * (weight * q / (1 + weight * q));
    if (!m.vaw) return;
    const double error = y - verdict.prediction;
    paid =
        0.5 * weight * (q / (1 + q)) * (y * y + error * error * ((weight - 1) / (1 + weight * q)));
    gained = paid - 0.5 * weight * forecast * (forecast * q);
  }
};

/// A row of the batch, which it lays out.
struct Example {
  double squares, y, weight;

  FTRL_INLINE Example(const RidgeState& m, const DenseBatch& batch, size_t r, double* out)
      : squares(lay_out(m, batch.rows + r * m.region.dim, out)),
        y(batch.labels.y[r]),
        weight(batch.labels.weights == nullptr ? 1 : batch.labels.weights[r]) {}

  /// Whether it is far from any overflow, as all but extreme rows are. q is at most |a|^2 over the
  /// least penalty, and the square of the prediction is at most q times `label_squares`.
  [[nodiscard]] FTRL_INLINE bool is_mild(const RidgeState& m, double label_squares) const {
    const double most_leverage = squares * m.most_variance + m.variances[0];
    return (1 + most_leverage + squares) * (1 + weight) * (1 + label_squares + y * y) < 1e200;
  }
};

/// Tries row r, and changes nothing.
[[gnu::noinline, gnu::cold]] Fault fault_of(const Core& core, double loss, DenseBatch batch,
                                            size_t r) {
  const auto& m = static_cast<const RidgeState&>(core);
  const Example example(m, batch, r, m.spare);
  if (!(example.squares <= kMaxSquares)) return Fault::kBadRow;
  const Verdict verdict = judge(m, m.spare);
  const RidgeRound round(m, verdict, example.y, example.weight);
  const bool fits =
      example.weight * example.squares <= kMaxSquares &&
      is_finite(loss + round.loss + abs(round.gained) + (1 + example.weight) * verdict.leverage);
  return fits ? Fault::kNone : Fault::kOverflow;
}

/// Writes the weights, and returns the intercept.
[[gnu::noinline]] double write_weights(const RidgeState& m, double* weights) {
  solve_backward(m, m.spare);
  AnyShape(m.region.dim).each([&](auto at) FTRL_INLINE {
    at.write(weights, at.read(m.spare + m.first));
  });
  return m.first > 0 ? m.spare[0] : 0;
}

/// A row that says that weight j is 0. A discount weakens the penalty too, and without these rows
/// the directions that no other visits would wind up.
FTRL_INLINE inline Addition top_up_of(const RidgeState& m, size_t j) {
  const size_t from = j / kLanes * kLanes;
  const Vec unit = lane_numbers() == static_cast<double>(j - from) ? splat(1) : Vec{};
  for (size_t k = from; k <= m.unknowns; k += kLanes) store(m.spare + k, k == from ? unit : Vec{});
  store(m.penalties + from, load(m.penalties + from) + m.top_up * unit);
  return {m, m.spare, 0, m.top_up};
}

/// Adds a row, multiplies the past by the discount, and tops up the weights from `first` on, a
/// cycle apart. Returns what the top-ups add to the least penalised loss.
FTRL_INLINE inline double add_and_forget(const RidgeState& m, Addition& added, size_t first) {
  AnyShape(m.unknowns).each([&](auto at) FTRL_INLINE {
    at.set(m.penalties, at.get(m.penalties) * m.discount);
  });
  const double growth = 1 / m.discount;
  Addition top_up = top_up_of(m, first);
  for (size_t j = 0; j < m.unknowns; j += kLanes) {
    added.begin_block(m, j);
    store(m.variances + j, min(load(m.variances + j) * growth, splat(kInterceptVariance)));
    if (j + kLanes <= first) {
      finish_block(m, j, added);
      continue;
    }
    top_up.begin_block(m, j);
    finish_block(m, j, added, top_up);
  }
  double rise = 0;
  for (size_t j = first;;) {
    const auto [weight, leverage] = top_up.verdict(m);
    rise += 0.5 * m.top_up / (1 + m.top_up * leverage) * weight * weight;
    j += m.cycle;
    if (j >= m.unknowns) return rise;
    top_up = top_up_of(m, j);
    rotate_in(m, j / kLanes * kLanes, top_up);
  }
}

/// Of the totals, `linear` is the loss suffered less the least penalised loss, `stability` is Q,
/// and `squares` is the weighted sum of the labels' squares.
Stop play_ridge(Core& core, const DenseBatch& given, const Sinks& sinks) {
  const RidgeState m = static_cast<RidgeState&>(core);  // a copy that no store can alias
  const DenseBatch batch = given;
  const Sinks out = sinks;
  Totals totals = m.totals;
  Stop stop{0, Fault::kNone};
  const auto count = [&](const Example& example, const Addition& added) FTRL_INLINE {
    const RidgeRound round(m, added.verdict(m), example.y, example.weight);
    ++totals.rounds;
    totals.loss += round.loss;
    totals.linear = m.discount * (totals.linear + round.gained);
    totals.stability = m.discount * (totals.stability + round.paid);
    totals.squares = m.discount * (totals.squares + example.weight * example.y * example.y);
    if (out.predictions != nullptr) out.predictions[stop.done] = round.forecast;
    out.losses[stop.done++] = round.loss;
  };
  for (size_t turn = totals.rounds % m.cycle; stop.done < batch.count;) {
    const size_t r = stop.done;
    if (out.actions != nullptr)
      write_weights(static_cast<RidgeState&>(core), out.actions + r * m.region.dim);
    const Example example(m, batch, r, m.row);
    if (!example.is_mild(m, totals.squares)) stop.fault = fault_of(core, totals.loss, batch, r);
    if (stop.fault != Fault::kNone) break;
    Addition added(m, m.row, example.y, example.weight);
    if (m.discount < 1) {
      const double rise = add_and_forget(m, added, m.first + turn);
      count(example, added);
      totals.linear -= rise;
      turn = turn + 1 < m.cycle ? turn + 1 : 0;
      continue;
    }
    if (r + 1 < batch.count && out.actions == nullptr) {
      const Example next(m, batch, r + 1, m.spare);
      if (next.is_mild(m, totals.squares + example.weight * example.y * example.y)) {
        Addition also(m, m.spare, next.y, next.weight);
        rotate_in(m, 0, added, also);
        count(example, added);
        count(next, also);
        continue;
      }
    }
    rotate_in(m, 0, added);
    count(example, added);
  }
  totals.intercept = write_weights(static_cast<RidgeState&>(core), m.action);
  core.totals = totals;
  return stop;
}

/// Queries may run at once, so each has its row on the stack.
using StackRow = double[kMostRidgeColumns + 2 * kPadding];

FTRL_INLINE inline double forecast_row(const RidgeState& m, double* row) {
  const Verdict verdict = judge(m, row);
  // Where q overflows, so little is known that the forecast is 0.
  return is_finite(verdict.leverage) ? forecast(m, verdict) : 0;
}

void predict_vaw(const Core& core, const DenseBatch& batch, double* predictions) {
  const auto& m = static_cast<const RidgeState&>(core);
  alignas(Vec) StackRow row;
  for (size_t r = 0; r < batch.count; ++r) {
    const bool is_valid = lay_out(m, batch.rows + r * m.region.dim, row) <= kMaxSquares;
    predictions[r] = is_valid ? forecast_row(m, row) : __builtin_nan("");
  }
}

void predict_vaw_sparse(const Core& core, const SparseBatch& batch, double* predictions) {
  const auto& m = static_cast<const RidgeState&>(core);
  alignas(Vec) StackRow row;
  for (size_t r = 0; r < batch.count; ++r) {
    for (size_t k = 0; k < m.width; k += kLanes) store(row + k, Vec{});
    if (m.first > 0) row[0] = 1;
    const SparseRow entries = row_of(batch, r);
    for (size_t k = 0; k < entries.size; ++k)
      row[m.first + column(entries.indices, k)] = entries.values[k];
    predictions[r] = forecast_row(m, row);
  }
}

}  // namespace

const LearnerKernels kRidgeKernels{.play = exported<play_ridge>};
const LearnerKernels kVawKernels{.play = exported<play_ridge>,
                                 .predict = exported<predict_vaw>,
                                 .predict_sparse = exported<predict_vaw_sparse>};

}  // namespace ftrl::detail::FTRL_ISA
