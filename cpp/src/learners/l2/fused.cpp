// L2 FTRL on the reals, a box or a ball, in one pass over the gradients.
#include "learners/l2/round_per_lane.hpp"
#include "simd/exported.hpp"
#include "simd/held.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Rows of up to this many vectors keep G in registers.
constexpr size_t kHeldVectors = kLanes == 8 ? 2 : 4;

/// Prefetches the share of one vector of rows.
FTRL_INLINE inline void fetch_for_rows(Fetch& fetch) {
  const std::uintptr_t end = fetch.at + fetch.step * kLanes;
  for (std::uintptr_t line = fetch.at; line < end; line += 64) prefetch(line);
  fetch.at = end;
}

template <class T>
struct Type {};

template <class Body>
FTRL_INLINE inline auto with_sums(const Core& core, Body&& body) {
  if (is_radial(core)) {
    return core.at_origin ? body(Type<RadialSums<true>>{}) : body(Type<RadialSums<false>>{});
  }
  return core.at_origin ? body(Type<ClippedSums<true, 0>>{}) : body(Type<ClippedSums<false, 0>>{});
}

/// Calls body(shape). The plain case, at the origin and with no discount, has every unrolled shape.
/// Those have an order of sums of their own. In any other case each shape has the order of
/// AnyShape, so there are unrolled ones only where `Common` says that they pay, for up to 8
/// columns.
template <class Kind, bool Weighted, bool Common, class Body>
FTRL_INLINE inline auto with_fused_shape(const Core& core, size_t width, Body&& body) {
  const size_t dim = core.region.dim;
  if constexpr (Kind::kAtOrigin && !Weighted) {
    if (core.at_origin && dim == width) return with_shape<kHeldVectors>(dim, body);
  } else if constexpr (kTuned && Common && Kind::kAtOrigin == Weighted) {
    if (core.uniform && dim <= kLanes) return body(Shape<1, true>(dim));
    if constexpr (kLanes < 8) {
      if (core.uniform && dim <= 2 * kLanes) return body(Shape<2, true>(dim));
    }
  }
  return body(AnyShape(width));
}

/// A group of wider rows would read past what has been prefetched.
constexpr size_t kMostGroupedColumns = 256;

/// As many rows as leave both accumulators of each of their sums in registers.
constexpr size_t group_rows(size_t sums) {
  constexpr size_t kRegisters = kLanes == 8 ? 24 : 12;
  size_t rows = kLanes < 4 ? kLanes : 4;
  while (2 * rows * sums > kRegisters) rows /= 2;
  return rows;
}

template <size_t Rows, size_t N>
struct RowGroup {
  Sums<N> row[Rows];
};

template <class Kind, class T, class S>
[[gnu::noinline]] void measure_tile(const Core& core, const Tile& tile, S shape, const double* eta,
                                    RowSums out, auto weights) {
  constexpr size_t kEnd = Kind::kEnd;
  const Kind kind(core, tile.first);
  const size_t dim = core.region.dim;
  const size_t count = tile.count;
  const bool partial = S::kVectors == 0 && tile.width < dim;
  const bool grouped = kTuned && !partial && tile.width <= kMostGroupedColumns;
  Fetch fetch = tile.fetch;
  const T* row = static_cast<const T*>(tile.rows) + tile.first;
  Held<S::kVectors> held{core.sum + tile.first};
  const T* next_tile = row + tile.width;
  size_t taken = 0;

  // Rows taken together share the loop, and each load and store of G.
  const auto next_rows = [&]<size_t Rows>(RowGroup<Rows, kEnd> zeros) FTRL_INLINE {
    Vec rate[Rows] = {};
    if constexpr (Kind::kUsesRate) {
      unrolled<Rows>([&](size_t k) FTRL_INLINE { rate[k] = splat(*eta++); });
    }
    Vec weight[Rows];
    unrolled<Rows>([&](size_t k) FTRL_INLINE { weight[k] = splat(weights[taken++]); });
    const auto add = [&](auto at, RowGroup<Rows, kEnd>& into) FTRL_INLINE {
      Vec sum = held.get(at.i);
      unrolled<Rows>([&](size_t k) FTRL_INLINE {
        prefetch(fetch.at);
        fetch.at += fetch.step;
        const Vec g = weight[k] * at.read(row + k * dim);
        kind.add(at, g, sum, rate[k], into.row[k]);
        sum += g;
      });
      if constexpr (Kind::kAdvances) held.set(at.i, sum);
    };
    const auto sums = shape.fold(zeros, add, [](auto& into, const auto& from) FTRL_INLINE {
      unrolled<Rows>([&](size_t k) FTRL_INLINE { into.row[k] += from.row[k]; });
    });
    row += Rows * dim;
    return sums;
  };
  const auto next_row = [&]() FTRL_INLINE { return next_rows(RowGroup<1, kEnd>{}).row[0]; };

  size_t r = 0;
  for (; grouped && r + kLanes <= count; r += kLanes) {
    Sums<kEnd> sums;
    if constexpr (S::kVectors > 0) {
      sums = total_rows<kLanes, kEnd>(next_row);
    } else {
      constexpr size_t kRows = group_rows(kEnd);
      Sums<kEnd> groups[kLanes / kRows];
#pragma GCC unroll 1
      for (auto& group : groups) {
        const auto found = next_rows(RowGroup<kRows, kEnd>{});
        const Sums<kEnd>* next = found.row;
        group = total_rows<kRows, kEnd>([&]() FTRL_INLINE { return *next++; });
      }
      const Sums<kEnd>* next = groups;
      sums = total_rows<kLanes, kEnd, kRows>([&]() FTRL_INLINE { return *next++; });
    }
    unrolled<kEnd>([&](size_t k) FTRL_INLINE {
      if (k >= Kind::kFirst) store(out.data + k * out.pitch + r, sums.part[k]);
    });
  }
  for (; r < count; ++r) {
    if (partial) {
      fetch = {address_of(r + 1 < count ? row + dim : next_tile), kLanes * sizeof(T)};
    }
    const Sums<kEnd> sums = next_row();
    unrolled<kEnd>([&](size_t k) FTRL_INLINE {
      if (k >= Kind::kFirst) out.data[k * out.pitch + r] = sums[k];
    });
  }
  if constexpr (Kind::kAdvances) held.put_back();
}

template <class T, bool Weighted>
void measure_rows(const Core& core, const Tile& tile, Pass pass, const double* eta, RowSums out,
                  RowWeights<Weighted> weights) {
  const auto with = [&]<class Kind>(Type<Kind>) {
    with_fused_shape<Kind, Weighted, sizeof(T) == sizeof(double)>(
        core, tile.width,
        [&](auto shape) { measure_tile<Kind, T>(core, tile, shape, eta, out, weights); });
  };
  if (pass == Pass::kSquares) return with(Type<SquareSums>{});
  if constexpr (kTuned && !Weighted) {
    if (pass == Pass::kRest && !is_radial(core) && core.at_origin)
      return with(Type<ClippedSums<true, 1>>{});
  }
  with_sums(core, with);
}

void measure(const Core& core, const Tile& tile, Pass pass, const double* eta, RowSums out) {
  with_weights(core, [&](auto weights) {
    tile.is_float ? measure_rows<float>(core, tile, pass, eta, out, weights)
                  : measure_rows<double>(core, tile, pass, eta, out, weights);
  });
}

void rates(const Core& core, const double* squares, size_t count, double* eta, Fetch fetch) {
  const Schedule schedule = core.schedule;
  const std::uint64_t next_round = core.totals.rounds + 1;
  if (schedule.kind == RateKind::kSolo) {
    double sum = core.totals.rate_sum;
    eta[0] = sum;
    // The roots trail the running sum, whose additions would otherwise leave the divider idle.
    constexpr size_t kLag = 32;
    const auto to_rates = [&](size_t r) FTRL_INLINE {
      store(eta + r, solo_rate(splat(schedule.scale), load(eta + r)));
    };
    size_t r = 0;
    for (; r + kLanes <= count; r += kLanes) {
      fetch_for_rows(fetch);
      unrolled<kLanes>([&](size_t k) FTRL_INLINE { eta[r + k + 1] = sum += squares[r + k]; });
      if (r >= kLag) to_rates(r - kLag);
    }
    const size_t converted = r < kLag ? 0 : r - kLag;
    for (; r < count; ++r) eta[r + 1] = sum += squares[r];
    for (r = converted; r < count; r += kLanes) to_rates(r);
    eta[count] = solo_rate(schedule.scale, sum);
  } else if (schedule.kind == RateKind::kConstant) {
    for (size_t r = 0; r <= count; r += kLanes) store(eta + r, splat(schedule.scale));
  } else if (schedule.kind == RateKind::kInverseSqrt) {
    Vec round = static_cast<double>(next_round) + lane_numbers();
    for (size_t r = 0; r <= count; r += kLanes, round += static_cast<double>(kLanes)) {
      store(eta + r, inverse_sqrt_rate(schedule.scale, round));
    }
  } else if (is_discounted(core)) {
    const double* factors = schedule.table + (core.totals.rounds - schedule.first);
    for (size_t r = 0; r <= count; r += kLanes) store(eta + r, schedule.scale * load(factors + r));
  } else {
    for (size_t r = 0; r <= count; ++r) eta[r] = rate_at(schedule, next_round + r, 0);
  }
  eta[0] = core.totals.eta;
}

void add_to_totals(Core& core, RowSums sums, size_t count, double* eta, BlockSinks out,
                   Fetch fetch) {
  set_charged_rate(core, sums.data, eta, count);
  core.totals.eta = eta[count];
  RunningTotals running(core, is_radial(core), core.at_origin, out);
  with_weights(core, [&](auto weights) FTRL_INLINE {
    AnyShape(count).each([&](auto at) FTRL_INLINE {
      const auto sum = [&](size_t k)
                           FTRL_INLINE { return at.pad(at.get(sums.data + k * sums.pitch), 0); };
      fetch_for_rows(fetch);
      Vec steps = at.pad(at.get(eta), 1);
      at.write(out.losses, running.add(sum, steps, weights, at.i));
      at.set(eta, steps);
    });
  });
  running.close(core.totals, count, sums.data[2 * sums.pitch + count - 1]);
}

template <size_t Dim = kMostLaneColumns>
void round_per_lane(Core& core, const Tile& tile, double* squares, double* eta, BlockSinks out) {
  if constexpr (Dim > 1) {
    if (core.region.dim < Dim) return round_per_lane<Dim - 1>(core, tile, squares, eta, out);
  }
  if (core.schedule.kind != RateKind::kSolo) rates(core, nullptr, tile.count, eta, {});
  const auto play = [&](const auto* rows) {
    if (is_radial(core)) {
      play_round_per_lane<RadialSums<true>, Dim>(core, rows, tile.count, squares, eta, out);
    } else {
      play_round_per_lane<ClippedSums<true, 1>, Dim>(core, rows, tile.count, squares, eta, out);
    }
  };
  tile.is_float ? play(static_cast<const float*>(tile.rows))
                : play(static_cast<const double*>(tile.rows));
}

template <class T>
void replay_rows(const Core& core, const Tile& tile, const double* steps, double* sum,
                 double* actions) {
  const Region region = core.region;
  const Broadcast start = core.start;
  const T* row = static_cast<const T*>(tile.rows);
  const bool discounted = is_discounted(core);
  const std::uint64_t first = core.totals.rounds - tile.count;
  with_shape<sizeof(T) == sizeof(double) ? 8 / kLanes : 0>(region.dim, [&]<class S>(S shape) {
    Held<S::kVectors> held{sum};
    for (size_t r = 0; r < tile.count; ++r, row += region.dim, actions += region.dim) {
      const double weight = discounted ? next_weight(core, first + r) : 1;
      shape.each([&](auto at) FTRL_INLINE {
        at.write(actions, stepped(at, region, start, steps[r], held.get(at.i)));
        held.set(at.i, held.get(at.i) + weight * at.read(row));
      });
    }
  });
}

void replay(const Core& core, const Tile& tile, const double* steps, double* sum, double* actions) {
  (tile.is_float ? replay_rows<float> : replay_rows<double>)(core, tile, steps, sum, actions);
}

/// Sums first, then G: unlike a batch, a single round has no snapshot to fall back on.
template <class Kind, class S>
[[gnu::noinline]] Fault play_round(Core& core, S shape, const double* gradient, bool wants_action,
                                   double* loss, auto weights) {
  constexpr size_t kEnd = Kind::kEnd;
  const double weight = weights[0];
  double* sum = core.sum;
  double found[kSumsPerRow] = {};
  const auto add_block = [&](size_t first, auto block) FTRL_INLINE {
    const Kind kind(core, first);
    const Vec eta = splat(core.totals.eta);
    const auto sums = block.template sums<kEnd>([&](auto at, Sums<kEnd>& into) FTRL_INLINE {
      kind.add(at, weight * at.read(gradient + first), at.get(sum + first), eta, into);
    });
    unrolled<kEnd>([&](size_t k)
                       FTRL_INLINE { found[k] = first == 0 ? sums[k] : found[k] + sums[k]; });
  };
  if constexpr (S::kVectors > 0) {
    add_block(0, shape);
  } else {
    for (size_t first = 0, dim = core.region.dim; first < dim; first += kBlockColumns) {
      add_block(first, AnyShape(dim - first < kBlockColumns ? dim - first : kBlockColumns));
    }
  }
  if (!(found[0] <= kMaxSquares * weight * weight)) return Fault::kBadRow;

  Totals totals = core.totals;
  Round round{found[1], core.at_origin ? found[1] : found[2], found[0]};
  if constexpr (!Kind::kUsesRate) {
    round.linear = 0.0 - step_size(core.region, totals) * found[1];
    round.loss = core.at_origin ? round.linear : round.linear + found[3];
    set_norm(totals, found[2]);
  }
  round.loss *= weights.inverse(0);
  count_round(totals, round);
  charge_lazy_round(core, totals, round.squares);
  if (overflows(core, totals)) return Fault::kOverflow;
  core.totals = totals;
  core.action_is_current = wants_action;
  *loss = round.loss;

  const double step = step_size(core.region, totals);
  const Region region = core.region;
  const Broadcast start = core.start;
  double* action = core.action;
  shape.each([&](auto at) FTRL_INLINE {
    const Vec next = at.get(sum) + weight * at.read(gradient);
    at.set(sum, next);
    if (wants_action) at.set(action, stepped(at, region, start, step, next));
  });
  return Fault::kNone;
}

Fault round(Core& core, const double* gradient, bool wants_action, double* loss) {
  return with_sums(core, [&]<class Kind>(Type<Kind>) {
    return with_weights(core, [&]<bool Weighted>(RowWeights<Weighted> weights) {
      return with_fused_shape<Kind, Weighted, true>(core, core.region.dim, [&](auto shape) {
        return play_round<Kind>(core, shape, gradient, wants_action, loss, weights);
      });
    });
  });
}

}  // namespace

bool fused_step(Core& core, const double* gradient, bool wants_action) {
  double loss = 0;
  return !ends_stretch(core) && round(core, gradient, wants_action, &loss) == Fault::kNone;
}

const FusedKernels kFusedKernels{kLanes,
                                 exported<measure>,
                                 exported<rates>,
                                 exported<add_to_totals>,
                                 exported<round_per_lane<>>,
                                 exported<replay>,
                                 exported<round>};

}  // namespace ftrl::detail::FTRL_ISA
