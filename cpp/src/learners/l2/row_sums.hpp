// The few sums of a row that an L2 round needs, and the pass that takes them.
#pragma once

#include "learners/l2/closed_form.hpp"
#include "learners/l2/fused.hpp"
#include "simd/held.hpp"

namespace ftrl::detail::FTRL_ISA {

inline Broadcast from_column(Broadcast s, size_t first) {
  return {s.data + (first & s.mask), s.mask, s.first};
}

/// The weights of the rounds to come; without `Weighted`, none.
template <bool Weighted>
struct RowWeights {
  static constexpr bool kWeighted = Weighted;
  const double *weights = nullptr, *inverses = nullptr;
  explicit FTRL_INLINE RowWeights(const Core& core) {
    if constexpr (Weighted) {
      weights = core.discounting.weights + (core.totals.rounds - core.discounting.first);
      inverses = core.discounting.inverses + (core.totals.rounds - core.discounting.first);
    }
  }
  // The compiler drops a product with the constant 1.
  FTRL_INLINE double operator[](size_t r) const { return Weighted ? weights[r] : 1; }
  FTRL_INLINE double inverse(size_t r) const { return Weighted ? inverses[r] : 1; }
  // The same for a vector of rounds from r on.
  FTRL_INLINE Vec lanes(size_t r) const { return Weighted ? load(weights + r) : splat(1); }
  FTRL_INLINE Vec inverse_lanes(size_t r) const { return Weighted ? load(inverses + r) : splat(1); }
};

/// What a box's sums need of a round's rate. V holds one round, or one in each lane.
template <class V>
struct Limits {
  V low, high;
};

template <class V>
struct Losses {
  V loss, linear;  // <g, x> and <g, x - p>
};

// Each kind of sums below has `add`, which adds one vector of a row to sums [kFirst, kEnd), given G
// from before the row. Sum 0 is |g|^2. `losses` takes the finished sums and the factor on G in the
// round's action.

struct SquareSums {
  static constexpr size_t kFirst = 0, kEnd = 1;
  static constexpr bool kAtOrigin = true, kAdvances = false, kOnBox = false;
  FTRL_INLINE void add(auto /*at*/, Vec g, Vec /*sum*/, const Limits<Vec>& /*limits*/,
                       Sums<kEnd>& out) const {
    out.add(0, g, g);
  }
};

/// <g, G>, |G + g|^2 and <g, x0>. The action is x0 - step * G, so it is never formed.
template <bool AtOrigin>
struct RadialSums {
  static constexpr size_t kFirst = 0, kEnd = AtOrigin ? 3 : 4;
  static constexpr bool kAtOrigin = AtOrigin, kAdvances = true, kOnBox = false;
  Broadcast start;
  RadialSums(const Core& core, size_t first) : start(from_column(core.start, first)) {}
  template <class V>
  static FTRL_INLINE Limits<V> limits(const Region& /*region*/, V /*eta*/) {
    return {};
  }
  FTRL_INLINE void add(auto at, Vec g, Vec sum, const Limits<Vec>& /*limits*/,
                       Sums<kEnd>& out) const {
    out.add(0, g, g);
    out.add(1, g, sum);
    out.add(2, sum + g, sum + g);
    if constexpr (!AtOrigin) out.add(3, g, at.get(start));
  }
  template <class V>
  static FTRL_INLINE Losses<V> losses(auto&& sum, V step) {
    const V linear = 0.0 - step * sum(1);
    return {AtOrigin ? linear : linear + sum(3), linear};
  }
};

/// A box at the origin, where x = -eta clip(G, -upper / eta, -lower / eta). Sum 1 is <g, that
/// clip>, which spares each entry a product. With First = 1, |g|^2 is known already.
template <size_t First>
struct ScaledBoxSums {
  static constexpr size_t kFirst = First, kEnd = 2;
  static constexpr bool kAtOrigin = true, kAdvances = true, kOnBox = true;
  ScaledBoxSums(const Core& /*core*/, size_t /*first*/) {}
  template <class V>
  static FTRL_INLINE Limits<V> limits(const Region& region, V eta) {
    eta = max(eta, like(eta, __DBL_DENORM_MIN__));  // a bound may be 0, and a rate may underflow
    const V low = -region.upper.first / eta;
    return {low, region.lower.first == -region.upper.first ? -low : -region.lower.first / eta};
  }
  FTRL_INLINE void add(auto /*at*/, Vec g, Vec sum, const Limits<Vec>& limits,
                       Sums<kEnd>& out) const {
    if constexpr (First == 0) out.add(0, g, g);
    out.add(1, g, clip(sum, limits.low, limits.high));
  }
  template <class V>
  static FTRL_INLINE Losses<V> losses(auto&& sum, V eta) {
    const V loss = 0.0 - eta * sum(1);
    return {loss, loss};
  }
};

/// Whether the next round suits those. Above this rate, the limits are so small that their products
/// could underflow.
FTRL_INLINE inline bool scales_box(const Core& core) {
  const double diameter = core.region.diameter;
  return core.at_origin && (core.totals.eta <= 1e50 * min(diameter, 1.0) || diameter == 0);
}

/// Any box: <g, x> and <g, x - p>. Its limits are the rate itself.
struct BoxSums {
  static constexpr size_t kFirst = 0, kEnd = 3;
  static constexpr bool kAtOrigin = false, kAdvances = true, kOnBox = true;
  Broadcast start, anchor, lower, upper;
  BoxSums(const Core& core, size_t first)
      : start(from_column(core.start, first)),
        anchor(from_column(core.anchor, first)),
        lower(from_column(core.region.lower, first)),
        upper(from_column(core.region.upper, first)) {}
  template <class V>
  static FTRL_INLINE Limits<V> limits(const Region& /*region*/, V eta) {
    return {eta, eta};
  }
  FTRL_INLINE void add(auto at, Vec g, Vec sum, const Limits<Vec>& eta, Sums<kEnd>& out) const {
    const Vec x = clip(fnma(eta.low, sum, at.get(start)), at.get(lower), at.get(upper));
    out.add(0, g, g);
    out.add(1, g, x);
    out.add(2, g, x - at.get(anchor));
  }
  template <class V>
  static FTRL_INLINE Losses<V> losses(auto&& sum, V /*eta*/) {
    return {0.0 + sum(1), sum(2)};  // never -0, whatever the loop
  }
};

/// Whether a rate needs the norm of the row before, ahead of the pass over its own.
FTRL_INLINE inline bool is_adaptive_box(const Core& core) {
  return core.region.kind == DomainKind::kBox && core.schedule.kind == RateKind::kSolo;
}

/// At the origin, and with no discount.
template <class Kind, class Weights>
constexpr bool kPlain = Kind::kAtOrigin && !Weights::kWeighted;

/// As many rows as leave all their chains in registers.
template <class Kind, size_t Chains>
constexpr size_t kRowsTogether = [] {
  constexpr size_t kRegisters = kLanes == 8 ? 24 : 12;
  size_t rows = kLanes < 4 ? kLanes : 4;
  while (rows * (Chains * (Kind::kEnd - Kind::kFirst) + (Kind::kOnBox ? Chains : 0)) > kRegisters)
    rows /= 2;
  return rows;
}();

template <size_t Rows, size_t N>
struct RowGroup {
  Sums<N> row[Rows];
};

/// For each two vectors that a pass reads of its row k, it prefetches as many bytes from
/// at + k * gap, and then moves `at` on by `step`. With two lanes that costs a tenth, so there
/// a step of 0 turns it off.
struct Fetch {
  std::uintptr_t at;
  size_t gap, step;
};

/// The rows that a pass reads, and what it needs of their rounds.
template <class T, class Weights>
struct Pass {
  static constexpr size_t kPairBytes = 2 * kLanes * sizeof(T);

  const T* row;
  size_t dim;
  Weights weights;
  size_t round;              // of `row`, among the weights
  const double *low, *high;  // their limits
  Fetch fetch;

  /// The sums of the next rows, not yet added across the lanes. Rows taken together share each
  /// load and store of G.
  template <size_t Rows, size_t Chains, class Kind, class S>
  FTRL_INLINE RowGroup<Rows, Kind::kEnd> take(const Kind& kind, S shape, auto& held) {
    using Group = RowGroup<Rows, Kind::kEnd>;
    Limits<Vec> limits[Rows] = {};
    Vec weight[Rows];
    unrolled<Rows>([&](size_t k) FTRL_INLINE {
      if constexpr (Kind::kOnBox) limits[k] = {splat(*low++), splat(*high++)};
      weight[k] = splat(weights[round++]);
    });
    Group even{};
    Group odd{};
    shape.fold_into(
        even, Chains == 1 ? even : odd,
        [&](auto at, Group& into) FTRL_INLINE {
          Vec sum = Kind::kAdvances ? in_register(held.get(at.i)) : Vec{};
          unrolled<Rows>([&](size_t k) FTRL_INLINE {
            const Vec g = in_register(weight[k] * at.read(row + k * dim));
            kind.add(at, g, sum, limits[k], into.row[k]);
            sum += g;
          });
          if constexpr (Kind::kAdvances) held.set(at.i, sum);
        },
        [&](size_t /*i*/) FTRL_INLINE {
          if (S::kVectors > 0 || (kLanes == 2 && fetch.step == 0)) return;
          unrolled<Rows>([&](size_t k)
                             FTRL_INLINE { prefetch_bytes<kPairBytes>(fetch.at + k * fetch.gap); });
          fetch.at += fetch.step;
        });
    if constexpr (Chains > 1)
      unrolled<Rows>([&](size_t k) FTRL_INLINE { even.row[k] += odd.row[k]; });
    row += Rows * dim;
    return even;
  }
};

/// Counts a round from its sums, and returns its loss. `unweigh` undoes the round's weight.
template <class Kind>
FTRL_INLINE inline double count_fused_round(const Core& core, Totals& totals, const double* sums,
                                            double unweigh) {
  const auto [loss, linear] =
      Kind::losses([&](size_t k) FTRL_INLINE { return sums[k]; },
                   Kind::kOnBox ? totals.eta : step_size(core.region, totals));
  if constexpr (!Kind::kOnBox) set_norm(totals, sums[2]);
  count_round(totals, {loss * unweigh, linear, sums[0]});
  charge_lazy_round(core, totals, sums[0]);
  return loss * unweigh;
}

}  // namespace ftrl::detail::FTRL_ISA
