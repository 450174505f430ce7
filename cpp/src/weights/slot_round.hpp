// The part of a SlotLearner's round that no learner changes. Lanes are outputs.
#pragma once

#include "kernels/losses.hpp"
#include "weights/margins.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The arrays in SlotRow::work.
struct SlotWork {
  explicit FTRL_INLINE SlotWork(const SlotRow& row)
      : margins(row.work),
        slopes(margins + row.width),
        steps(slopes + row.width),
        features(steps + (row.size + 1) * row.width),
        shrinks(features + row.size + 1) {}

  double *margins, *slopes;    // a lane for each output
  double* steps;               // scratch: the same, for each entry
  double *features, *shrinks;  // a number for each entry, of which the second is scratch
};

/// Leaves each entry's value in `features`, over its peak if `clips`.
FTRL_INLINE inline void read_features(const SlotRow& row, bool clips, double* features) {
  for (size_t j = 0; j < row.size; ++j)
    features[j] = clips ? normalised(row.values[j], row.blocks[j][row.outputs]) : row.values[j];
  features[row.size] = 1;
}

/// In the order of a snapshot's sum. `gathered` has room for 2 * size entries.
[[gnu::noinline]] inline double only_margin(const SlotRow& row, bool clips, double* gathered) {
  for (size_t j = 0; j < row.size; ++j) {
    gathered[j] = row.blocks[j][0];
    gathered[row.size + j] = row.blocks[j][1];
  }
  return sparse_margin(row.values, row.size, gathered, clips ? gathered + row.size : nullptr) +
         row.blocks[row.size][0];
}

FTRL_INLINE inline void slot_margins(const SlotRow& row, bool clips, const double* features,
                                     double* scratch, double* margins) {
  if (row.outputs == 1) {
    margins[0] = only_margin(row, clips, scratch);
    return;
  }
  // Four vectors at a time keep the multipliers busy, and use whole cache lines.
  size_t first = 0;
  for (; first + 4 * kLanes <= row.outputs; first += 4 * kLanes) {
    Vec sums[4]{};
    for (size_t j = 0; j <= row.size; ++j) {
#pragma GCC unroll 4
      for (size_t v = 0; v < 4; ++v)
        sums[v] = fma(splat(features[j]), load(row.blocks[j] + first + v * kLanes), sums[v]);
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < 4; ++v) store(margins + first + v * kLanes, sums[v]);
  }
  if (first == row.outputs) return;
  AnyShape(row.outputs - first).each([&](auto at) FTRL_INLINE {
    Vec sum{};
    for (size_t j = 0; j <= row.size; ++j)
      sum = fma(splat(features[j]), at.read(row.blocks[j] + first), sum);
    at.write(margins + first, sum);
  });
}

/// The probabilities are exp(margin - top) / mass.
struct Normaliser {
  double top, mass;
};

FTRL_INLINE inline Normaliser softmax(const double* margins, size_t classes,
                                      double* probabilities) {
  const AnyShape shape(classes);
  const double top = shape.maximum([&](auto at) FTRL_INLINE { return at.read(margins); });
  const double mass = shape.sum([&](auto at) FTRL_INLINE {
    const Vec odds = at.pad(exponential(at.pad(at.read(margins) - top, 0)).value(), 0);
    at.write(probabilities, odds);
    return odds;
  });
  shape.each([&](auto at) FTRL_INLINE { at.write(probabilities, at.read(probabilities) / mass); });
  return {top, mass};
}

/// Leaves the slopes, and returns the loss.
FTRL_INLINE inline double softmax_loss(const double* margins, size_t classes, size_t label,
                                       double* slopes) {
  const Normaliser found = softmax(margins, classes, slopes);
  // The label's slope is minus the others' sum, since its probability less 1 would cancel.
  slopes[label] = 0;
  const double others = AnyShape(classes).sum([=](auto at) FTRL_INLINE { return at.read(slopes); });
  slopes[label] = -others;
  return others < 0.5 ? 0.0 - log1p(-others) : (found.top - margins[label]) + log(found.mass);
}

FTRL_INLINE inline double weight_of(const Labels& labels) {
  return labels.weights == nullptr ? 1 : *labels.weights;
}

/// The first half of a round, for one output or many. It writes the margins and the loss to `out`.
/// In `work` it leaves the features, and for each output the loss's slope, not yet weighted and
/// padded with zeros. False is an overflow.
FTRL_INLINE inline bool suffer(const SlotRow& row, const SlotWork& work, bool clips,
                               const Labels& labels, const Sinks& out) {
  read_features(row, clips, work.features);
  slot_margins(row, clips, work.features, work.steps, work.margins);
  const AnyShape shape(row.outputs);
  shape.each([&](auto at) FTRL_INLINE {
    at.write(work.margins, at.read(work.margins) + at.read(labels.offsets));
  });
  for (size_t i = 0; i < row.width; i += kLanes) store(work.slopes + i, Vec{});
  double loss = 0;
  if (row.outputs > 1) {
    loss = softmax_loss(work.margins, row.outputs, static_cast<size_t>(*labels.y), work.slopes);
  } else if (weight_of(labels) != 0) {
    const LossPoint point = evaluate(labels, work.margins[0], *labels.y);
    loss = point.value;
    work.slopes[0] = point.derivative;
  }
  loss *= weight_of(labels);
  // No number of rounds within this limit can overflow the sum of their losses.
  if (!(abs(loss) + shape.sum([&](auto at) FTRL_INLINE { return abs(at.read(work.margins)); }) <=
        1e280))
    return false;
  *out.losses = loss;
  shape.each([&](auto at) FTRL_INLINE { at.write(out.predictions, at.read(work.margins)); });
  return true;
}

}  // namespace ftrl::detail::FTRL_ISA
