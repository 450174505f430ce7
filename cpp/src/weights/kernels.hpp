// What kernels and the host share about weights that are kept by slot, or apart from a learner.
#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

/// A column's part of a margin is weight * a, or for a learner that clips, weight * a / max(peak,
/// |a|).
struct Term {
  double weight, peak;
};

/// How a Learner shows its weights one by one.
struct TermKernels {
  void (*read)(const Core&, const std::int32_t* columns, size_t count, Term* out);
  bool clips;
};

/// Those of a model whose outputs are quantiles.
struct Levels {
  const double* values = nullptr;
  size_t count = 0, middle = 0;  // that is the place of the one nearest to 1/2
};

/// From the middle outwards, a quantile that would cross its neighbour is held at it. Unlike a
/// sort, this leaves each level's coverage to be steered by its own offset.
static FTRL_INLINE inline void uncross(const Levels& levels, double* row) {
  for (size_t c = levels.middle + 1; c < levels.count; ++c)
    row[c] = row[c] < row[c - 1] ? row[c - 1] : row[c];
  for (size_t c = levels.middle; c-- > 0;) row[c] = row[c] > row[c + 1] ? row[c + 1] : row[c];
}

/// Rows for a table learner. Their labels have offsets, and kRowSlack entries after the last may be
/// read.
struct TableRows : SparseBatch {
  /// For the self-tuning learner: how many of each row's entries a prediction would have had. The
  /// rest come from cells that are new to the model, and are only learned.
  const std::uint32_t* served = nullptr;
  /// For the same learner, from LabelSummary.
  const double *step_weights = nullptr, *held = nullptr;
  Levels levels{};
};
constexpr size_t kRowSlack = 16;

/// One sparse row for a SlotLearner. Each entry has a block of arrays that are `width` long, with a
/// lane for each output and one more for a class that has not come yet. The first array holds the
/// weights, and in that last lane the peak. Entry `size` is the intercept, whose value is 1.
/// A new class starts with a weight of 0, and in each later array with what that last lane holds.
/// So a round that moves those on a zero gradient must loop over `i <= outputs`.
struct SlotRow {
  double* const* blocks;
  const double* values;
  size_t size, outputs, width;
  double* work;                    // (size + 3) * (width + 2) entries, aligned
  double* const* later = nullptr;  // size + 1 blocks that come next, to fetch meanwhile
};

/// A SlotLearner's round. `Own` is a plain struct of what its settings give.
template <class Own>
struct SlotKernels {
  /// The labels and the sinks are this row's. After a fault nothing has changed.
  Fault (*play)(const Own&, const SlotRow&, const Labels&, const Sinks&);
  size_t arrays;       // in each block, all zeros at first
  bool clips = false;  // the round then keeps the peaks, and tells `suffer` too
};

/// Each margin has the bits of the learner that the weights came from. `peaks` is null unless that
/// learner clips.
struct ServingKernels {
  /// With a weight and a peak for each entry of the batch. The intercept is left out.
  void (*sparse_margins)(const SparseBatch&, const double* weights, const double* peaks,
                         double* margins);
  /// With a weight and a peak for each column. A bad row gives NaN.
  void (*dense_margins)(const DenseBatch&, size_t dim, const double* weights, const double* peaks,
                        double intercept, double* margins);
  /// Of a block it reads only the weights and the peak. `work` needs 3 * size + 1 entries.
  void (*slot_margins)(const SlotRow&, bool clips, double* margins);
  /// Each margin becomes two probabilities. The margins may be the second half of the output.
  void (*logistic)(const double* margins, size_t rows, double* probabilities);
  /// The log loss of each row's margins. `work` needs an entry for each output.
  void (*class_losses)(const Labels&, const double* margins, size_t rows, size_t outputs,
                       double* work, double* losses);
  /// These three work in place.
  void (*softmax)(double* margins, size_t rows, size_t classes);
  void (*exponentials)(double* margins, size_t rows);
  void (*logarithms)(double* odds, size_t rows);
};

FTRL_DECLARE_KERNELS(ServingKernels, kServingKernels)

}  // namespace ftrl::detail
