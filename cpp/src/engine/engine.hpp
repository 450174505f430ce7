#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "engine/algorithm.hpp"
#include "support/access.hpp"
#include "support/access_guard.hpp"

namespace ftrl::detail {

/// Scratch for rows holds one row, or this many entries if that is more.
constexpr size_t kBlockEntries = 2048;

/// What is behind every Learner: its settings, its memory and its algorithm.
class Engine {
 public:
  explicit Engine(const Settings& chosen);
  Engine(const Engine& other);
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] size_t dim() const { return layout.dim; }
  [[nodiscard]] const char* name() const { return settings->family.name; }
  /// The kernels for the next round, given whether that round has a hint.
  [[nodiscard]] const RuleKernels& kernels(bool hinted = false) const {
    return hinted || core.totals.optimistic ? *binding.hinted_kernels : binding.kernels;
  }

  // Each refuses a learner that lacks the capability.
  void require_gradients() const;
  void require_hints() const;
  void require_predictions() const;
  /// Its message suggests only losses that are `advised`.
  void require_loss(const Loss& loss, LossSet advised = kEveryLoss) const;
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

  void reset();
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
  /// The names of the first frame's columns, with a NUL between each two; or empty.
  std::string column_names;
  /// Whether it has played a round of `learn` since round 0. A checkpoint does not say.
  std::optional<bool> has_learned = false;
  mutable AccessGuard guard;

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

}  // namespace ftrl::detail
