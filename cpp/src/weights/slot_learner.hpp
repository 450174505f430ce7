#pragma once

#include <vector>

#include "support/buffer.hpp"
#include "weights/slot_map.hpp"
#include "weights/weights.hpp"

namespace ftrl::detail {

/// A block of numbers for each slot that has been seen, all zeros at first.
class SlotBlocks {
 public:
  /// It has room for at least that many outputs.
  SlotBlocks(size_t arrays, size_t outputs);

  [[nodiscard]] const double* operator[](std::int32_t slot) const {
    return blocks_[numbers_.find(slot)];
  }
  double* to_change(std::int32_t slot);
  void prefetch(std::int32_t slot) const { numbers_.prefetch(slot); }
  /// In ascending order, the slots with a number other than zero among the first `count` of a
  /// block.
  [[nodiscard]] std::vector<std::int32_t> in_use(size_t count) const;
  [[nodiscard]] std::span<double* const> all() const { return std::span(blocks_).subspan(1); }
  [[nodiscard]] size_t arrays() const { return arrays_; }
  [[nodiscard]] size_t width() const { return width_; }

 private:
  double* new_block();

  size_t arrays_, width_;
  SlotMap numbers_;
  std::vector<std::int32_t> slots_;
  std::vector<double*> blocks_;  // the first is all zeros, for the slots that are absent
  std::vector<Buffer> pages_;    // which never move, so growing copies nothing
  size_t used_ = 0;              // of the last page
};

/// A table learner for any number of outputs, whose whole state is in the blocks that SlotRow
/// describes. It does all but the round.
class SlotLearner : public TableLearner {
 public:
  Stop learn(const TableRows& rows, const Sinks& out) final;
  void write(ByteWriter& out) const final;
  void read(ByteReader& in) final;
  std::shared_ptr<TableLearner> add_outputs(size_t outputs) final;
  /// Gives a new learner a slot's state for one output: a number for each array, and then the peak.
  void put(std::int32_t slot, std::span<const double> state);

  void margins(const SparseBatch& rows, double* out) const final;
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const final {
    return {blocks_[slot][output], blocks_[slot][outputs_]};
  }
  [[nodiscard]] double intercept(size_t output) const final {
    return blocks_[static_cast<std::int32_t>(dim_)][output];
  }
  [[nodiscard]] FrozenWeights frozen() const final;

 protected:
  SlotLearner(size_t dim, size_t outputs, size_t arrays, bool clips)
      : TableLearner(dim, outputs, clips), blocks_(arrays, outputs) {}
  virtual Fault play(const SlotRow& row, const Labels& labels, const Sinks& out) = 0;

 private:
  SlotBlocks blocks_;
  std::vector<double*> row_blocks_;
  Buffer work_;
};

template <class Own>
std::shared_ptr<SlotLearner> slot_learner(const SlotKernels<Own>& kernels, const Own& constants,
                                          size_t dim, size_t outputs) {
  struct WithRound final : SlotLearner {
    WithRound(const SlotKernels<Own>& its, const Own& given, size_t slots, size_t lanes)
        : SlotLearner(slots, lanes, its.arrays, its.clips), round(its.play), own(given) {}
    Fault play(const SlotRow& row, const Labels& labels, const Sinks& out) override {
      return round(own, row, labels, out);
    }
    decltype(SlotKernels<Own>::play) round;
    Own own;
  };
  return std::make_shared<WithRound>(kernels, constants, dim, outputs);
}

}  // namespace ftrl::detail
