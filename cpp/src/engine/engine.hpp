#pragma once

#include <atomic>
#include <memory>

#include "engine/algorithm.hpp"
#include "ftrl/learner.hpp"

namespace ftrl::detail {

/// Scratch for rows holds one row, or this many entries if that is more.
constexpr size_t kBlockEntries = 2048;

/// What is behind every Learner: its settings, its memory and its algorithm.
class Engine final : public SeriesModel {
 public:
  explicit Engine(const Settings& chosen);
  Engine(const Engine& other);
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] size_t dim() const override { return layout.dim; }
  [[nodiscard]] std::uint64_t rounds() const override { return core.totals.rounds; }
  void reset() override;
  [[nodiscard]] std::shared_ptr<Model> copy() const override;
  [[nodiscard]] bool holds_function() const override { return has_callbacks; }
  [[nodiscard]] size_t packed_size() const override;
  void pack(double* packed) const override;
  void unpack(const double* packed) override;
  void write_settings(ByteWriter& out) const override;
  void write_series(ByteWriter& out) const override;
  void read_series(ByteReader& in) override;

  [[nodiscard]] const char* name() const { return kind.name; }
  /// The kernels for the next round, given whether that round has a hint.
  [[nodiscard]] const LearnerKernels& kernels(bool hinted = false) const {
    return hinted || core.totals.optimistic ? *binding.hinted_kernels : binding.kernels;
  }

  // Each refuses a learner that lacks the capability.
  void require_gradients() const;
  void require_hints() const;
  void require_predictions() const;
  void require_loss(const Loss& loss) const;
  [[nodiscard]] const Certifier& certifier() const;

  /// Comes before any round that is not one of `play_sparse`. What only those need waits till then.
  void prepare_dense_rounds() {
    if (!prepared_) [[unlikely]]
      prepare();
  }
  /// Rounds in O(non-zeros), for a learner whose kernels have them.
  Stop play_sparse(const SparseBatch& rows, const Sinks& out);

  /// The action to play now, which may be made in `scratch`. Safe beside other readers.
  const double* current_action(Buffer& scratch) const;
  /// Makes core.action current.
  void refresh_action();

  /// Brings all that is derived into line, after the state was overwritten.
  void resume();
  /// Sets the state aside in O(dim), for `roll_back`.
  void back_up();
  void roll_back();

  const std::unique_ptr<Settings> settings;
  const Domain& domain;
  Layout layout;
  const std::unique_ptr<Algorithm> algorithm;
  const Binding binding;
  Core& core;
  /// Whether the settings hold a function of the user's.
  const bool has_callbacks;
  /// Whether `step` may go straight to its kernel.
  const bool steps_directly;
  /// Scratch for a block of rows, and of hints, as dense doubles.
  Buffer widened, widened_hints;

 private:
  void prepare();
  /// Has one reader write core.action for all, and says whether that is done.
  [[nodiscard]] bool share_action() const;

  bool prepared_ = false;
  /// One more than the round whose action a reader has written, or 0.
  mutable std::atomic<std::uint64_t> shared_round_{0};
  const Totals first_totals_;
  Totals backup_totals_{};
};

inline Engine& engine_of(const Learner& learner) { return Access::model<Engine>(learner); }

}  // namespace ftrl::detail
