// Three copies of NormalizedFTRL's damped step, at three rates, mixed online by ML-Poly. No regret
// bound is claimed for it; docs/algorithms.md has the method.
#pragma once

#include <array>

#include "learners/self_tuning/parcel.hpp"
#include "weights/weights.hpp"

namespace ftrl::detail {

class SelfTuningLearner final : public TableLearner {
 public:
  SelfTuningLearner(size_t slots, size_t outputs, std::uint64_t horizon);
  /// With the state of `other`, but the records of the parcel.
  SelfTuningLearner(const SelfTuningLearner& other, const Parcel& parcel);

  void locate(std::span<std::int32_t> slots) override { records_.locate(slots); }
  Stop learn(const TableRows& rows, const Sinks& out) override;
  std::shared_ptr<TableLearner> add_outputs(size_t outputs) override;

  void margins(const SparseBatch& rows, double* out) const override;
  void margins_apart(const SparseBatch& rows, double* out) const override;
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const override;
  [[nodiscard]] double intercept(size_t output) const override {
    return of_outputs_[output].correction;
  }
  [[nodiscard]] FrozenWeights frozen() const override;

  void write(ByteWriter& out) const override;
  void read(ByteReader& in) override;

  [[nodiscard]] const SlotRecords& records() const { return records_; }

  // These are in merging.cpp.

  /// Whether it could have come from `start` by learning.
  [[nodiscard]] bool follows(const SelfTuningLearner& start) const;
  struct Shard {
    const SelfTuningLearner* learner;
    Parcel records;  // those that have changed, at least
  };
  /// Takes in what the shards have learned since they were copies of it. `shifts` go to the
  /// intercepts, and make up for the change of the constants.
  void merge(std::vector<Shard> shards, std::span<const double> shifts, LossKind loss);

 private:
  /// A function from a record to the weight that predicts, with the bits of the kernel's.
  [[nodiscard]] auto server() const {
    return [unit = state_.unit,
            mix = std::array{static_cast<float>(state_.mix[0]), static_cast<float>(state_.mix[1]),
                             static_cast<float>(state_.mix[2])}](const SlotRecord& record) {
      const float* const w = record.weights;
      return unit * (mix[0] * w[0] + mix[1] * w[1] + mix[2] * w[2]);
    };
  }
  /// Writes a slot's weight for each output, and returns their end.
  double* serve(std::int32_t slot, double* out) const;
  void change_unit(double unit);
  void merge_states(std::span<const Shard> shards);

  SlotRecords records_;
  TuningState state_;
  std::vector<OutputState> of_outputs_;
  double horizon_;
  Buffer work_;
};

}  // namespace ftrl::detail
