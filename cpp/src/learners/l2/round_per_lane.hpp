// L2 rounds on rows that fill at most half a vector. A lane is a round, so no sum crosses lanes.
// What remains is the wait for each running total, and one loop overlaps all of those.
#pragma once

#include "learners/l2/fused.hpp"
#include "learners/l2/row_sums.hpp"

namespace ftrl::detail::FTRL_ISA {

constexpr size_t kMostLaneColumns = kLanes / 2;

template <size_t Dim>
struct Columns {
  Vec at[Dim];

  /// Transposes kLanes rows.
  template <class T>
  explicit FTRL_INLINE Columns(const T* rows) {
    Vec v[Dim];
    unrolled<Dim>([&](size_t k) FTRL_INLINE { v[k] = load(rows + k * kLanes); });
    if constexpr (Dim == 1) {
      at[0] = v[0];
    } else if constexpr (Dim == 2) {
#if FTRL_LANES == 4
      // By pairs, since shuffles across the halves are slow on AMD.
      const Vec even = _mm256_set_m128d(load_pair(rows + 4), load_pair(rows));
      const Vec odd = _mm256_set_m128d(load_pair(rows + 6), load_pair(rows + 2));
      at[0] = evens<1>(even, odd);
      at[1] = odds<1>(even, odd);
#else
      at[0] = every_other<0>(v[0], v[1]);
      at[1] = every_other<1>(v[0], v[1]);
#endif
    } else if constexpr (Dim == 3) {
#if FTRL_LANES == 8
      at[0] = FTRL_SHUFFLE(FTRL_SHUFFLE(v[0], v[1], 0, 3, 6, 9, 12, 15, 0, 0), v[2], 0, 1, 2, 3, 4,
                           5, 10, 13);
      at[1] = FTRL_SHUFFLE(FTRL_SHUFFLE(v[0], v[1], 1, 4, 7, 10, 13, 0, 0, 0), v[2], 0, 1, 2, 3, 4,
                           8, 11, 14);
      at[2] = FTRL_SHUFFLE(FTRL_SHUFFLE(v[0], v[1], 2, 5, 8, 11, 14, 0, 0, 0), v[2], 0, 1, 2, 3, 4,
                           9, 12, 15);
#endif
    } else {
      const Columns<2> first(rows);
      const Columns<2> second(rows + 2 * kLanes);
      unrolled<2>([&](size_t k) FTRL_INLINE {
        at[k] = every_other<0>(first.at[k], second.at[k]);
        at[k + 2] = every_other<1>(first.at[k], second.at[k]);
      });
    }
  }
};

/// Has the bits of `total` on each row: the same tree, whose empty lanes turn -0 into 0.
template <size_t Dim, size_t N, class Add>
FTRL_INLINE inline Sums<N> sum_columns(Add&& add) {
  Sums<N> terms[4]{};
  unrolled<Dim>([&](size_t i) FTRL_INLINE { add(i, terms[i]); });
  Sums<N> sums = terms[0];
  unrolled<N>([&](size_t k) FTRL_INLINE {
    if constexpr (Dim > 1) sums.part[k] += terms[1].part[k];
    if constexpr (Dim == 3) sums.part[k] += terms[2].part[k];
    if constexpr (Dim == 4) sums.part[k] += terms[2].part[k] + terms[3].part[k];
    sums.part[k] += 0.0;
  });
  return sums;
}

/// G, in pairs of coordinates and perhaps an odd one.
template <size_t Dim>
class RunningSum {
 public:
  explicit FTRL_INLINE RunningSum(const double* sum) : odd_(sum[Dim - 1]) {
    unrolled<Dim / 2>([&](size_t k) FTRL_INLINE { pairs_[k] = load_pair(sum + 2 * k); });
  }
  template <class T>
  FTRL_INLINE void add(const T* row) {
    unrolled<Dim / 2>([&](size_t k) FTRL_INLINE { pairs_[k] += load_pair(row + 2 * k); });
    if constexpr (Dim % 2 == 1) odd_ += static_cast<double>(row[Dim - 1]);
  }
  FTRL_INLINE void write(double* to) const {
    unrolled<Dim / 2>([&](size_t k)
                          FTRL_INLINE { __builtin_memcpy(to + 2 * k, &pairs_[k], sizeof(Pair)); });
    if constexpr (Dim % 2 == 1) to[Dim - 1] = odd_;
  }

 private:
  Pair pairs_[2]{};
  double odd_;
};

/// See FusedKernels::round_per_lane.
template <class Kind, size_t Dim, class T>
[[gnu::noinline]] void play_round_per_lane(Core& core, const T* rows, size_t count, double* squares,
                                           double* eta, BlockSinks out) {
  // A load that spans several recent stores waits for them, so the running sums go well ahead.
  constexpr size_t kLead = 2 * kLanes;
  constexpr size_t kRing = 2 * kLead;
  alignas(Vec) double before[kRing * Dim];  // G before each of the latest rows
  alignas(Vec) double played[kMostRows];    // the rates
  const Kind kind(core, 0);
  const bool solo = core.schedule.kind == RateKind::kSolo;
  const double scale = core.schedule.scale;
  const double first_rate = core.totals.eta;
  RunningSum<Dim> sum(core.sum);
  double rate_sum = core.totals.rate_sum;
  RunningTotals running(core, !Kind::kUsesRate, true, out);
  Sums<Kind::kEnd> sums{};
  const auto columns_at = [&](size_t r) FTRL_INLINE { return Columns<Dim>(rows + r * Dim); };
  for (size_t lead = 0; lead < count + kLead; lead += kLanes) {
    if (lead < count) {
      const T* group = rows + lead * Dim;
      unrolled<Dim>([&](size_t k)
                        FTRL_INLINE { prefetch(address_of(group + k * kLanes) + kPrefetchBytes); });
      const Columns<Dim> g = columns_at(lead);
      store(squares + lead, sum_columns<Dim, 1>([&](size_t i, Sums<1>& into) FTRL_INLINE {
                              into.add(0, g.at[i], g.at[i]);
                            }).part[0]);
      unrolled<kLanes>([&](size_t k) FTRL_INLINE {
        sum.write(before + (lead % kRing + k) * Dim);
        sum.add(group + k * Dim);
      });
      if (solo) {
        unrolled<kLanes>([&](size_t k) FTRL_INLINE {
          eta[lead + k] = rate_sum;
          rate_sum += squares[lead + k];
        });
      }
    }
    if (lead < kLead) continue;
    const size_t r = lead - kLead;
    Vec rates = solo ? solo_rate(splat(scale), load(eta + r)) : load(eta + r);
    if (r == 0) rates = blend(first_lanes(1), splat(first_rate), rates);
    const Columns<Dim> g = columns_at(r);
    const Columns<Dim> past(before + r % kRing * Dim);
    sums = sum_columns<Dim, Kind::kEnd>([&](size_t i, Sums<Kind::kEnd>& into) FTRL_INLINE {
      kind.add(Whole<true>{0}, g.at[i], past.at[i], rates, into);
    });
    Vec steps = rates;
    store(out.losses + r, running.add(
                              [&](size_t k) FTRL_INLINE {
                                return k == 0 ? load(squares + r) : sums.part[k % Kind::kEnd];
                              },
                              steps, RowWeights<false>(core), r));
    store(played + r, rates);
    store(eta + r, steps);
  }
  sum.write(core.sum);
  set_charged_rate(core, squares, played, count);
  core.totals.eta = solo ? solo_rate(scale, rate_sum) : eta[count];
  running.close(core.totals, count, sums.part[Kind::kEnd - 1][kLanes - 1]);
}

}  // namespace ftrl::detail::FTRL_ISA
