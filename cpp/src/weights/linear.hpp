#pragma once

#include "engine/engine.hpp"
#include "weights/weights.hpp"

namespace ftrl::detail {

/// Refuses a learner that has no such kernels. `purpose` words that.
const TableKernels& table_kernels(const Engine& engine, std::string_view purpose);

/// A view of a learner's own weights. The caller holds off its writers.
class LinearWeights final : public Weights {
 public:
  explicit LinearWeights(const Engine& engine);

  void margins(const SparseBatch& rows, double* out) const override;
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const override;
  [[nodiscard]] double intercept(size_t /*output*/) const override {
    return engine_.core.totals.intercept;
  }
  [[nodiscard]] FrozenWeights frozen() const override;

 private:
  const Engine& engine_;
};

}  // namespace ftrl::detail
