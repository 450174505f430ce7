#include "blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ftrl::detail {
namespace {

constexpr size_t kMostRows = 256;
constexpr size_t kPitch = kMostRows + kPadding;
using Sums = std::array<double, kSumsPerRow * kPitch>;

/// An adaptive box needs the norms of earlier rows before it can take a row's loss.
bool needs_norms_first(const Model& model) {
  return model.rule == Rule::kClipped && model.schedule.kind == RateKind::kSolo;
}

size_t rows_per_block(const Model& model, bool rereads) {
  const size_t dim = model.region.dim;
  if (dim > kBlockColumns) return needs_norms_first(model) ? 1 : 32;
  if (needs_norms_first(model) && dim > 256) return 1;
  const size_t entries = rereads ? 512 : 1024;
  return std::clamp(entries / dim / kPadding * kPadding, kPadding, kMostRows);
}

void measure(const Engine& engine, DenseRows rows, Pass pass, const double* eta, Sums& sums, Sums& spare) {
  for (size_t first = 0; first < rows.dim; first += kBlockColumns) {
    const Tile tile{rows.data, rows.is_float, rows.count, first, std::min(kBlockColumns, rows.dim - first)};
    engine.kernel.fused->measure(engine.model, tile, pass, eta, {(first == 0 ? sums : spare).data(), kPitch});
    if (first == 0) continue;
    for (size_t k = 0; k < kSumsPerRow; ++k) {
      for (size_t r = 0; r < rows.count; ++r) sums[k * kPitch + r] += spare[k * kPitch + r];
    }
  }
}

}  // namespace

bool suits_blocks(const Model& model) {
  if (model.schedule.kind == RateKind::kSolo && model.totals.rate_sum == 0) return false;
  return !model.may_diverge || model.totals.eta <= kSafeRate;
}

Stop play_blocks(Engine& engine, DenseRows rows, Sinks out) {
  Model& model = engine.model;
  const FusedKernels& kernel = *engine.kernel.fused;
  const size_t block_rows = rows_per_block(model, needs_norms_first(model));
  // Kernels work on whole vectors, so the entries past a block's end must hold harmless numbers.
  alignas(64) Sums sums{};
  alignas(64) Sums spare{};
  alignas(64) std::array<double, kPitch> eta{};

  for (size_t done = 0; done < rows.count; done += block_rows) {
    const DenseRows block = rows.slice(done, std::min(block_rows, rows.count - done));
    if (out.actions != nullptr) std::copy_n(model.sum, rows.dim, engine.replayed.data());
    if (model.rule == Rule::kRadial || (needs_norms_first(model) && block_rows == 1)) {
      eta[0] = model.totals.eta;
      measure(engine, block, Pass::kAll, eta.data(), sums, spare);
      kernel.rates(model, sums.data(), block.count, eta.data());
    } else {
      if (needs_norms_first(model)) measure(engine, block, Pass::kSquares, nullptr, sums, spare);
      kernel.rates(model, sums.data(), block.count, eta.data());
      measure(engine, block, needs_norms_first(model) ? Pass::kRest : Pass::kAll, eta.data(), sums, spare);
    }
    const double squares_before = model.totals.squares;
    kernel.settle(model, {sums.data(), kPitch}, block.count, eta.data(), out.losses + done);

    if (!(model.totals.squares - squares_before < kMaxSquares / 2)) {
      for (size_t r = 0; r < block.count; ++r) {
        if (!(sums[r] <= kMaxSquares)) return {done + r, Fault::kBadRow};
      }
    }
    if (!std::isfinite(std::abs(model.totals.loss) + std::abs(model.totals.linear))) {
      return {done, Fault::kOverflow};
    }
    if (out.actions != nullptr) {
      kernel.replay(model, {block.data, block.is_float, block.count, 0, rows.dim}, eta.data(),
                    engine.replayed.data(), out.actions + done * rows.dim);
    }
  }
  return {rows.count, Fault::kNone};
}

}  // namespace ftrl::detail
