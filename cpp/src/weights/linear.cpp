#include "weights/linear.hpp"

#include "engine/terms.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {

const TableKernels& table_kernels(const Engine& engine, std::string_view purpose) {
  const TableKernels* kernels = engine.kernels().for_tables;
  require_combination(kernels != nullptr, purpose, engine.name(), "NormalizedFTRL or FTRLProximal");
  return *kernels;
}

LinearWeights::LinearWeights(const Engine& engine)
    : Weights(engine.dim(), 1, table_kernels(engine, "a snapshot").clips), engine_(engine) {}

void LinearWeights::margins(const SparseBatch& rows, double* out) const {
  engine_.kernels().predict_sparse(engine_.core, rows, out);
}

Term LinearWeights::term(std::int32_t slot, size_t /*output*/) const {
  Term found{};
  engine_.kernels().for_tables->terms(engine_.core, &slot, 1, &found);
  return found;
}

FrozenWeights LinearWeights::frozen() const {
  std::vector<std::int32_t> slots;
  std::vector<double> blocks;
  const auto keep = [&](std::int32_t slot, Term term) {
    if (term.weight == 0) return;
    slots.push_back(slot);
    blocks.push_back(term.weight);
    if (clips_) blocks.push_back(term.peak);
  };
  each_term(engine_, keep);
  keep(static_cast<std::int32_t>(dim_), {intercept(0), 1});
  return {dim_, 1, clips_, std::move(slots), blocks};
}

}  // namespace ftrl::detail
