#include "learners/l2/blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "engine/engine.hpp"
#include "learners/ftrl/discount.hpp"
#include "learners/l2/fused.hpp"
#include "support/os.hpp"

namespace ftrl::detail {
namespace {

constexpr size_t kWideRows = 32;  // per block, where a row has several blocks of columns
constexpr size_t kPitch = kMostRows + kPadding;
using Sums = std::array<double, kSumsPerRow * kPitch>;

const FusedKernels& fused() { return FTRL_KERNELS(kFusedKernels); }

/// An adaptive box needs the norms of earlier rows before it can take a row's loss.
bool needs_norms_first(const Core& core) {
  return core.region.kind == DomainKind::kBox && core.schedule.kind == RateKind::kSolo;
}

size_t rows_per_block(const Core& core) {
  const size_t dim = core.region.dim;
  if (needs_norms_first(core) && dim > 256) return 1;  // a second pass would miss the cache
  if (dim > kBlockColumns) return kWideRows;
  const size_t entries = needs_norms_first(core) ? 2048 : 4096;
  return std::clamp(entries / dim / kPadding * kPadding, kPadding, kMostRows);
}

/// Shares out the prefetching between the phases of a block, by the time that each takes.
class FetchPlan {
 public:
  FetchPlan(const Core& core, size_t row_bytes, bool norms_first)
      : vectors_((core.region.dim - 1) / fused().lanes + 1) {
    // Rough cycles per row.
    const size_t rates = core.schedule.kind == RateKind::kSolo ? 3 : 0;
    const size_t totals = 3;
    const size_t norms = norms_first ? vectors_ + 1 : 0;
    const size_t cycles = rates + totals + norms + 2 * vectors_ + 2;
    rates_ = row_bytes * rates / cycles;
    totals_ = row_bytes * totals / cycles;
    norms_ = row_bytes * norms / cycles / vectors_;
    measure_ = (row_bytes - rates_ - totals_ - norms_ * vectors_ + vectors_ - 1) / vectors_;
    // The pass that first reads the block fetches only its own share meanwhile.
    const size_t unfetched =
        row_bytes - std::min(row_bytes, (norms_first ? norms_ : measure_) * vectors_);
    ahead_ = kPrefetchBytes + rows_per_block(core) * unfetched;
  }

  void begin(DenseRows block) {
    next_ = reinterpret_cast<std::uintptr_t>(block.data) + ahead_;
    rows_ = block.count;
  }
  Fetch rates() { return take(rates_, 1); }
  Fetch totals() { return take(totals_, 1); }
  Fetch measure(Pass pass) { return take(pass == Pass::kSquares ? norms_ : measure_, vectors_); }

 private:
  Fetch take(size_t step, size_t steps_per_row) {
    return {std::exchange(next_, next_ + step * steps_per_row * rows_), step};
  }
  size_t vectors_, rates_, totals_, norms_, measure_, ahead_, rows_ = 0;
  std::uintptr_t next_ = 0;
};

size_t column_blocks(size_t dim) { return (dim - 1) / kBlockColumns + 1; }

/// Takes all the rows through one block of columns before the next, so that its G stays in cache.
void measure(const Core& core, DenseRows rows, Pass pass, const double* eta, Fetch fetch,
             Sums& sums, Batch& batch) {
  const auto measure_block = [&](size_t block, RowSums out) {
    const size_t first = block * kBlockColumns;
    const Tile tile{
        rows.data, rows.is_float, rows.count, first, std::min(kBlockColumns, rows.dim - first),
        fetch};
    fused().measure(core, tile, pass, eta, out);
  };
  const RowSums whole{sums.data(), kPitch};
  if (rows.dim <= kBlockColumns) {
    measure_block(0, whole);
    return;
  }
  std::array<double, kSumsPerRow * kWideRows> own{};
  const auto part = [&](size_t block) {
    return RowSums{
        !batch.team ? own.data() : batch.team_scratch.data() + block * kSumsPerRow * rows.count,
        rows.count};
  };
  const auto task = [&](size_t block) { measure_block(block, block == 0 ? whole : part(block)); };
  if (batch.team) batch.team->run(std::cref(task));
  for (size_t block = 0; block < column_blocks(rows.dim); ++block) {
    if (!batch.team) task(block);
    const double* found = part(block).data;
    for (size_t k = 0; block > 0 && k < kSumsPerRow; ++k) {
      for (size_t r = 0; r < rows.count; ++r) sums[k * kPitch + r] += found[k * rows.count + r];
    }
  }
}

/// How many of `threads` would help with this many rows; 1 if none would.
size_t useful_threads(const Core& core, size_t rows, size_t threads) {
  // A thread must earn its start, and each meeting after a block of rows.
  constexpr size_t kLeastEntries = size_t{1} << 19U;
  constexpr size_t kLeastEntriesPerBlock = size_t{1} << 14U;
  if (threads == 1) return 1;
  const size_t dim = core.region.dim;
  const size_t most = std::min({dim / kBlockColumns, rows * dim / kLeastEntries,
                                rows_per_block(core) * dim / kLeastEntriesPerBlock});
  return std::clamp<size_t>(most, 1, std::min(threads, os::available_cores()));
}

/// Whether `play_blocks` can take the next round.
bool suits_blocks(const Core& core) {
  if (core.schedule.kind == RateKind::kSolo && core.totals.rate_sum == 0) return false;
  return !core.may_diverge || core.totals.eta <= kSafeRate;
}

/// Checks the rows as it goes: after a fault the state is spoilt, and must be rolled back.
/// Fault::kBadRow comes with the exact row, and Fault::kOverflow with an earlier one.
Stop play_blocks(Core& core, DenseRows rows, Sinks out, double* spare, Batch& batch) {
  const FusedKernels& kernel = fused();
  const size_t block_rows = rows_per_block(core);
  const bool norms_first = needs_norms_first(core) && block_rows > 1;
  const bool fits_in_lanes =
      core.at_origin && core.discounting.weights == nullptr && rows.dim <= kernel.lanes / 2;
  FetchPlan plan(core, rows.dim * (rows.is_float ? 4 : 8), norms_first);
  // Kernels work on whole vectors, so the entries past a block's end must hold harmless numbers.
  alignas(64) Sums sums{};
  alignas(64) std::array<double, kPitch> eta{};

  for (size_t done = 0; done < rows.count; done += block_rows) {
    const DenseRows block = rows.slice(done, std::min(block_rows, rows.count - done));
    if (out.actions != nullptr) std::copy_n(core.sum, rows.dim, spare);
    plan.begin(block);
    const auto take = [&](Pass pass) {
      measure(core, block, pass, eta.data(), plan.measure(pass), sums, batch);
    };
    const auto find_rates = [&] {
      kernel.rates(core, sums.data(), block.count, eta.data(), plan.rates());
    };
    const Tile tile{block.data, block.is_float, block.count, 0, rows.dim, {}};
    const BlockSinks sinks{out.losses + done, out.journal, done};
    const double squares_before = core.totals.squares;
    if (fits_in_lanes && block.count % kernel.lanes == 0) {
      kernel.round_per_lane(core, tile, sums.data(), eta.data(), sinks);
    } else {
      if (core.region.kind != DomainKind::kBox || block_rows == 1) {
        eta[0] = core.totals.eta;
        take(Pass::kAll);
        find_rates();
      } else {
        if (norms_first) take(Pass::kSquares);
        find_rates();
        take(norms_first ? Pass::kRest : Pass::kAll);
      }
      kernel.add_to_totals(core, {sums.data(), kPitch}, block.count, eta.data(), sinks,
                           plan.totals());
    }

    if (!(core.totals.squares - squares_before < kMaxSquares / 2)) {
      for (size_t r = 0; r < block.count; ++r) {
        const double weight = weight_after(core, core.totals.rounds - block.count + r);
        if (!(sums[r] <= kMaxSquares * weight * weight)) return {done + r, Fault::kBadRow};
      }
    }
    if (!std::isfinite(std::abs(core.totals.loss) + std::abs(core.totals.linear))) {
      return {done, Fault::kOverflow};
    }
    if (out.actions != nullptr) {
      kernel.replay(core, tile, eta.data(), spare, out.actions + done * rows.dim);
    }
  }
  return {rows.count, Fault::kNone};
}

void start_threads(const Core& core, Batch& batch) {
  batch.threads = useful_threads(core, batch.rows.count(), batch.threads);
  if (batch.threads == 1) return;
  const size_t blocks = column_blocks(core.region.dim);
  batch.team_scratch = Buffer(blocks * kSumsPerRow * kWideRows);  // the sums of each block
  batch.team = std::make_unique<ThreadTeam>(batch.threads, blocks);
}

}  // namespace

Stop play_fused(Core& core, Batch& batch, const Chunk& chunk, double* spare) {
  if (suits_blocks(core) && batch.may_overshoot(chunk.count)) {
    if (!batch.team && chunk.out.actions == nullptr) start_threads(core, batch);
    core.action_is_current = false;
    return play_blocks(core, batch.rows.dense_block(chunk.first, chunk.count), chunk.out, spare,
                       batch);
  }
  const bool wants_action = batch.keep_action(chunk.out);
  const Fault fault = fused().round(core, batch.rows.doubles(chunk.first, 1, batch.engine.widened),
                                    wants_action, chunk.out.losses);
  return {fault == Fault::kNone ? 1U : 0U, fault};
}

}  // namespace ftrl::detail
