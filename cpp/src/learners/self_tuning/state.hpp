// What the kernel and the host share. docs/algorithms.md has the method and its symbols.
#pragma once

#include "weights/kernels.hpp"

namespace ftrl::detail {

/// The learner keeps this many copies of each weight, each with a rate of its own, and mixes them.
constexpr size_t kCopies = 3;
/// The second leaves the tiles out.
constexpr float kCopyRates[kCopies]{0.17F, 4, 2};
/// The mix is over each copy as it is, and stretched by this factor. One pass often leaves weights
/// too small, and so does an average of copies that differ.
constexpr double kStretch = 1.5;
constexpr size_t kMembers = 2 * kCopies;

/// What one slot holds for one output.
struct SlotRecord {
  float weights[kCopies];
  float square;         // r^2, which is 0 until the slot is learned
  float kept[kCopies];  // the weights as the epoch began, if `epoch` is the current one
  float epoch;
};
constexpr size_t kRecordFloats = sizeof(SlotRecord) / sizeof(float);

/// What all the outputs share.
struct TuningState {
  double mix[kCopies] = {1.0 / 3, 1.0 / 3, 1.0 / 3};
  double regret[kMembers]{}, variance[kMembers]{};  // ML-Poly's, in the unit
  /// A power of two that the weights are multiples of, so that float32 serves targets of any size.
  /// It only grows.
  double unit = 1;
  double learned = 0;  // rows
  double mass = 0;     // the sum of their N
  double epoch = 0, epoch_end = 0;
};

/// What each output has beside its weights.
struct OutputState {
  double kept_constant = 0;  // as the epoch began
  double typical_error = 0;  // S
  // These hold a quantile's coverage.
  double correction = 0;  // added to the prediction: the offset less the mix of the swings
  double offset = 0;
  double offset_scale = 0;   // the mean of S over the last quarter or so of the rows
  double swings[kCopies]{};  // how far each copy's mean margin is from its own recent average
  double surplus = 0;        // the rows covered, less those that should have been
};

/// Whether the weights are in the unit of the targets.
static FTRL_INLINE inline bool has_unit(LossKind loss) {
  return loss != LossKind::kLogistic && loss != LossKind::kPoisson;
}
static FTRL_INLINE inline bool is_quantile(LossKind loss) {
  return loss == LossKind::kPinball || loss == LossKind::kAbsolute;
}

/// A regression's held targets stay within this many units of the constant.
constexpr double kMostUnits = 0x1p20;
constexpr size_t kViewDoubles = 16;
/// A row is padded to a multiple of this many entries.
constexpr size_t kRowStep = 16;

/// A row's index is twice the number of its slot's records, plus 1 for a tile. The first is the
/// intercept's. Records 0 are all zeros, and records 1 take what the padding writes.
struct RecordTable {
  float* floats;
  size_t stride;  // the floats of one slot
  size_t outputs;
  bool is_large;  // so it pays to fetch ahead
};

struct TuningRun {
  RecordTable table;
  TuningState* state;
  OutputState* outputs;
  double horizon;  // it may be infinite
  // Scratch, which is aligned.
  double* views;  // kViewDoubles for each output
  double* work;   // for rows of up to n entries, padded: (5 * outputs + 2) * n
};

struct TuningKernels {
  /// Returns the rows done. It stops before one that needs another unit.
  size_t (*play)(const TuningRun&, const TableRows&, double* margins);
};

FTRL_DECLARE_KERNELS(TuningKernels, kTuningKernels)

}  // namespace ftrl::detail
