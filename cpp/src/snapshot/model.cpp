// The class Snapshot.
#include "snapshot/model.hpp"

#include "engine/predictions.hpp"
#include "ftrl/snapshot.hpp"
#include "weights/frozen.hpp"
#include "weights/linear.hpp"

namespace ftrl {
namespace detail {

extern const ModelClass kSnapshot;

namespace {

struct SnapshotModel final : Model {
  SnapshotModel(std::uint64_t played, FrozenWeights frozen)
      : Model(kSnapshot), frozen_rounds(played), weights(std::move(frozen)) {}
  static std::shared_ptr<Model> of(const Engine& engine) {
    const AccessGuard::Reader pass(engine.guard);
    auto model = std::make_shared<SnapshotModel>(engine.rounds(), freeze(engine));
    model->column_names = engine.column_names;
    return model;
  }
  static std::shared_ptr<Model> read(const ModelClass& /*kind*/, ByteReader& in) {
    const auto played = in.get<std::uint64_t>();
    return std::make_shared<SnapshotModel>(played, FrozenWeights::read(in, 1));
  }
  void write(ByteWriter& out) const override {
    out.field(frozen_rounds);
    weights.write(out);
  }
  [[nodiscard]] size_t dim() const override { return weights.dim(); }
  [[nodiscard]] std::uint64_t rounds() const override { return frozen_rounds; }
  void reset() override {}
  [[nodiscard]] bool is_frozen() const override { return true; }

  const std::uint64_t frozen_rounds;
  const FrozenWeights weights;
};

/// A dense row takes O(dim) anyway, so the weights are laid out in full for the call.
void predict_frozen_dense(const FrozenWeights& frozen, const Input& input, std::span<double> out) {
  const size_t dim = frozen.dim();
  const Buffer weights(dim);
  const Buffer peaks(frozen.clips() ? dim : 0);
  for (const std::int32_t slot : frozen.slots()) {
    if (static_cast<size_t>(slot) == dim) break;
    const Term term = frozen.term(slot, 0);
    weights.data()[slot] = term.weight;
    if (frozen.clips()) peaks.data()[slot] = term.peak;
  }
  Core core{};
  core.region.dim = dim;
  core.uniform = true;
  core.totals.intercept = frozen.intercept(0);
  predict_dense_blocks(input, out, [&](const DenseBatch& batch, double* margins) {
    if (!frozen.clips()) return common_kernels().predict(core, weights.data(), batch, margins);
    serving_kernels().dense_margins(batch, dim, weights.data(), peaks.data(), frozen.intercept(0),
                                    margins);
  });
}

void predict_frozen(const FrozenWeights& frozen, Origin origin, const Rows& rows,
                    std::span<double> out) {
  Input input(frozen.dim(), origin, rows);
  require_size("out", out.size(), input.count());
  if (!input.sparse()) return predict_frozen_dense(frozen, input, out);
  input.check_sparse();
  for (size_t done = 0; done < out.size();) {
    const SparseBatch batch = input.sparse_batch(done, out.size() - done);
    frozen.margins(batch, out.data() + done);
    done += batch.count;
  }
}

double predict_frozen_row(const FrozenWeights& frozen, const Rows& row) {
  double prediction = 0;
  predict_frozen(frozen, {"values", false}, row, {&prediction, 1});
  return prediction;
}

}  // namespace

const ModelClass kSnapshot{Snapshot::kName, 132, SnapshotModel::read};

StartingWeights start_from(const std::shared_ptr<Model>& model) {
  StartingWeights start{StartingWeights::Form::kModel, model->dim(), {}, {}};
  if (const auto* snapshot = dynamic_cast<const SnapshotModel*>(model.get())) {
    const FrozenWeights& frozen = snapshot->weights;
    start.intercept = frozen.intercept(0);
    for (const std::int32_t slot : frozen.slots()) {
      if (static_cast<size_t>(slot) == frozen.dim()) break;
      const Term term = frozen.term(slot, 0);
      start.indices.push_back(slot);
      start.weights.push_back(term.peak > 0 ? term.weight / term.peak : term.weight);
    }
    return start;
  }
  if (dynamic_cast<const Engine*>(model.get()) == nullptr)
    throw WrongType(text("start must be weights, a learner or a learner's snapshot, but is a ",
                         model->kind.name));
  const Learner learner(ModelPointer{model});
  SparseWeights found = learner.nonzero();
  start.indices = std::move(found.indices);
  start.weights = std::move(found.weights);
  start.intercept = learner.intercept();
  return start;
}

std::shared_ptr<Model> snapshot_of(const StartingWeights& start) {
  std::vector<std::int32_t> slots(start.indices.begin(), start.indices.end());
  slots.push_back(static_cast<std::int32_t>(start.size));
  std::vector<double> weights = start.weights;
  weights.push_back(start.intercept);
  return std::make_shared<SnapshotModel>(
      0, FrozenWeights(start.size, 1, false, std::move(slots), weights));
}

}  // namespace detail

using detail::SnapshotModel;

Snapshot::Snapshot(const Learner& learner) : Handle({SnapshotModel::of(engine_of(learner))}) {}

std::size_t Snapshot::dim() const { return model().dim(); }

std::vector<double> Snapshot::predict(const Rows& rows) const {
  std::vector<double> out(detail::Input(dim(), {"X", true}, rows).count());
  predict(rows, out);
  return out;
}

void Snapshot::predict(const Rows& rows, std::span<double> out) const {
  detail::predict_frozen(model<SnapshotModel>().weights, {"X", true}, rows, out);
}

double Snapshot::predict_one(const Doubles& values) const {
  return detail::predict_frozen_row(model<SnapshotModel>().weights, values);
}

double Snapshot::predict_one(const Doubles& values, const Indices& indices) const {
  return detail::predict_frozen_row(model<SnapshotModel>().weights,
                                    detail::OneRow(values, indices).rows());
}

}  // namespace ftrl
