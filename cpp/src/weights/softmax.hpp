#pragma once

#include <vector>

#include "engine/engine.hpp"
#include "weights/slot_map.hpp"
#include "weights/weights.hpp"

namespace ftrl::detail {

/// A weight for each class in each slot that has been seen, in the blocks that ClassRow describes.
/// The learner gives the settings and the round, and keeps the totals; its own arrays stay unused.
class SoftmaxWeights final : public Weights {
 public:
  SoftmaxWeights(Engine& engine, size_t classes);
  /// A copy for `engine`, in which any further classes are as if they had never had a gradient.
  SoftmaxWeights(Engine& engine, size_t classes, const SoftmaxWeights& other);
  void read(ByteReader& in);
  void write(ByteWriter& out) const;

  /// Each label is the number of a class. The predictions are margins.
  Stop learn(const SparseBatch& rows, const Sinks& out);

  void margins(const SparseBatch& rows, double* out) const override;
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const override {
    return {block(slot)[output], block(slot)[outputs_]};
  }
  [[nodiscard]] double intercept(size_t output) const override {
    return block(static_cast<std::int32_t>(dim_))[output];
  }
  [[nodiscard]] FrozenWeights frozen() const override;

 private:
  [[nodiscard]] const double* block(std::int32_t slot) const {
    return blocks_[numbers_.find(slot)];
  }
  double* block_to_change(std::int32_t slot);
  double* new_block();
  /// In ascending order, the slots with a number other than zero among the first `count` of a
  /// block.
  [[nodiscard]] std::vector<std::int32_t> slots_in_use(size_t count) const;

  Engine& engine_;
  const TableKernels& kernels_;
  size_t width_;
  SlotMap numbers_;
  std::vector<std::int32_t> slots_;
  std::vector<double*> blocks_;  // the first is all zeros, for the slots that are absent
  std::vector<Buffer> pages_;    // which never move, so growing copies nothing
  size_t used_ = 0;              // of the last page
  std::vector<double*> row_blocks_;
  Buffer work_;
};

}  // namespace ftrl::detail
