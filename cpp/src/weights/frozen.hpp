#pragma once

#include <span>
#include <vector>

#include "weights/slot_ranks.hpp"
#include "weights/weights.hpp"

namespace ftrl::detail {

/// A copy that holds only the slots with a weight other than zero.
class FrozenWeights final : public Weights {
 public:
  /// `slots` ascend, and slot `dim` is the intercept. Each has a block: its weights, then its peak
  /// if it clips.
  FrozenWeights(size_t dim, size_t outputs, bool clips, std::vector<std::int32_t> slots,
                std::span<const double> blocks);
  static FrozenWeights read(ByteReader& in, size_t outputs);
  void write(ByteWriter& out) const;

  void margins(const SparseBatch& rows, double* out) const override;
  void margins_apart(const SparseBatch& rows, double* out) const override;
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const override;
  [[nodiscard]] double intercept(size_t output) const override { return intercept_[output]; }
  [[nodiscard]] FrozenWeights frozen() const override { return *this; }

  [[nodiscard]] std::span<const std::int32_t> slots() const { return slots_; }

 private:
  [[nodiscard]] size_t stride() const { return outputs_ + (clips_ ? 1 : 0); }
  [[nodiscard]] const double* block(std::int32_t slot) const {
    return blocks_.data() + stride() * numbers_.find(slot);
  }

  std::vector<std::int32_t> slots_;
  std::vector<double> blocks_;  // the first is all zeros, for the slots that are absent
  std::vector<double> intercept_;
  SlotRanks numbers_;
};

/// Reads a count and that many ascending slots up to `dim`, each of which `doubles` will follow.
std::vector<std::int32_t> read_slots(ByteReader& in, size_t dim, size_t doubles);
void write_slots(ByteWriter& out, std::span<const std::int32_t> slots);

}  // namespace ftrl::detail
