#pragma once

#include "weights/kernels.hpp"

namespace ftrl::detail {

/// A coordinate's record holds these side by side, so that it usually costs one cache miss.
enum RecordEntry : std::uint8_t {
  kRecordWeight,  // w, the weight of the normalised feature
  kRecordSquare,  // r^2, where r is the inverse rate
  kRecordPeak,    // m, the feature's largest size so far
  kRecordSize
};

/// The scalars that the totals have no place for. The intercept's weight is totals.intercept.
enum NormalizedScalar : std::uint8_t {
  kInterceptSquare,  // its r^2
  kInterceptSum,     // its G
  kResidualSum,      // of weight * |y - p|, under the pinball and absolute losses
  kResidualWeight,   // the sum of those weights
  kSurplus,          // under pinball, the rows covered, less those that should be
  kWeightedRows,     // whose weight is not 0
  kMeanWeight,       // of those
  kNormalizedScalars
};

struct NormalizedConstants {
  double alpha;
  double squared_decay;
  bool fit_intercept;
};

struct NormalizedState : Core, NormalizedConstants {
  double* records;
  double* scalars;
  /// Scratch. A round works on its row's records taken apart into these three, and on one more
  /// array that holds b, and then b / r'.
  double *weight, *square, *peak, *step;
};

FTRL_DECLARE_KERNELS(LearnerKernels, kNormalizedKernels)
FTRL_DECLARE_KERNELS(SlotKernels<NormalizedConstants>, kNormalizedSoftmax)

}  // namespace ftrl::detail
