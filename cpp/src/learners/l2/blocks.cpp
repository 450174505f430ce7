#include "learners/l2/blocks.hpp"

#include <algorithm>
#include <array>

#include "engine/engine.hpp"
#include "learners/l2/fused.hpp"
#include "support/os.hpp"

namespace ftrl::detail {
namespace {

const FusedKernels& fused() { return FTRL_KERNELS(kFusedKernels); }

/// How many of `threads` would help with this many rows; 1 if none would.
size_t useful_threads(const Core& core, size_t rows, size_t threads) {
  // A thread must earn its start, and each meeting. An adaptive box has one after every row.
  constexpr size_t kLeastEntries = size_t{1} << 19U;
  constexpr size_t kLeastEntriesPerMeeting = size_t{1} << 14U;
  const size_t dim = core.region.dim;
  const bool by_row = core.region.kind == DomainKind::kBox && core.schedule.kind == RateKind::kSolo;
  const size_t most = std::min({dim / kBlockColumns, rows * dim / kLeastEntries,
                                (by_row ? 1 : kWideRows) * dim / kLeastEntriesPerMeeting});
  return std::clamp<size_t>(most, 1, std::min(threads, os::available_cores()));
}

void start_threads(const Core& core, Batch& batch) {
  batch.threads = useful_threads(core, batch.rows.count(), batch.threads);
  if (batch.threads == 1) return;
  const size_t blocks = (core.region.dim - 1) / kBlockColumns + 1;
  batch.team_scratch = Buffer(blocks * kWideRows * kMostRowSums);
  batch.team = std::make_unique<ThreadTeam>(batch.threads, blocks);
}

void share_blocks(void* team, Helpers::Task task, const void* job) {
  static_cast<ThreadTeam*>(team)->run([=](size_t block) { task(job, block); });
}

/// The actions come from a second pass, so it takes few enough rows to find them in cache.
Stop play_keeping_actions(Core& core, FusedBatch rows, double* spare, double* actions) {
  std::array<double, 256> steps;
  rows.steps = steps.data();
  const size_t fitting = kBlockEntries * 2 / core.region.dim / kPadding * kPadding;
  rows.count = std::min(rows.count, std::clamp(fitting, kPadding, steps.size()));
  std::copy_n(core.sum, core.region.dim, spare);
  const Stop stop = fused().play(core, rows);
  rows.count = stop.done;
  if (stop.fault == Fault::kNone) fused().replay(core, rows, spare, actions);
  return stop;
}

Stop play_many(Core& core, Batch& batch, const Chunk& chunk, double* spare) {
  constexpr size_t kMostCachedEntries = size_t{1} << 20U;
  const Sinks& out = chunk.out;
  const DenseRows given = batch.rows.dense_block(chunk.first, chunk.count);
  FusedBatch rows{.rows = given.data,
                  .is_float = given.is_float,
                  .count = given.count,
                  .from_memory = batch.rows.count() * given.dim > kMostCachedEntries,
                  .losses = out.losses,
                  .journal = out.journal};
  core.action_is_current = false;
  if (out.actions != nullptr) return play_keeping_actions(core, rows, spare, out.actions);
  if (batch.threads > 1 && !batch.team) start_threads(core, batch);
  const Helpers helpers{share_blocks, batch.team.get(), batch.team_scratch.data()};
  if (batch.team) rows.helpers = &helpers;
  return fused().play(core, rows);
}

}  // namespace

Stop play_fused(Core& core, Batch& batch, const Chunk& chunk, double* spare) {
  if (fused().suits_play(core) && batch.may_overshoot(chunk.count)) {
    const Stop stop = play_many(core, batch, chunk, spare);
    if (stop.done > 0 || stop.fault != Fault::kNone) return stop;
  }
  const bool wants_action = batch.keep_action(chunk.out);
  const Fault fault = fused().round(core, batch.rows.doubles(chunk.first, 1, batch.engine.widened),
                                    wants_action, chunk.out.losses);
  return {fault == Fault::kNone ? 1U : 0U, fault};
}

}  // namespace ftrl::detail
