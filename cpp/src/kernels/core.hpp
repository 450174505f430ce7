// A learner as the kernels see it: plain data only, as in support/plain.hpp.
#pragma once

#include "support/plain.hpp"

namespace ftrl::detail {

/// One comparison of a row's squared norm with this rejects NaN, infinity and norms above 1e100.
/// The last digits admit a norm of exactly 1e100 however its square rounds.
constexpr double kMaxSquares = 1.00000000000001e200;
/// No stream of valid rows can overflow eta * G at or below this rate.
constexpr double kSafeRate = 1e150;
/// Below this, squares lose digits. Holding an adaptive rate there keeps it finite.
constexpr double kLeastRateSum = 1e-214;
constexpr double kMostSoloGain = 1e107;  // 1 / sqrt(kLeastRateSum)

constexpr double kZeroEntries[kPadding] = {};
constexpr Broadcast kZeros{kZeroEntries, 0, 0};

enum class DomainKind : std::uint8_t { kReals, kBox, kBall, kL1Ball, kSimplex, kCappedSimplex };

/// A domain at a known dimension. `lower` and `upper` are infinite, but for a box and for a cap.
struct Region {
  DomainKind kind;
  size_t dim;
  Broadcast lower, upper, center;
  double radius, diameter;
};

enum class RateKind : std::uint8_t { kConstant, kInverseSqrt, kTable, kSolo, kAdaHedge };

struct Schedule {
  RateKind kind;
  double scale;
  const double* table;  // the factors on `scale`; the last one repeats
  size_t length;
  std::uint64_t first = 0;  // the rounds that come before the table
};

/// Under a discount, the gradient of a round counts with a weight that keeps growing. Entry k is
/// for the round that follows `first + k` others. The host sets up the next stretch at `end`.
struct DiscountWeights {
  const double *weights, *inverses;  // null without a discount
  std::uint64_t first, end;
};

/// The scalars that change from round to round. The saved format fixes this list, so a learner
/// keeps any others in a short array of its own.
struct Totals {
  std::uint64_t rounds;
  double loss;         // every loss suffered
  double linear;       // sum of <g, x - p>: relative to p, so a distant domain loses no digits
  double squares;      // S
  double stability;    // Q, the part of the certificate that does not depend on the comparator
  double rate_sum;     // what an adaptive rate divides by
  double eta;          // the rate of the next action
  double charged_eta;  // eta_T, the rate at which the certificate charged the last round
  double norm;         // |G|^2, for L2 on the reals or a ball
  double norm_low, norm_error;  // sparse rounds keep its last digits, and a bound on its drift
  double intercept;
  double penalty;   // the sum of a penalty that is charged every round
  bool optimistic;  // a hint has been given
  bool learned;     // a round has had a label
};

/// What the kernels of every learner share. A learner's own state derives from it.
struct Core {
  Region region;
  Schedule schedule;
  DiscountWeights discounting;
  Broadcast start;         // x0, the regulariser's centre
  Broadcast anchor;        // p, the first action
  bool uniform;            // every Broadcast is a scalar
  bool at_origin;          // uniform, and x0 = p = 0
  bool may_diverge;        // has `overflows` refuse a huge eta * G, which nothing clips
  bool action_is_current;  // rounds that do not need the action may leave it stale
  Totals totals;
  double* sum;     // G, the sum of the gradients, if the learner keeps it
  double* action;  // x
  double* work;    // scratch for projections
};

}  // namespace ftrl::detail
