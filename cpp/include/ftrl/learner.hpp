#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ftrl/domains.hpp"
#include "ftrl/handle.hpp"
#include "ftrl/losses.hpp"
#include "ftrl/rows.hpp"
#include "ftrl/trace.hpp"

namespace ftrl {

struct SparseWeights {
  std::vector<std::int64_t> indices;  ///< ascending
  std::vector<double> weights;
};

/// Groups of members that not every learner has.
enum class Capability : std::uint8_t {
  kGradients,    ///< step, update and run
  kHints,        ///< their next_hint and next_hints
  kPredictions,  ///< learn and predict, and their forms for one row
  kRegret,       ///< regret, regret_bound and best_action
};

/// The protocol that every learner shares: play `action()`, see a gradient, move.
///
/// A member that a learner does not have throws std::invalid_argument, unless it says otherwise.
/// A copy into a plain Learner loses nothing. ftrl/handle.hpp has `rounds`, `reset` and `save`.
class Learner : public detail::LearnerHandle {
 public:
  static constexpr const char* kName = "Learner";
  using Handle::reset;
  using LearnerHandle::LearnerHandle;

  [[nodiscard]] bool supports(Capability capability) const;
  [[nodiscard]] std::size_t dim() const;
  [[nodiscard]] const Domain& domain() const;
  /// The action to play now.
  [[nodiscard]] std::vector<double> action() const;
  void action(std::span<double> out) const;
  /// The rate that produced `action()`; infinite while an adaptive rate has seen only zeros. It is
  /// always infinite for FTL and StronglyConvexFTL, which have no regulariser, and for
  /// FTRLProximal, whose rates are in its state. NormalizedFTRL, OnlineRidge and AdaGrad throw
  /// std::invalid_argument.
  [[nodiscard]] double eta() const;
  /// The same for each coordinate, and the only form that AdaGrad has.
  [[nodiscard]] std::vector<double> coordinate_eta() const;
  /// G, the sum of the gradients.
  [[nodiscard]] std::vector<double> gradient_sum() const;
  /// S, the sum of their squared norms.
  [[nodiscard]] double squared_gradient_sum() const;
  [[nodiscard]] double cumulative_loss() const;
  /// The mean of the actions played, for an FTRL constructed with `average`.
  [[nodiscard]] std::vector<double> average_action() const;

  /// One round. Returns the next action, valid until the learner next changes. Given doubles it
  /// allocates nothing, but above 2^18 columns the first dense round maps its scratch.
  std::span<const double> step(const Doubles& g);
  /// For FTRL: the next action is played optimistically, as if `next_hint` were the next gradient.
  std::span<const double> step(const Doubles& g, const Doubles& next_hint);
  /// One round, without the work of forming the next action.
  void update(const Doubles& values);
  void update(const Doubles& values, const Indices& indices);
  /// A round for each row, with the same bits as `step` row by row.
  Trace run(const Rows& gradients, const RunOptions& options = {});
  void run(const Rows& gradients, const TraceView& out, const RunOptions& options = {});

  /// For each row: predicts p = <action, row>, suffers weight * loss(p, y), and plays a round with
  /// its gradient. `y` is empty for losses::LogWealth.
  Trace learn(const Rows& rows, const Doubles& y, const Loss& loss, const RunOptions& options = {});
  void learn(const Rows& rows, const Doubles& y, const Loss& loss, const TraceView& out,
             const RunOptions& options = {});
  /// One such round, with the same bits. Returns p.
  double learn_one(const Doubles& values, std::optional<double> y, const Loss& loss,
                   double sample_weight = 1.0);
  double learn_one(const Doubles& values, const Indices& indices, std::optional<double> y,
                   const Loss& loss, double sample_weight = 1.0);
  /// p, the raw margin, for each row.
  [[nodiscard]] std::vector<double> predict(const Rows& rows) const;
  void predict(const Rows& rows, std::span<double> out) const;
  [[nodiscard]] double predict_one(const Doubles& values) const;
  [[nodiscard]] double predict_one(const Doubles& values, const Indices& indices) const;

  /// 0, except for a learner that fits one.
  [[nodiscard]] double intercept() const;
  /// The non-zero entries of `action()`.
  [[nodiscard]] SparseWeights nonzero() const;

  /// Exact regret; infinite if there is no comparator and no best fixed action.
  [[nodiscard]] double regret(const Comparator& comparator = std::nullopt) const;
  /// A proven upper bound on `regret(comparator)`, up to rounding.
  [[nodiscard]] double regret_bound(const Comparator& comparator = std::nullopt) const;
  /// The best fixed action in hindsight. Throws std::invalid_argument where there is none; and
  /// after `learn`, which keeps only the losses' tangents, except for OnlineRidge.
  [[nodiscard]] std::vector<double> best_action() const;
};

}  // namespace ftrl
