// The round under softmax. A block holds the weights, then z, then sqrt(n).
#pragma once

#include "learners/proximal/record.hpp"
#include "weights/slot_round.hpp"

namespace ftrl::detail::FTRL_ISA {

inline Fault play_proximal_softmax(const ProximalConstants& own, const SlotRow& given,
                                   const Labels& labels, const Sinks& out) {
  const SlotRow row = given;
  const ProximalConstants m = own;  // a copy that no store can alias
  const SlotWork work(row);
  const double weight = weight_of(labels);
  double squares = 0;
  for (size_t j = 0; j < row.size; ++j) squares += row.values[j] * row.values[j];
  if (!(weight * squares * weight <= kMaxSquares) || !suffer(row, work, false, labels, out))
    return Fault::kOverflow;

  const size_t entries = m.fit_intercept ? row.size + 1 : row.size;
  for (size_t j = 0; j < entries; ++j) {
    for (size_t i = 0; i < row.outputs; i += kLanes) {
      double* const weights = row.blocks[j] + i;
      ProximalRecord<Vec> record{load(weights + row.width), load(weights + 2 * row.width)};
      record.learn(m, (weight * work.features[j]) * load(work.slopes + i), load(weights));
      store(weights, j < row.size ? record.weight(m) : record.unpenalised_weight(m));
      store(weights + row.width, record.z);
      store(weights + 2 * row.width, record.root);
    }
  }
  return Fault::kNone;
}

}  // namespace ftrl::detail::FTRL_ISA
