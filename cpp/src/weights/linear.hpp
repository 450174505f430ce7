// The weights of a Learner that has LearnerKernels::terms.
#pragma once

#include <array>

#include "engine/engine.hpp"
#include "weights/slot_learner.hpp"

namespace ftrl::detail {

/// The caller holds off the engine's writers.
FrozenWeights freeze(const Engine& engine);

/// Such a learner inside a table model with one output.
class LinearLearner final : public TableLearner {
 public:
  /// How it goes on as softmax.
  struct Softmax {
    /// The same learner by slots, with one output.
    std::shared_ptr<SlotLearner> (*make)(const Settings&, size_t outputs);
    /// For `SlotLearner::put`, without the weight. Column `dim` is the intercept.
    std::array<double, 2> (*state_of)(const Core&, size_t column);
  };

  LinearLearner(const Settings& settings, Softmax softmax);
  /// For an old file, which has the learner's state before the model's settings.
  void take_engine(std::shared_ptr<Engine> engine) { engine_ = std::move(engine); }

  Stop learn(const TableRows& rows, const Sinks& out) override {
    return engine_->play_sparse(rows, out);
  }
  std::shared_ptr<TableLearner> add_outputs(size_t outputs) override;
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
  Softmax softmax_;
};

inline void require_no_tracking(bool track_regret) {
  require_combination(!track_regret, "track_regret", "a table model",
                      "the learner itself on the rows of Features.transform");
}

}  // namespace ftrl::detail
