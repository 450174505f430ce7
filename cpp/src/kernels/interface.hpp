// What each build of the kernels exports: tables of function pointers, and nothing else.
#pragma once

#include "kernels/core.hpp"
#include "simd/declare.hpp"

namespace ftrl::detail {

/// kRuin is a prediction of 0 or less under the log-wealth loss. kLongGradient is one that breaks
/// Algorithm::gradient_bound.
enum class Fault : std::uint8_t { kNone, kBadRow, kBadHint, kOverflow, kRuin, kLongGradient };

enum class LossKind : std::uint8_t {
  kSquared,
  kAbsolute,
  kPinball,
  kHuber,
  kPoisson,
  kLogWealth,
  kLogistic,
  kHinge
};

/// If `present`, rows are features and not gradients. The arrays are valid, and may be null.
struct Labels {
  bool present;
  LossKind loss;
  double parameter;
  const double *y, *weights;
  /// Added to each margin last. Only the sparse rounds of table models have them.
  const double* offsets = nullptr;
};

/// `done` rounds were played. With a fault, the next row was refused. It changed nothing, unless
/// the kernel had leave to overshoot.
struct Stop {
  size_t done;
  Fault fault;
};

constexpr size_t kJournalRounds = 512;

/// What each round of a chunk left in the totals, for regret curves. `rate` is Totals::charged_eta.
/// A round's gradient was factor * row; only rounds of `learn` need write that.
struct Journal {
  using Entries = double[kJournalRounds + kPadding];
  Entries linear, stability, rate, factor;
};

/// Where a kernel writes, one entry or row per round. All but `losses` may be null.
struct Sinks {
  double* losses;
  double* actions;
  double* predictions;
  Journal* journal = nullptr;  // the host writes the last round's totals
};

/// How far ahead of its reading a kernel asks for a stream.
constexpr size_t kPrefetchBytes = 8192;
/// The same in entries of sparse rows. The host checks fewer at a time, so it finds them in cache.
constexpr size_t kSparseEntriesAhead = 4096;

struct DenseBatch {
  const double* rows;
  size_t count;
  Labels labels{};
  const double* hints = nullptr;  // row r guesses row r + 1
  /// Whether an overflow may spoil the state: the caller will roll back and play again without
  /// this.
  bool may_overshoot = false;
};

/// Row r has entries [offsets[r], offsets[r + 1]). The first `readable` indices may be read, for
/// prefetching.
struct SparseBatch {
  const size_t* offsets;
  const std::int32_t* indices;
  const double* values;
  size_t count, readable;
  Labels labels;
};

struct FloatColumn {
  const void* data;
  bool is_float;
};

struct IndexScan {
  bool in_range;
  size_t rises;  // how many indices are above the one before
};

struct TermKernels;

/// A learner's kernels. The Core that they are handed is that learner's own state.
struct LearnerKernels {
  /// Dense rounds. They leave Core::action_is_current true or false, as the case is.
  Stop (*play)(Core&, const DenseBatch&, const Sinks&) = nullptr;
  /// One dense gradient round. After a fault it returns false, with nothing changed.
  bool (*step)(Core&, const double* gradient, bool wants_action) = nullptr;
  /// Writes the action that the state implies. Null if the action is itself state. `work` is null
  /// on the reals and on a box.
  void (*write_action)(const Core&, double* action, double* work) = nullptr;
  /// Rounds in O(non-zeros). It may stop early, after at least one row, with no fault. If it is
  /// null, sparse rows are filled out with zeros for `play`.
  Stop (*play_sparse)(Core&, const SparseBatch&, const Sinks&) = nullptr;
  // If null, the prediction is <action, row> plus the intercept. A bad dense row gives NaN.
  void (*predict)(const Core&, const DenseBatch&, double* predictions) = nullptr;
  void (*predict_sparse)(const Core&, const SparseBatch&, double* predictions) = nullptr;
  const TermKernels* terms = nullptr;  // for `nonzero`, snapshots and table models
};

/// How many rows of a grid are inspected at once.
constexpr size_t kGridStep = 16;
/// An odd number of cache lines, so that the lanes of a row do not compete for one set.
constexpr size_t lane_stride(size_t rows) {
  return ((rows + kGridStep - 1) / kGridStep | 1U) * kGridStep;
}
struct GridFlags {
  std::int16_t may_repeat[kGridStep];  // 0 only for a row whose slots are distinct
  bool has_gaps;                       // whether any slot is negative
};

struct Range {
  double low, high;
  bool allows_nan;
};

/// The kernels that belong to no learner.
struct CommonKernels {
  void (*predict)(const Core&, const double* action, const DenseBatch&, double* predictions);
  /// Projects the padded array `point` in place. `work` has dim + 2 * kPadding entries.
  void (*project)(const Region&, double* point, double* work);
  /// The minimiser of <sum, u> nearest to `start`; infinite entries where there is none.
  void (*leader)(const Region&, Broadcast start, const double* sum, double* point, double* work);
  /// eta_t for t = round.
  double (*rate)(const Schedule&, std::uint64_t round, double rate_sum);
  void (*widen)(const float* from, size_t count, double* to);
  /// Writes those rows of the columns to the addresses in `rows`, which must increase. It may spoil
  /// kPadding entries after a row, unless they belong to the next.
  void (*transpose)(const FloatColumn*, size_t dim, size_t first, size_t count,
                    double* const* rows);
  bool (*all_finite)(const double* values, size_t count);
  bool (*all_within32)(const float* values, size_t count, Range);  // which must hold 0
  bool (*all_within64)(const double* values, size_t count, Range);
  /// The weighted loss of each prediction, and its derivative.
  void (*evaluate)(const Labels&, const double* p, size_t count, double* losses, double* slopes);
  // For checking sparse input; 1 <= count < 2^31.
  IndexScan (*scan32)(const std::int32_t*, size_t count, size_t dim);
  IndexScan (*scan64)(const std::int64_t*, size_t count, size_t dim);
  double (*squares32)(const float*, size_t count);
  double (*squares64)(const double*, size_t count);
  /// In O(count^2), so for short rows. It reads kIndexSlack entries past the end.
  bool (*all_distinct)(const std::int32_t* indices, size_t count);
  /// Of kGridStep rows, where lane l of row r is slots[l * stride + r].
  GridFlags (*inspect_grid)(const std::int32_t* slots, size_t lanes, size_t stride);
};
constexpr size_t kIndexSlack = 16;
/// In a longer row, comparing all pairs is slower than merging.
constexpr size_t kLongestCompared = 160;

FTRL_DECLARE_KERNELS(CommonKernels, kCommonKernels)

}  // namespace ftrl::detail
