// L2 rounds on rows so wide that the pass over them is nearly all of the work. Several rows go
// through each block of columns in turn, and are then counted one by one.
#pragma once

#include "learners/l2/row_sums.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {

FTRL_INLINE inline AnyShape block_from(size_t first, size_t dim) {
  return AnyShape(dim - first < kBlockColumns ? dim - first : kBlockColumns);
}

/// Rows [first, first + count) of a batch.
struct WideJob {
  const Core& core;
  const FusedBatch& batch;
  size_t first, count;
  const double *low, *high;  // their limits
  /// Sum k of row r over a block is added to sums[block * pitch + r * kMostRowSums + k].
  double* sums;
  size_t pitch;
};

/// A Helpers::Task, for a WideJob.
template <class Kind, class T, class Weights>
void measure_block(const void* shared, size_t block) {
  const auto& job = *static_cast<const WideJob*>(shared);
  const size_t dim = job.core.region.dim;
  const size_t first = block * kBlockColumns;
  const Kind kind(job.core, first);
  Pass<T, Weights> pass{static_cast<const T*>(job.batch.rows) + job.first * dim + first,
                        dim,
                        Weights(job.core),
                        job.first,
                        job.low,
                        job.high,
                        {}};
  const AnyShape shape = block_from(first, dim);
  Held<0> held{job.core.sum + first};
  double* out = job.sums + block * job.pitch;
  const auto take = [&]<size_t Rows>(size_t ahead) FTRL_INLINE {
    pass.fetch = {address_of(pass.row) + ahead, dim * sizeof(T),
                  kLanes > 2 || job.batch.from_memory ? pass.kPairBytes : 0};
    const auto found = pass.template take<Rows, 2>(kind, shape, held);
    unrolled<Rows>([&](size_t r) FTRL_INLINE {
      unrolled<Kind::kEnd>([&](size_t k) FTRL_INLINE { out[k] += found.row[r][k]; });
      out += kMostRowSums;
    });
  };
  // Rows share the passes over G, unless it stays in cache anyway and they come from memory, which
  // is quickest when read in order. Rows in cache are fetched only just ahead, lest they push G
  // out.
  constexpr size_t kRows = kRowsTogether<Kind, 2>;
  const bool in_order =
      job.batch.from_memory && sizeof(T) == sizeof(double) && dim <= kBlockColumns;
  const size_t ahead = job.batch.from_memory ? kRows * dim * sizeof(T) : 512;
  size_t left = job.count;
  if constexpr (kRows > 1) {
    for (; !in_order && left >= kRows; left -= kRows) take.template operator()<kRows>(ahead);
  }
  for (; left > 0; --left) take.template operator()<1>(kNearPrefetchBytes);
}

template <class Kind>
[[gnu::noinline]] Stop play_wide(Core& core, const FusedBatch& batch, Helpers::Task measure) {
  const size_t blocks = (core.region.dim - 1) / kBlockColumns + 1;
  const size_t most = is_adaptive_box(core) ? 1 : kWideRows;
  const Helpers* helpers = batch.helpers;
  Totals totals = core.totals;
  double low[kWideRows];
  double high[kWideRows];
  double sums[kWideRows * kMostRowSums];
  for (size_t done = 0; done < batch.count;) {
    const size_t count = batch.count - done < most ? batch.count - done : most;
    for (size_t r = 0; r < count; ++r) {
      if constexpr (Kind::kOnBox) {
        const double eta = r == 0 ? totals.eta : rate_at(core.schedule, totals.rounds + 1 + r, 0);
        const Limits<double> limits = Kind::limits(core.region, eta);
        low[r] = limits.low;
        high[r] = limits.high;
      }
      unrolled<kMostRowSums>([&](size_t k) FTRL_INLINE { sums[r * kMostRowSums + k] = 0; });
    }
    if (helpers == nullptr) {
      const WideJob job{core, batch, done, count, low, high, sums, 0};
      for (size_t block = 0; block < blocks; ++block) measure(&job, block);
    } else {
      const WideJob job{core, batch, done,          count,
                        low,  high,  helpers->sums, kWideRows * kMostRowSums};
      helpers->share(helpers->team, measure, &job);
      for (size_t block = 0; block < blocks; ++block) {
        double* found = job.sums + block * job.pitch;
        for (size_t k = 0; k < count * kMostRowSums; ++k) {
          sums[k] += found[k];
          found[k] = 0;
        }
      }
    }
    for (size_t r = 0; r < count; ++r, ++done) {
      const double* row = sums + r * kMostRowSums;
      const size_t place = totals.rounds - core.discounting.first;
      const double weight = is_discounted(core) ? core.discounting.weights[place] : 1;
      if (!(row[0] <= kMaxSquares * weight * weight)) return {done, Fault::kBadRow};
      if (batch.steps != nullptr) batch.steps[done] = step_size(core.region, totals);
      batch.losses[done] = count_fused_round<Kind>(
          core, totals, row, is_discounted(core) ? core.discounting.inverses[place] : 1);
      if (batch.journal != nullptr) note_round(*batch.journal, done, totals, 1);
    }
  }
  core.totals = totals;
  return {batch.count, Fault::kNone};
}

}  // namespace ftrl::detail::FTRL_ISA
