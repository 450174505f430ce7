// L2 rounds on rows of one block of columns, a vector's worth of rows at a time. A lane is then a
// round: the sums across lanes, the roots and the divisions of a group of rows are shared.
//
// A group goes through several stages, each of which mostly waits: for memory, for the divider, or
// for a total that must be added in order. So one loop runs them all, each on another group.
#pragma once

#include "learners/l2/row_sums.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The rates of the rounds that follow `rounds` others, unless they are adaptive.
FTRL_INLINE inline Vec rates_after(const Schedule& schedule, std::uint64_t rounds) {
  if (schedule.kind == RateKind::kConstant) return splat(schedule.scale);
  if (schedule.kind == RateKind::kInverseSqrt)
    return inverse_sqrt_rate(schedule.scale, as_double(rounds + 1) + lane_numbers());
  const std::uint64_t place = rounds - schedule.first;
  if (place + kLanes <= schedule.length) return schedule.scale * load(schedule.table + place);
  Vec rates = splat(schedule.scale * schedule.table[schedule.length - 1]);
  for (size_t k = 0; place + k < schedule.length; ++k)
    rates[k] = schedule.scale * schedule.table[place + k];
  return rates;
}

/// The four totals that rounds add to, in order.
class RunningTotals {
 public:
  explicit FTRL_INLINE RunningTotals(const Totals& totals)
      : all_{totals.squares, totals.stability, totals.loss, totals.linear} {}

  FTRL_INLINE void add(Vec squares, Vec stability, Vec loss, Vec linear) {
    const Vec bounds[2]{evens<1>(squares, stability), odds<1>(squares, stability)};
    const Vec losses[2]{evens<1>(loss, linear), odds<1>(loss, linear)};
    unrolled<kLanes>([&](size_t k) FTRL_INLINE { all_.add(bounds[k % 2], losses[k % 2], k / 2); });
  }
  /// Notes the rounds from r on, before they are added.
  FTRL_INLINE void note(Journal& journal, size_t r, Vec eta, Vec stability, Vec linear) const {
    store(journal.rate + r, eta);
    double stability_total = all_[1];
    double linear_total = all_[3];
    unrolled<kLanes>([&](size_t k) FTRL_INLINE {
      journal.stability[r + k] = stability_total += stability[k];
      journal.linear[r + k] = linear_total += linear[k];
    });
  }
  FTRL_INLINE void write(Totals& totals) const {
    totals.rate_sum = totals.squares = all_[0];
    totals.stability = all_[1];
    totals.loss = all_[2];
    totals.linear = all_[3];
  }

 private:
  TwoPairs all_;
};

/// What the stages leave for each other, for the latest groups.
struct Ring {
  static constexpr size_t kRows = 8 * kLanes;
  using Entries = double[kRows];
  alignas(Vec) Entries sums[kMostRowSums], rate_sums, eta, steps, low, high;
};

/// The sums of a group, with a row in each lane. It prefetches one of `Passes` parts of a later
/// group, from `later` on.
template <size_t Chains, size_t Passes, class Kind, class S, class T, class Weights>
FTRL_INLINE inline Sums<Kind::kEnd> measure_group(const Kind& kind, S shape, auto& held,
                                                  Pass<T, Weights> pass, std::uintptr_t later,
                                                  bool from_memory) {
  constexpr size_t kEnd = Kind::kEnd;
  constexpr size_t kRows = S::kVectors > 0 ? 1 : kRowsTogether<Kind, Chains>;
  constexpr size_t kShare = Pass<T, Weights>::kPairBytes / Passes;
  prefetch_bytes<S::kVectors * kLanes * kShare / 2>(later);
  if constexpr (kRows > 1 && Chains == 1 && sizeof(T) == sizeof(double) && kPlain<Kind, Weights>) {
    if (from_memory) {  // which is quickest when it is read in order
      pass.fetch = {later, 0, kShare};
      Sums<kEnd> rows[kLanes];
#pragma GCC unroll 1
      for (auto& row : rows) {
        const auto found = pass.template take<1, Chains>(kind, shape, held);
        unrolled<kEnd>([&](size_t k) FTRL_INLINE { row.part[k] = found.row[0].part[k]; });
      }
      return total_stored_rows(rows);
    }
  }
  pass.fetch = {later, kShare, kRows * kShare};
  return total_rows<kLanes, kEnd, kRows>([&]() FTRL_INLINE {
    const auto found = pass.template take<kRows, Chains>(kind, shape, held);
    const Sums<kEnd>* next = found.row;
    return total_rows<kRows, kEnd>([&]() FTRL_INLINE { return *next++; });
  });
}

/// Plays `count` rows, a multiple of kLanes.
template <class Kind, class T, size_t Chains, class S, class Weights>
[[gnu::noinline]] Stop play_groups(Core& core, const FusedBatch& batch, size_t count, S shape,
                                   Weights weights) {
  // By how many rows each stage trails the first. Long rows must stay in cache between two passes.
  constexpr bool kShort = S::kVectors > 0;
  constexpr size_t kSumLag = kLanes;
  constexpr size_t kRateLag = (kShort ? 3 : 2) * kLanes;
  constexpr size_t kBoxLag = (kShort ? 5 : 3) * kLanes;
  constexpr size_t kCountLag = kBoxLag + (Kind::kOnBox ? kLanes : 0);

  const Kind kind(core, 0);
  const Region region = core.region;
  const Schedule schedule = core.schedule;
  // The plain box has a kind of sums for each case, so these are known as it is compiled.
  constexpr bool kPlainBox = kPlain<Kind, Weights> && Kind::kOnBox;
  const bool solo = kPlainBox ? Kind::kFirst == 1 : schedule.kind == RateKind::kSolo;
  const bool constant = !solo && schedule.kind == RateKind::kConstant;
  const auto* const rows = static_cast<const T*>(batch.rows);
  double* const losses = batch.losses;
  const bool from_memory = batch.from_memory;
  const bool notes = batch.journal != nullptr || batch.steps != nullptr;
  Totals& totals = core.totals;
  Held<S::kVectors> held{core.sum};
  double rate_sum = totals.rate_sum;
  Vec norms = splat(totals.norm);
  RunningTotals running(totals);
  const Vec steep = splat(2 * region.diameter * region.diameter);
  Ring ring;

  const auto measure = [&]<class K>(const K& sums_kind, size_t r) FTRL_INLINE {
    const size_t slot = r % Ring::kRows;
    const Pass<T, Weights> pass{rows + r * region.dim, region.dim,       weights, r,
                                ring.low + slot,       ring.high + slot, {}};
    // An adaptive box reads each row twice. Both passes prefetch, so that memory is never idle.
    constexpr size_t kPasses = kPlainBox && Kind::kFirst == 1 ? 2 : 1;
    const size_t skipped = K::kOnBox && solo ? kBoxLag + (kPasses - 1) * kLanes / 2 : 0;
    const auto sums = measure_group<Chains, kPasses>(
        sums_kind, shape, held, pass,
        address_of(pass.row) + skipped * region.dim * sizeof(T) + kPrefetchBytes, from_memory);
    unrolled<K::kEnd>([&](size_t k) FTRL_INLINE {
      if (k >= K::kFirst) store(ring.sums[k] + slot, sums.part[k]);
    });
  };
  const auto add_up_squares = [&](size_t slot) FTRL_INLINE {
    unrolled<kLanes>([&](size_t k) FTRL_INLINE {
      ring.rate_sums[slot + k] = rate_sum;
      rate_sum += ring.sums[0][slot + k];
    });
  };
  const auto find_rates = [&](size_t r) FTRL_INLINE {
    const size_t slot = r % Ring::kRows;
    if (!constant || r < Ring::kRows) {
      Vec eta = solo ? solo_rate(splat(schedule.scale), load(ring.rate_sums + slot))
                     : rates_after(schedule, totals.rounds + r);
      // The first may have been found by another CPU, whose roots round differently.
      if (r == 0 && !constant) [[unlikely]]
        eta[0] = totals.eta;
      store(ring.eta + slot, eta);
      if constexpr (Kind::kOnBox) {
        const Limits<Vec> limits = Kind::limits(region, eta);
        store(ring.low + slot, limits.low);
        store(ring.high + slot, limits.high);
      }
    }
    if constexpr (!Kind::kOnBox) {
      Vec steps = load(ring.eta + slot);
      const Vec before = shift_in(norms, load(ring.sums[2] + slot));
      norms = load(ring.sums[2] + slot);
      if (region.kind == DomainKind::kBall) steps = ball_step(steps, before, region.radius);
      store(ring.steps + slot, steps);
    }
  };

  for (size_t lead = 0; lead < count + kCountLag; lead += kLanes) {
    if (lead < count) {
      if constexpr (!Kind::kOnBox) {
        measure(kind, lead);
      } else if (solo) {
        measure(SquareSums{}, lead);
      }
    }
    if (solo && lead - kSumLag < count) add_up_squares((lead - kSumLag) % Ring::kRows);
    if (lead - kRateLag < count) find_rates(lead - kRateLag);
    if constexpr (Kind::kOnBox) {
      if (lead - kBoxLag < count) measure(kind, lead - kBoxLag);
    }
    if (lead < kCountLag) continue;

    const size_t r = lead - kCountLag;
    const size_t slot = r % Ring::kRows;
    const auto sum = [&](size_t k) FTRL_INLINE { return load(ring.sums[k] + slot); };
    const Vec eta = load(ring.eta + slot);
    const Vec most = kMaxSquares * weights.lanes(r) * weights.lanes(r);
    Vec stability = 0.5 * eta * sum(0);
    if (!both_at_most(sum(0), most, stability * eta, steep)) [[unlikely]] {
      for (size_t k = 0; k < kLanes; ++k) {
        if (!(ring.sums[0][slot + k] <= kMaxSquares * weights[r + k] * weights[r + k]))
          return {r + k, Fault::kBadRow};
      }
      stability = stability_term(eta, sum(0), region.diameter);
    }
    const Vec steps = Kind::kOnBox ? eta : load(ring.steps + slot);
    const auto [weighted_loss, linear] = Kind::losses(sum, steps);
    const Vec loss = weighted_loss * weights.inverse_lanes(r);
    store(losses + r, loss);
    if (notes) [[unlikely]] {
      if (batch.steps != nullptr) store(batch.steps + r, steps);
      if (batch.journal != nullptr) running.note(*batch.journal, r, eta, stability, linear);
    }
    running.add(sum(0), stability, loss, linear);
    if constexpr (Weights::kWeighted) {  // as in `charge_lazy_round`
      if (const unsigned moved = above(sum(0), Vec{}); moved != 0)
        totals.charged_eta = ring.eta[slot + 31 - static_cast<size_t>(__builtin_clz(moved))];
    }
  }

  held.put_back();
  totals.rounds += count;
  running.write(totals);
  totals.eta = rate_at(schedule, totals.rounds + 1, totals.rate_sum);
  if constexpr (!Weights::kWeighted) totals.charged_eta = ring.eta[(count - 1) % Ring::kRows];
  if constexpr (!Kind::kOnBox) set_norm(totals, norms[kLanes - 1]);
  return {count, Fault::kNone};
}

}  // namespace ftrl::detail::FTRL_ISA
