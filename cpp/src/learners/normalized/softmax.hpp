// The round under softmax. A block holds w and then r^2. The classes share m, b and N, and the
// damping is that of the class that needs the most.
#pragma once

#include "learners/normalized/round.hpp"
#include "weights/slot_round.hpp"

namespace ftrl::detail::FTRL_ISA {

inline Fault play_normalized_softmax(const NormalizedConstants& own, const SlotRow& given,
                                     const Labels& labels, const Sinks& out) {
  const SlotRow row = given;
  const NormalizedConstants m = own;  // a copy that no store can alias
  const SlotWork work(row);
  if (!suffer(row, work, true, labels, out)) return Fault::kOverflow;
  const double weight = weight_of(labels);
  if (weight == 0) return Fault::kNone;

  const size_t entries = m.fit_intercept ? row.size + 1 : row.size;
  double mass = 0;
  for (size_t j = 0; j < entries; ++j) {
    mass = fma(work.features[j], work.features[j], mass);
    double& peak = row.blocks[j][row.outputs];
    const double size = j < row.size ? abs(row.values[j]) : 1;
    work.shrinks[j] = 1;  // k^2
    if (size <= peak) continue;
    work.shrinks[j] = (peak / size) * (peak / size);
    peak = size;
  }

  // The margins are no longer needed, and their array takes each class's q / alpha.
  double* const reaches = work.margins;
  for (size_t i = 0; i <= row.outputs; i += kLanes) store(reaches + i, Vec{});
  const RateChange change{mass, 0, 1};
  for (size_t j = 0; j < entries; ++j) {
    double* const squares = row.blocks[j] + row.width;
    double* const steps = work.steps + j * row.width;
    const double* const later = row.later[j];
    const double b = work.features[j];
    const double shrink = work.shrinks[j];
    const bool decays = m.squared_decay != 1 && b != 0;
    for (size_t i = 0; i <= row.outputs; i += kLanes) {
      prefetch(address_of(later + i));
      prefetch(address_of(later + row.width + i));
      const Vec slope = weight * load(work.slopes + i);
      Vec kept = load(squares + i);
      if (decays) [[unlikely]] {
        kept = change.decayed(kept, m.squared_decay);
      }
      kept = fma(splat(shrink), kept, splat(mass * (1 - shrink)));
      const Vec next = fma(mass * (slope * slope), splat(b * b), kept);
      const Vec step = over_root(splat(b), max(next, splat(1e-300)));
      store(squares + i, next);
      store(steps + i, step);
      store(reaches + i, fma(splat(b), step, load(reaches + i)));
    }
  }
  Vec most{};
  for (size_t i = 0; i < row.outputs; i += kLanes) {
    const Vec size = abs(load(work.slopes + i));
    most = max(most, size * (1 - size) * load(reaches + i));
  }

  const double pull = -m.alpha * weight / fma(m.alpha * weight, highest(most), 1.0);
  for (size_t j = 0; j < entries; ++j) {
    double* const weights = row.blocks[j];
    const double* const steps = work.steps + j * row.width;
    for (size_t i = 0; i < row.outputs; i += kLanes)
      store(weights + i, fma(pull * load(work.slopes + i), load(steps + i), load(weights + i)));
  }
  return Fault::kNone;
}

}  // namespace ftrl::detail::FTRL_ISA
