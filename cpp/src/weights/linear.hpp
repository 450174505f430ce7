// The weights of a Learner that has LearnerKernels::terms.
#pragma once

#include "engine/engine.hpp"
#include "weights/weights.hpp"

namespace ftrl::detail {

/// The caller holds off the engine's writers.
FrozenWeights freeze(const Engine& engine);

/// Such a learner inside a table model with one output.
class LinearLearner final : public TableLearner {
 public:
  explicit LinearLearner(const Settings& settings)
      : LinearLearner(std::make_shared<Engine>(settings)) {}
  explicit LinearLearner(std::shared_ptr<Engine> engine);

  Stop learn(const SparseBatch& rows, const Sinks& out) override {
    return engine_->play_sparse(rows, out);
  }
  void write(ByteWriter& out) const override { engine_->write_series(out); }
  void read(ByteReader& in) override { engine_->read_series(in); }
  void expect_entries(size_t count) override { engine_->layout.store.expect_entries(count); }

  void margins(const SparseBatch& rows, double* out) const override {
    engine_->kernels().predict_sparse(engine_->core, rows, out);
  }
  [[nodiscard]] Term term(std::int32_t slot, size_t output) const override;
  [[nodiscard]] double intercept(size_t /*output*/) const override {
    return engine_->core.totals.intercept;
  }
  [[nodiscard]] FrozenWeights frozen() const override;

 private:
  std::shared_ptr<Engine> engine_;
};

inline void require_no_tracking(bool track_regret) {
  require_combination(!track_regret, "track_regret", "a table model",
                      "the learner itself on the rows of Features.transform");
}

}  // namespace ftrl::detail
