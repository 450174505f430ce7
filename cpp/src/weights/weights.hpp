// What a table model or a snapshot predicts with, and what a table model learns with.
#pragma once

#include <memory>

#include "kernels/host.hpp"
#include "saving/bytes.hpp"
#include "weights/kernels.hpp"

namespace ftrl::detail {

class FrozenWeights;

inline const ServingKernels& serving_kernels() { return FTRL_KERNELS(kServingKernels); }

/// Const members may run in several threads at once.
class Weights {
 public:
  virtual ~Weights() = default;

  /// Writes `outputs()` margins for each row.
  virtual void margins(const SparseBatch& rows, double* out) const = 0;
  /// The same where each output is a model of its own, and so is summed as a lone output is.
  virtual void margins_apart(const SparseBatch& rows, double* out) const { margins(rows, out); }
  [[nodiscard]] virtual Term term(std::int32_t slot, size_t output) const = 0;
  [[nodiscard]] virtual double intercept(size_t output) const = 0;
  [[nodiscard]] virtual FrozenWeights frozen() const = 0;

  [[nodiscard]] size_t dim() const { return dim_; }
  /// 1, or under softmax the number of classes.
  [[nodiscard]] size_t outputs() const { return outputs_; }
  [[nodiscard]] bool clips() const { return clips_; }

 protected:
  Weights(size_t dim, size_t outputs, bool clips) : dim_(dim), outputs_(outputs), clips_(clips) {}
  Weights(const Weights&) = default;

  size_t dim_, outputs_;
  bool clips_;
};

/// All that a table model knows of its learner. The model counts the rounds and adds up the losses.
class TableLearner : public Weights {
 public:
  /// May put its own indices in place of the slots of rows that it will learn. It is called in the
  /// order of the rows, perhaps while another thread is in `learn` with earlier ones.
  virtual void locate(std::span<std::int32_t> /*slots*/) {}
  /// A round for each row, unless it stops at a fault. A label is a number, or the place of a
  /// class. It writes the margins as predictions, and the losses of classes.
  virtual Stop learn(const TableRows& rows, const Sinks& out) = 0;
  /// Its state. The settings and the number of outputs are saved by the model.
  virtual void write(ByteWriter& out) const = 0;
  /// It has learned nothing yet.
  virtual void read(ByteReader& in) = 0;
  /// One output becomes the second, beside a first with weights of 0. The new ones are as if they
  /// had never had a gradient. Returns the learner that takes its place, or null.
  virtual std::shared_ptr<TableLearner> add_outputs(size_t outputs) = 0;
  /// Before a batch of about that many entries.
  virtual void expect_entries(size_t /*count*/) {}

 protected:
  using Weights::Weights;
};

/// Weights::margins_apart, from the weights of the batch's entries, output after output.
void sum_apart(const Weights& of, const SparseBatch& rows, const double* weights,
               const double* peaks, double* out);

/// The margins of rows, where block_of(slot) gives the weights and the peak of a slot.
template <class BlockOf>
void margins_by_slot(const Weights& weights, const SparseBatch& rows, double* out,
                     BlockOf&& block_of) {
  thread_local std::vector<double*> blocks;
  thread_local std::vector<double> work;
  for (size_t r = 0; r < rows.count; ++r) {
    const size_t first = rows.offsets[r];
    const size_t size = rows.offsets[r + 1] - first;
    blocks.resize(size + 1);
    work.resize(3 * size + 1);
    for (size_t j = 0; j <= size; ++j) {
      // The intercept is the slot after the last. The kernel only reads.
      blocks[j] = const_cast<double*>(
          block_of(j < size ? rows.indices[first + j] : static_cast<std::int32_t>(weights.dim())));
    }
    serving_kernels().slot_margins(
        {blocks.data(), rows.values + first, size, weights.outputs(), 0, work.data()},
        weights.clips(), out + r * weights.outputs());
  }
}

}  // namespace ftrl::detail
