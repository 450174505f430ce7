#include "weights/linear.hpp"

#include <array>
#include <numeric>

#include "weights/frozen.hpp"

namespace ftrl {
namespace detail {
namespace {

bool clips_features(const Engine& engine) {
  const TermKernels* kernels = engine.kernels().terms;
  require_combination(kernels != nullptr, "a snapshot", engine.name(),
                      "NormalizedFTRL or FTRLProximal");
  return kernels->clips;
}

/// Calls visit(column, term) on the weights that are not zero, in order, and builds no action. The
/// learner's kernels must have `terms`.
template <class Visit>
void each_term(const Engine& engine, Visit&& visit) {
  std::array<std::int32_t, 1024> columns{};
  std::array<Term, columns.size()> terms{};
  engine.layout.store.touched().each_run([&](size_t first, size_t end) {
    for (; first < end; first += columns.size()) {
      const size_t count = std::min(columns.size(), end - first);
      std::iota(columns.data(), columns.data() + count, static_cast<std::int32_t>(first));
      engine.kernels().terms->read(engine.core, columns.data(), count, terms.data());
      for (size_t k = 0; k < count; ++k) {
        if (terms[k].weight != 0) visit(columns[k], terms[k]);
      }
    }
  });
}

}  // namespace

FrozenWeights freeze(const Engine& engine) {
  const bool clips = clips_features(engine);
  std::vector<std::int32_t> slots;
  std::vector<double> blocks;
  const auto keep = [&](std::int32_t slot, Term term) {
    if (term.weight == 0) return;
    slots.push_back(slot);
    blocks.push_back(term.weight);
    if (clips) blocks.push_back(term.peak);
  };
  each_term(engine, keep);
  keep(static_cast<std::int32_t>(engine.dim()), {engine.core.totals.intercept, 1});
  return {engine.dim(), 1, clips, std::move(slots), blocks};
}

LinearLearner::LinearLearner(const Settings& settings, Softmax softmax)
    : TableLearner(settings.dim, 1, false),
      engine_(std::make_shared<Engine>(settings)),
      softmax_(softmax) {
  clips_ = clips_features(*engine_);
}

std::shared_ptr<TableLearner> LinearLearner::add_outputs(size_t outputs) {
  const std::shared_ptr<SlotLearner> by_slots = softmax_.make(*engine_->settings, 1);
  const auto put = [&](size_t column) {
    const auto slot = static_cast<std::int32_t>(column);
    const auto [first, second] = softmax_.state_of(engine_->core, column);
    if (first != 0 || second != 0)
      by_slots->put(
          slot, std::array{column == dim_ ? intercept(0) : term(slot, 0).weight, first, second});
  };
  engine_->layout.store.touched().each_run([&](size_t first, size_t end) {
    for (; first < end; ++first) put(first);
  });
  put(dim_);
  by_slots->add_outputs(outputs);
  return by_slots;
}

Term LinearLearner::term(std::int32_t slot, size_t /*output*/) const {
  Term found{};
  engine_->kernels().terms->read(engine_->core, &slot, 1, &found);
  return found;
}

FrozenWeights LinearLearner::frozen() const { return freeze(*engine_); }

}  // namespace detail

SparseWeights Learner::nonzero() const {
  using namespace detail;
  const Engine& engine = model<Engine>();
  const AccessGuard::Reader pass(engine.guard);
  SparseWeights found;
  const auto keep = [&](size_t column, double weight) {
    if (weight == 0) return;
    found.indices.push_back(static_cast<std::int64_t>(column));
    found.weights.push_back(weight);
  };
  if (const TermKernels* kernels = engine.kernels().terms) {
    each_term(engine, [&](std::int32_t column, Term term) {
      keep(static_cast<size_t>(column),
           kernels->clips && term.peak > 0 ? term.weight / term.peak : term.weight);
    });
    return found;
  }
  Buffer scratch;
  const double* action = engine.current_action(scratch);
  for (size_t i = 0, end = dim(); i < end; ++i) keep(i, action[i]);
  return found;
}

}  // namespace ftrl
