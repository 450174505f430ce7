// One round, in three passes over a row, of which `measure_clipped` is the first. Between them come
// the loss and then the damping, each of which needs a sum over the row. The symbols are those of
// docs/algorithms.md.
#pragma once

#include "kernels/losses.hpp"
#include "learners/normalized/state.hpp"
#include "weights/margins.hpp"

namespace ftrl::detail::FTRL_ISA {

/// How a round moves r^2: to k^2 r^2 + fresh (1 - k^2) + growth b^2.
struct RateChange {
  double fresh;   // N, in the unit of r^2
  double growth;  // N e^2 / Y^2
  double least;   // the r^2 below which decay stops: that unit
  double most = kInfinity;

  template <class V>
  FTRL_INLINE V decayed(V square, double squared_decay) const {
    return max(squared_decay * square, min(square, like(square, least)));
  }
};

/// Twice alpha times a coordinate's part of Q. Its r went to `decayed`, and from k times that to
/// r'.
template <class V>
FTRL_INLINE inline V rate_stability(V weight, V square, V decayed, V k, V next_square) {
  const V root = sqrt(decayed);
  return ((sqrt(next_square) - k * root) + (root - sqrt(square))) * weight * weight;
}

/// The second pass: moves m and r, and turns b into b / r'. Sum 0 is q / alpha, and sum 1 is that
/// of `rate_stability`. Without `General`, no m rises, no r falls and nothing is tracked.
template <bool General, class S>
FTRL_INLINE inline Sums<2> move_rates(S shape, const NormalizedState& m, const double* row,
                                      RateChange change, bool peak_rises) {
  return shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
    const Vec b = at.get(m.step);
    const Vec square = at.get(m.square);
    Vec decayed = square;
    if (General && m.squared_decay != 1)
      decayed = b != 0 ? change.decayed(square, m.squared_decay) : square;
    if (General && change.most != kInfinity)
      decayed = b != 0 ? min(decayed, splat(change.most)) : square;
    Vec kept = decayed;
    Vec k = splat(1);
    if (General && peak_rises) {
      const Vec size = abs(at.read(row));
      const Vec peak = at.get(m.peak);
      k = size > peak ? normalised(peak, size) : k;
      kept = fma(k * k, decayed, change.fresh * fnma(k, k, splat(1)));
      at.set(m.peak, max(peak, size));
    }
    const Vec next = fma(splat(change.growth), b * b, kept);
    // A coordinate that was never touched has r = 0, and then b / r must be 0 and not NaN.
    const Vec step = over_root(b, fma(splat(change.growth), b * b, max(kept, splat(1e-300))));
    if (General && m.sum != nullptr)
      into.part[1] += rate_stability(at.get(m.weight), square, decayed, k, next);
    at.set(m.square, next);
    at.set(m.step, step);
    into.add(0, b, step);
  });
}

/// 1 / f, where f shortens the step as an implicit update would. `slope` is loss'(p), and `reach`
/// is q / alpha. The next round waits for this, so `reach`, which comes last, is used last.
FTRL_INLINE inline double damping(LossKind loss, double alpha, double weight, double slope,
                                  double residual, double reach) {
  const double size = abs(slope);
  if (loss == LossKind::kLogistic) return fma(alpha * weight * size * (1 - size), reach, 1.0);
  if (loss == LossKind::kSquared) return fma(alpha * weight, reach, 1.0);
  const double whole = alpha * (weight * size * reach);  // how far an undamped step would move p
  return whole > abs(residual) ? whole / abs(residual) : 1;
}

/// Another factor of 1 / f, from 1 to 5. Under pinball the damping would draw p towards the median,
/// so steps that take the coverage further from its level are shortened. It moves the surplus.
FTRL_INLINE inline double coverage_damping(double level, double slope, double rows,
                                           double& surplus) {
  const double scale = 1 + 0.3 * sqrt(rows * level * (1 - level));
  const double factor = slope * surplus < 0 ? 1 + abs(surplus) / scale : 1;
  surplus = clip(surplus + slope, -4 * scale, 4 * scale);
  return factor;
}

/// How far below the loss, at p, its tangent of slope f loss'(p) lies. For a weight of 1.
FTRL_INLINE inline double tangent_gap(LossKind loss, LossPoint point, double p, double residual,
                                      double f) {
  if (loss == LossKind::kSquared) return (1 - f) * (1 - f) * point.value;
  if (loss != LossKind::kLogistic) return (1 - f) * point.derivative * -residual;
  const double v = f * abs(point.derivative);
  const double entropy = (v > 1e-300 ? v * log(v) : 0) + (v < 1 ? (1 - v) * log1p(-v) : 0);
  return point.value + entropy - f * point.derivative * p;
}

/// What a round leaves for the third pass, which is w += pull * state.step and G += gradient * a.
struct WeightChange {
  Fault fault;
  bool moves;
  double pull, gradient;
};

/// All of a round between the first pass and the third. After a fault nothing has changed.
template <class S>
FTRL_INLINE inline WeightChange learn_normalized(S shape, const NormalizedState& m, Totals& totals,
                                                 const double* row, const ClippedRow& found,
                                                 const Labels& labels, size_t r, const Sinks& out) {
  double p = found.margin + totals.intercept;
  if (labels.offsets != nullptr) p += labels.offsets[r];
  const double weight = labels.weights == nullptr ? 1 : labels.weights[r];
  const double residual = labels.y[r] - p;
  const LossPoint point = weight == 0 ? LossPoint{0, 0} : evaluate(labels, p, labels.y[r]);
  const double loss = weight * point.value;
  const double slope = weight * point.derivative;

  // Where the slope has no unit, 1 / Y gives r one, so that the steps follow the targets' scale.
  const bool scaled = labels.loss != LossKind::kLogistic && labels.loss != LossKind::kSquared;
  double residual_sum = 0;
  double residual_weight = 0;
  double per_scale = 1;
  double mass = m.fit_intercept ? found.mass + 1 : found.mass;
  if (scaled && weight != 0) [[unlikely]] {
    residual_sum = m.scalars[kResidualSum] + weight * abs(residual);
    residual_weight = m.scalars[kResidualWeight] + weight;
    const double mean = max(residual_sum / residual_weight, 1e-120);
    per_scale = 1 / (mean * mean);
    mass *= per_scale;
  }
  // A new coordinate's r is in the unit of the weights too, so that unit changes no step.
  const double weighted_rows = m.scalars[kWeightedRows] + 1;
  double mean_weight = m.scalars[kMeanWeight];
  if (weight != mean_weight) mean_weight += (weight - mean_weight) / weighted_rows;
  const double typical = max(mean_weight, 1e-100);
  const double unit = per_scale * (typical * typical);
  const double e = labels.loss == LossKind::kSquared ? weight : slope;
  RateChange change{mass * (typical * typical), mass * e * e, unit};
  // An r that grew while Y was far smaller would otherwise stop its weight for good.
  if (scaled) [[unlikely]] {
    const double usual =
        labels.loss == LossKind::kPinball ? labels.parameter * (1 - labels.parameter) : 1;  // e^2
    change.most = 2 * change.fresh * (1 + usual * residual_weight / typical);
  }
  // Within these limits no array can overflow, however many rounds there are.
  if (!is_finite(totals.loss + loss + abs(totals.linear) + abs(slope * p)) ||
      !(abs(slope) <= 1e180) || !(per_scale >= 1e-280) || !(change.growth + change.fresh <= 1e280))
      [[unlikely]]
    return {Fault::kOverflow, false, 0, 0};

  ++totals.rounds;
  totals.loss += loss;
  out.losses[r] = loss;
  if (out.predictions != nullptr) out.predictions[r] = p;
  if (weight == 0) [[unlikely]]
    return {Fault::kNone, false, 0, 0};
  m.scalars[kWeightedRows] = weighted_rows;
  m.scalars[kMeanWeight] = mean_weight;
  if (scaled) [[unlikely]] {
    m.scalars[kResidualSum] = residual_sum;
    m.scalars[kResidualWeight] = residual_weight;
    if (residual_sum == 0) return {Fault::kNone, false, 0, 0};  // there is no scale yet
  }

  const bool tracks = m.sum != nullptr;
  Sums<2> sums{};
  double stability = 0;
  if (found.peak_rises || tracks || scaled || m.squared_decay != 1) [[unlikely]] {
    sums = move_rates<true>(shape, m, row, change, found.peak_rises);
    stability = sums[1];
  } else {
    sums = move_rates<false>(shape, m, row, change, false);
  }
  double intercept_step = 0;
  if (m.fit_intercept) {  // its b is 1, and its k is 0 the first time
    const double square = m.scalars[kInterceptSquare];
    const double decayed = min(change.decayed(square, m.squared_decay), change.most);
    const double next = change.growth + (square == 0 ? change.fresh : decayed);
    if (tracks) stability += rate_stability(totals.intercept, square, decayed, 1.0, next);
    m.scalars[kInterceptSquare] = next;
    intercept_step = over_root(1.0, max(next, 1e-300));
  }

  const double reach = m.fit_intercept ? sums[0] + intercept_step : sums[0];
  double inverse_f = damping(labels.loss, m.alpha, weight, point.derivative, residual, reach);
  if (labels.loss == LossKind::kPinball) [[unlikely]] {
    inverse_f *= coverage_damping(labels.parameter, slope / typical, residual_weight / typical,
                                  m.scalars[kSurplus]);
  }
  const double pull = slope * (-m.alpha / inverse_f);
  if (m.fit_intercept) totals.intercept += pull * intercept_step;
  double gradient = 0;
  if (tracks) [[unlikely]] {
    const double f = 1 / inverse_f;
    const double q = m.alpha * reach;
    gradient = f * slope;
    const double gap = weight * tangent_gap(labels.loss, point, p, residual, f);
    totals.linear += gradient * p + gap;
    totals.stability += 0.5 * (stability / m.alpha + gradient * (gradient * q)) + gap;
    if (!is_finite(totals.stability)) totals.stability = kInfinity;
    if (m.fit_intercept) m.scalars[kInterceptSum] += gradient;
  }
  return {Fault::kNone, true, pull, gradient};
}

}  // namespace ftrl::detail::FTRL_ISA
