// L2 rounds on rows so wide that the pass over them is nearly all of the work. Several rows go
// through each block of columns in turn, and are then counted one by one.
#pragma once

#include "learners/l2/row_sums.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {

template <class T, class Weights>
struct WideJob {
  const Core& core;
  Pass<T, Weights> pass;  // at column 0
  size_t count;
  bool from_memory;
  double* sums;  // of each block, for threads
};

/// Adds the sums of each row over one block of columns to out[r * kMostRowSums + k].
template <class Kind, class T, class Weights>
FTRL_INLINE inline void measure_block(const WideJob<T, Weights>& job, size_t block, double* out) {
  const size_t first = block * kBlockColumns;
  const Kind kind(job.core, first);
  Pass<T, Weights> pass = job.pass;
  pass.row += first;
  const AnyShape shape(pass.dim - first < kBlockColumns ? pass.dim - first : kBlockColumns);
  Held<0> held{job.core.sum + first};
  const auto take = [&]<size_t Rows>(size_t ahead) FTRL_INLINE {
    pass.fetch_by_row(ahead);
    const auto found = pass.template take<Rows>(kind, shape, held);
    unrolled<Rows>([&](size_t r) FTRL_INLINE {
      unrolled<Kind::kEnd>([&](size_t k) FTRL_INLINE { out[k] += found.row[r][k]; });
      out += kMostRowSums;
    });
  };
  constexpr size_t kRows = kRowsTogether<Kind>;
  size_t left = job.count;
  for (; kRows > 1 && left >= kRows; left -= kRows)
    take.template operator()<kRows>(job.from_memory ? kRows * pass.dim * sizeof(T) : 512);
  for (; left > 0; --left) take.template operator()<1>(2048);
}

template <class Kind, class T, class Weights>
[[gnu::noinline]] void measure_shared_block(const void* shared, size_t block) {
  const auto& job = *static_cast<const WideJob<T, Weights>*>(shared);
  double* out = job.sums + block * kWideRows * kMostRowSums;
  __builtin_memset(out, 0, job.count * kMostRowSums * sizeof(double));
  measure_block<Kind>(job, block, out);
}

/// Plays the rows from `done` on.
template <class Kind, class T, class Weights>
[[gnu::noinline]] Stop play_wide(Core& core, const FusedBatch& batch, size_t done,
                                 Weights weights) {
  const size_t dim = core.region.dim;
  const size_t blocks = (dim - 1) / kBlockColumns + 1;
  // An adaptive rate on a box needs the norm of the row before.
  const size_t most = Kind::kOnBox && core.schedule.kind == RateKind::kSolo ? 1 : kWideRows;
  const Helpers* helpers = batch.helpers;
  Totals totals = core.totals;
  double low[kWideRows], high[kWideRows], sums[kWideRows * kMostRowSums];
  while (done < batch.count) {
    const size_t count = batch.count - done < most ? batch.count - done : most;
    for (size_t r = 0; r < count; ++r) {
      const double eta = r == 0 ? totals.eta : rate_at(core.schedule, totals.rounds + 1 + r, 0);
      const Limits<double> limits = Kind::limits(core.region, eta);
      low[r] = limits.low;
      high[r] = limits.high;
      unrolled<kMostRowSums>([&](size_t k) FTRL_INLINE { sums[r * kMostRowSums + k] = 0; });
    }
    const WideJob<T, Weights> job{
        core,
        {static_cast<const T*>(batch.rows) + done * dim, dim, weights, done, low, high, {}},
        count,
        batch.from_memory,
        helpers == nullptr ? nullptr : helpers->sums};
    if (helpers == nullptr) {
      for (size_t block = 0; block < blocks; ++block) measure_block<Kind>(job, block, sums);
    } else {
      helpers->share(helpers->team, exported<measure_shared_block<Kind, T, Weights>>, &job);
      for (size_t block = 0; block < blocks; ++block) {
        const double* found = helpers->sums + block * kWideRows * kMostRowSums;
        for (size_t k = 0; k < count * kMostRowSums; ++k) sums[k] += found[k];
      }
    }
    for (const double* row = sums; row < sums + count * kMostRowSums; row += kMostRowSums, ++done) {
      if (!(row[0] <= kMaxSquares * weights[done] * weights[done])) return {done, Fault::kBadRow};
      if (batch.steps != nullptr) batch.steps[done] = step_size(core.region, totals);
      batch.losses[done] = count_fused_round<Kind>(core, totals, row, weights, done);
      if (batch.journal != nullptr) note_round(*batch.journal, done, totals, 1);
    }
  }
  core.totals = totals;
  return {done, Fault::kNone};
}

}  // namespace ftrl::detail::FTRL_ISA
