// The round under softmax. A block holds the weights, then z, then sqrt(n).
#pragma once

#include "kernels/softmax.hpp"
#include "learners/proximal/cell.hpp"

namespace ftrl::detail::FTRL_ISA {

inline Fault play_proximal_classes(Core& core, const ClassRow& given, size_t label, double weight,
                                   const Sinks& out) {
  const ClassRow row = given;
  const auto m = static_cast<const ProximalState&>(core);  // a copy that no store can alias
  const ClassWork work(row);
  read_features(row, false, work.features);
  const double loss = weight * suffer_softmax(row, work, label);
  double squares = 0;
  for (size_t j = 0; j < row.size; ++j) squares += row.values[j] * row.values[j];
  if (!(weight * squares * weight <= kMaxSquares) ||
      !count_class_round(core.totals, row, work, loss, out))
    return Fault::kOverflow;

  const size_t entries = m.fit_intercept ? row.size + 1 : row.size;
  for (size_t j = 0; j < entries; ++j) {
    for (size_t i = 0; i < row.classes; i += kLanes) {
      double* const weights = row.blocks[j] + i;
      ProximalCell<Vec> cell{load(weights + row.width), load(weights + 2 * row.width)};
      cell.learn(m, (weight * work.features[j]) * load(work.slopes + i), load(weights));
      store(weights, j < row.size ? cell.weight(m) : cell.unpenalised_weight(m));
      store(weights + row.width, cell.z);
      store(weights + 2 * row.width, cell.root);
    }
  }
  return Fault::kNone;
}

}  // namespace ftrl::detail::FTRL_ISA
