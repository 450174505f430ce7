// The loop around a formula for regret curves. A formula has:
//
//   kSums
//   measure(shape, core, replay, next, sum)
//               Those sums over G, which next(at) advances and returns. It must call that once at
//               each position. After that, G can be read from `sum`.
//   certify(core, replay, sums, after)
//               The Curves of a vector of rounds, from their sums and what the journal has of them.
#pragma once

#include "kernels/replay.hpp"
#include "simd/exported.hpp"
#include "simd/held.hpp"

namespace ftrl::detail::FTRL_ISA {

struct TotalsAfter {
  Vec linear, stability, rate;
};

struct Curves {
  Vec comparator_loss, bound;  // the first is <G, u - p>
  Bits in_range = ~Bits{};
};

FTRL_INLINE inline Vec plain_bound(Vec divergence, const TotalsAfter& after) {
  return max(divergence, Vec{}) / after.rate + after.stability;
}

/// The sums of this many rounds are taken before any is used, so that neither loop waits long.
constexpr size_t kReplayedAtOnce = 32;

template <class Formula, class S>
[[gnu::noinline]] bool replay_rows(const Core& given, const Replay& rounds, S shape) {
  const Core core = given;  // copies that no store can alias
  const Replay replay = rounds;
  const Journal& journal = *replay.journal;
  const size_t row_bytes = core.region.dim * (replay.is_float ? sizeof(float) : sizeof(double));
  const char* row = static_cast<const char*>(replay.rows);
  const size_t ahead = replay.count * row_bytes + kPrefetchBytes;
  Held<S::kVectors> sum{replay.sum};
  Bits doubtful{};
  for (size_t first = 0; first < replay.count; first += kReplayedAtOnce) {
    const size_t left = replay.count - first;
    const size_t count = left < kReplayedAtOnce ? left : kReplayedAtOnce;
    Sums<Formula::kSums> found[kReplayedAtOnce];
    for (size_t k = 0; k < count; ++k, row += row_bytes) {
      const Vec factor = splat(journal.factor[first + k]);
      const auto next = [&](auto at) FTRL_INLINE {
        prefetch_far(address_of(row) + ahead + at.i * sizeof(double));  // or memory would be idle
        const Vec v = replay.is_float ? at.read(reinterpret_cast<const float*>(row))
                                      : at.read(reinterpret_cast<const double*>(row));
        const Vec advanced = fma(factor, v, sum.get(at.i));
        sum.set(at.i, advanced);
        return advanced;
      };
      found[k] = Formula::measure(shape, core, replay, next, sum);
    }
    for (size_t k = count; k % kLanes != 0; ++k) found[k] = found[k - 1];
    for (size_t k = 0; k < count; k += kLanes) {
      const size_t r = first + k;
      const TotalsAfter after{load(journal.linear + r), load(journal.stability + r),
                              load(journal.rate + r)};
      const Curves curves = Formula::certify(core, replay, total_stored_rows(found + k), after);
      const Vec regret = after.linear - curves.comparator_loss;
      // Beyond rounding, a regret passes its bound only where terms of the bound have underflowed.
      const Vec rounding = 0x1p-48 * (abs(after.linear) + abs(curves.comparator_loss));
      const Bits sure = curves.in_range & (regret - curves.bound <= rounding) &
                        (rounding + curves.bound < kInfinity);
      if (k + kLanes <= count) {
        doubtful |= ~sure;
        store(replay.regret + r, regret);
        store(replay.bound + r, curves.bound);
      } else {
        doubtful |= ~sure & (lane_numbers() < static_cast<double>(count - k));
        store(replay.regret + r, regret, first_lanes(count - k));
        store(replay.bound + r, curves.bound, first_lanes(count - k));
      }
    }
  }
  return !any(doubtful);
}

template <class Formula>
bool replay_by(const Core& core, const Replay& replay) {
  return with_shape<kUnrolledVectors>(
      core.region.dim, [&](auto shape) { return replay_rows<Formula>(core, replay, shape); });
}

}  // namespace ftrl::detail::FTRL_ISA
