// The members of Learner that predict. They write to nothing that it owns.
#include "engine/predictions.hpp"

namespace ftrl {

using namespace detail;

namespace {

void predict_sparse(const Engine& engine, const Input& input, std::span<double> out) {
  Buffer scratch;
  const auto own_kernel = engine.kernels().predict_sparse;
  const double* action = own_kernel == nullptr ? engine.current_action(scratch) : nullptr;
  for (size_t done = 0; done < out.size();) {
    const SparseBatch batch = input.sparse_batch(done, out.size() - done);
    if (own_kernel != nullptr) own_kernel(engine.core, batch, out.data() + done);
    for (size_t r = 0; own_kernel == nullptr && r < batch.count; ++r) {
      const size_t first = batch.offsets[r];
      out[done + r] = sum_over(batch.offsets[r + 1] - first, false,
                               [&](size_t k) {
                                 return batch.values[first + k] * action[batch.indices[first + k]];
                               }) +
                      engine.core.totals.intercept;
    }
    done += batch.count;
  }
}

void predict_dense(const Engine& engine, const Input& input, std::span<double> out) {
  Buffer scratch;
  const auto own_kernel = engine.kernels().predict;
  const double* action = own_kernel == nullptr ? engine.current_action(scratch) : nullptr;
  predict_dense_blocks(input, out, [&](const DenseBatch& batch, double* predictions) {
    if (own_kernel != nullptr) return own_kernel(engine.core, batch, predictions);
    common_kernels().predict(engine.core, action, batch, predictions);
  });
}

void predict_rows(const Engine& engine, Origin origin, const Rows& rows, std::span<double> out) {
  const AccessGuard::Reader pass(engine.guard);
  engine.require_predictions();
  Input input(engine.dim(), origin, rows);
  require_size("out", out.size(), input.count());
  if (input.sparse()) input.check_sparse();
  (input.sparse() ? predict_sparse : predict_dense)(engine, input, out);
}

double predict_row(const Engine& engine, const Rows& row) {
  double prediction = 0;
  predict_rows(engine, {"values", false}, row, {&prediction, 1});
  return prediction;
}

}  // namespace

std::vector<double> Learner::predict(const Rows& rows) const {
  std::vector<double> out(Input(dim(), {"X", true}, rows).count());
  predict(rows, out);
  return out;
}

void Learner::predict(const Rows& rows, std::span<double> out) const {
  predict_rows(model<Engine>(), {"X", true}, rows, out);
}

double Learner::predict_one(const Doubles& values) const {
  return predict_row(model<Engine>(), values);
}

double Learner::predict_one(const Doubles& values, const Indices& indices) const {
  return predict_row(model<Engine>(), OneRow(values, indices).rows());
}

}  // namespace ftrl
