// The weights behind a table model or a snapshot: a learner's own, a softmax's, or a frozen copy.
#pragma once

#include <memory>

#include "saving/bytes.hpp"
#include "simd/dispatch.hpp"
#include "weights/kernels.hpp"

namespace ftrl::detail {

class FrozenWeights;

inline const ServingKernels& serving_kernels() { return FTRL_KERNELS(kServingKernels); }

/// Const members may run in several threads at once.
class Weights {
 public:
  virtual ~Weights() = default;

  /// Writes `outputs()` margins for each row.
  virtual void margins(const SparseBatch& rows, double* out) const = 0;
  [[nodiscard]] virtual Term term(std::int32_t slot, size_t output) const = 0;
  [[nodiscard]] virtual double intercept(size_t output) const = 0;
  [[nodiscard]] virtual FrozenWeights frozen() const = 0;

  [[nodiscard]] size_t dim() const { return dim_; }
  /// 1, or under softmax the number of classes.
  [[nodiscard]] size_t outputs() const { return outputs_; }
  [[nodiscard]] bool clips() const { return clips_; }

 protected:
  Weights(size_t dim, size_t outputs, bool clips) : dim_(dim), outputs_(outputs), clips_(clips) {}
  Weights(const Weights&) = default;

  size_t dim_, outputs_;
  bool clips_;
};

/// The softmax margins of rows, where block_of(slot) gives the weights and the peak of a slot.
template <class BlockOf>
void margins_of_classes(const Weights& weights, const SparseBatch& rows, double* out,
                        BlockOf&& block_of) {
  thread_local std::vector<double*> blocks;
  thread_local std::vector<double> work;
  for (size_t r = 0; r < rows.count; ++r) {
    const size_t first = rows.offsets[r];
    const size_t size = rows.offsets[r + 1] - first;
    blocks.resize(size + 1);
    work.resize(size + 1);
    for (size_t j = 0; j <= size; ++j) {
      // The intercept is the slot after the last. The kernel only reads.
      blocks[j] = const_cast<double*>(
          block_of(j < size ? rows.indices[first + j] : static_cast<std::int32_t>(weights.dim())));
    }
    serving_kernels().class_margins(
        {blocks.data(), rows.values + first, size, weights.outputs(), 0, work.data()},
        weights.clips(), out + r * weights.outputs());
  }
}

}  // namespace ftrl::detail
