// The round under softmax. A block holds w and then r^2. The classes share m, b and N, and the
// damping is that of the class that needs the most.
#pragma once

#include "kernels/softmax.hpp"
#include "learners/normalized/round.hpp"

namespace ftrl::detail::FTRL_ISA {

inline Fault play_normalized_classes(Core& core, const ClassRow& given, size_t label, double weight,
                                     const Sinks& out) {
  const ClassRow row = given;
  const auto& m = static_cast<const NormalizedState&>(core);
  const double squared_decay = m.squared_decay;
  const ClassWork work(row);
  read_features(row, true, work.features);
  const double loss = weight * suffer_softmax(row, work, label);
  if (!count_class_round(core.totals, row, work, loss, out)) return Fault::kOverflow;
  if (weight == 0) return Fault::kNone;

  const size_t entries = m.fit_intercept ? row.size + 1 : row.size;
  double mass = 0;
  for (size_t j = 0; j < entries; ++j) {
    mass = fma(work.features[j], work.features[j], mass);
    double& peak = row.blocks[j][row.classes];
    const double size = j < row.size ? abs(row.values[j]) : 1;
    work.shrinks[j] = 1;  // k^2
    if (size <= peak) continue;
    work.shrinks[j] = (peak / size) * (peak / size);
    peak = size;
  }

  const RateChange change{mass, 0, 1};
  Vec most{};
  for (size_t i = 0; i <= row.classes; i += kLanes) {
    const Vec slope = load(work.slopes + i);
    const Vec growth = mass * ((weight * slope) * (weight * slope));
    Vec reach{};
    for (size_t j = 0; j < entries; ++j) {
      double* const squares = row.blocks[j] + row.width + i;
      const double b = work.features[j];
      Vec kept = load(squares);
      if (squared_decay != 1 && b != 0) [[unlikely]] {
        kept = change.decayed(kept, squared_decay);
      }
      kept = fma(splat(work.shrinks[j]), kept, splat(mass * (1 - work.shrinks[j])));
      const Vec next = fma(growth, splat(b * b), kept);
      const Vec step = over_root(splat(b), max(next, splat(1e-300)));
      store(squares, next);
      store(work.steps + i * entries + j * kLanes, step);
      reach = fma(splat(b), step, reach);
    }
    most = max(most, abs(slope) * (1 - abs(slope)) * reach);
  }

  const double pull = -m.alpha * weight / fma(m.alpha * weight, highest(most), 1.0);
  for (size_t i = 0; i < row.classes; i += kLanes) {
    const Vec pulls = pull * load(work.slopes + i);
    for (size_t j = 0; j < entries; ++j) {
      double* const weights = row.blocks[j] + i;
      store(weights, fma(pulls, load(work.steps + i * entries + j * kLanes), load(weights)));
    }
  }
  return Fault::kNone;
}

}  // namespace ftrl::detail::FTRL_ISA
