// From a row and its label to a gradient, which is always a multiple of the row.
#pragma once

#include "kernels/interface.hpp"
#include "kernels/totals.hpp"
#include "simd/elementary.hpp"

namespace ftrl::detail::FTRL_ISA {

struct LossPoint {
  double value, derivative;
};

/// The next round waits for this. Inlined, it would be short of registers; and a branch on the
/// label or on the margin would often be mispredicted.
[[gnu::noinline]] inline LossPoint logistic(double p, double y) {
  // From the margin, so that a confident mistake costs much and not infinity.
  const double against = __builtin_copysign(1.0, 0.5 - y);
  const double deficit = against * p;
  const double mistaken = 0.5 + __builtin_copysign(0.5, deficit);  // 1 or 0
  const auto odds = exponential(-abs(p));
  const double divisor = fma(against * odds.scale, odds.rest, against * (odds.scale + 1));
  const double slope = max(odds.value(), mistaken) / divisor;
  return {log1p(odds.value()) + max(deficit, 0.0), slope};
}

// Inlined, these two would be much of the code of every loop.
[[gnu::noinline]] inline LossPoint poisson(double p, double y) {
  const double mean = p > 709 ? kInfinity : exponential(p).value();
  return {mean - y * p, mean - y};
}
[[gnu::noinline]] inline LossPoint log_wealth(double p) { return {0.0 - log(p), -1 / p}; }

FTRL_INLINE inline LossPoint evaluate(const Labels& labels, double p, double y) {
  const double r = y - p;
  const double parameter = labels.parameter;
  switch (labels.loss) {
    case LossKind::kLogistic:
      return logistic(p, y);
    case LossKind::kSquared:
      return {0.5 * r * r, -r};
    case LossKind::kAbsolute:
      return {abs(r), r > 0 ? -1.0 : (r < 0 ? 1.0 : 0.0)};
    case LossKind::kPinball:
      return {max(parameter * r, (parameter - 1) * r),
              r > 0 ? -parameter : (r < 0 ? 1 - parameter : 0)};
    case LossKind::kHuber: {
      const double held = clip(r, -parameter, parameter);
      return {held * (r - 0.5 * held), -held};
    }
    case LossKind::kPoisson:
      return poisson(p, y);
    case LossKind::kLogWealth:
      return log_wealth(p);
    case LossKind::kHinge: {
      const double sign = y > 0 ? 1 : -1;
      return {max(1 - sign * p, 0.0), sign * p < 1 ? -sign : 0};
    }
  }
  __builtin_unreachable();
}

/// `round` comes with the sums of row r as if it were the gradient, and leaves with those of the
/// true gradient, factor * row.
FTRL_INLINE inline Fault apply_loss(const Labels& labels, size_t r, double intercept,
                                    const Sinks& out, Round& round, double& factor) {
  const double p = round.loss + intercept;
  const double weight = labels.weights == nullptr ? 1 : labels.weights[r];
  LossPoint point{0, 0};
  if (weight != 0) {
    if (labels.loss == LossKind::kLogWealth && p <= 0) return Fault::kRuin;
    point = evaluate(labels, p, labels.y == nullptr ? 0 : labels.y[r]);
  }
  factor = weight * point.derivative;
  round = {weight * point.value, factor * round.linear, factor * round.squares * factor};
  if (!is_finite(p) || !(round.squares <= kMaxSquares) || !(abs(factor) <= 1e140))
    return Fault::kOverflow;
  if (out.predictions != nullptr) out.predictions[r] = p;
  return Fault::kNone;
}

}  // namespace ftrl::detail::FTRL_ISA
