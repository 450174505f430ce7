// What a learner's folder gives the engine. docs/extending.md has the recipe.
#pragma once

#include <vector>

#include "engine/batch.hpp"
#include "engine/certificate.hpp"
#include "engine/layout.hpp"
#include "engine/settings.hpp"
#include "kernels/host.hpp"
#include "parts/losses.hpp"
#include "support/checks.hpp"

namespace ftrl::detail {

/// A learner has only what it claims here. The engine refuses the rest.
struct Capabilities {
  bool gradients = false;     // step, update and run
  LossSet losses = 0;         // those that `learn` takes; with any, `predict` too
  bool eta = false;           // totals.eta is the rate that produced the action
  bool squared_sum = false;   // totals.squares is S
  bool direct_steps = false;  // one round may skip Algorithm::play_chunk, to save time
};

struct Binding {
  const LearnerKernels& kernels;
  Capabilities can;
  /// Takes the place of `kernels` from the first optimistic hint on. Null refuses hints.
  const LearnerKernels* hinted_kernels = nullptr;
};

/// The host's half of a learner. It is called once for a chunk of rows or a query, and never once
/// for a coordinate. Const members may run in several threads at once.
class Algorithm {
 public:
  Algorithm() = default;
  Algorithm(const Algorithm&) = delete;
  Algorithm& operator=(const Algorithm&) = delete;
  virtual ~Algorithm() = default;

  [[nodiscard]] virtual Binding binding() const = 0;
  /// Null if it has no proven bound.
  [[nodiscard]] virtual const Certifier* certifier() const = 0;

  /// Plays at least the first row of the chunk, unless that has a fault. Override it for work
  /// between rounds, or for a faster path.
  virtual Stop play_chunk(Batch& batch, const Chunk& chunk) { return batch.play(chunk); }
  /// The fewest rows that a chunk should have, however wide they are.
  [[nodiscard]] virtual size_t least_chunk_rows(const Batch& /*batch*/) const { return 1; }
  /// Called when the state was overwritten, to bring what is derived from it into line.
  virtual void resume() {}
  /// The totals as users see them, for an algorithm that keeps them in other units.
  [[nodiscard]] virtual Totals shown_totals(Totals totals) const { return totals; }
  /// About how many entries a dense round works through, for the size of a chunk.
  [[nodiscard]] virtual size_t round_cost(size_t dim) const { return dim; }
  /// The longest gradient that it takes, where its kernels have a limit of their own.
  [[nodiscard]] virtual double gradient_bound() const { return kInfinity; }
  /// Its square, and what rows that were scaled to it in float32 may have beyond that.
  [[nodiscard]] double most_squares() const { return std::pow(gradient_bound(), 2) * (1 + 1e-6); }
  /// May throw a more exact reason than the engine's for refusing a hint.
  virtual void explain_refused_hint() const {}

  // Each of these refuses, or is null, unless it is overridden.
  [[nodiscard]] virtual std::vector<double> gradient_sum() const;
  [[nodiscard]] virtual std::vector<double> average_action() const;
  /// A rate for each coordinate, where 0 stands for an infinite one.
  [[nodiscard]] virtual const double* coordinate_rates() const { return nullptr; }
};

/// G as the core holds it, for `gradient_sum`.
inline std::vector<double> sum_in(const Core& core) {
  return {core.sum, core.sum + core.region.dim};
}

}  // namespace ftrl::detail
