// L2 FTRL on the reals, a box or a ball, in one pass over the gradients: picks the loop.
#include "learners/l2/pipeline.hpp"
#include "learners/l2/wide_rows.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Rows of up to this many vectors keep G in registers: in a plain batch, and otherwise.
constexpr size_t kHeldVectors = kLanes == 8 ? 2 : 4;
constexpr size_t kFewVectors = kLanes == 8 ? 1 : 2;

template <class T>
struct Type {};

/// Calls body(Type<Kind>, weights), for the next round.
template <class Body>
FTRL_INLINE inline auto with_sums(const Core& core, Body&& body) {
  const auto with_kind = [&](auto weights) FTRL_INLINE {
    if (core.region.kind == DomainKind::kBox)
      return scales_box(core) ? body(Type<ScaledBoxSums<0>>{}, weights)
                              : body(Type<BoxSums>{}, weights);
    return core.at_origin ? body(Type<RadialSums<true>>{}, weights)
                          : body(Type<RadialSums<false>>{}, weights);
  };
  return is_discounted(core) ? with_kind(RowWeights<true>(core))
                             : with_kind(RowWeights<false>(core));
}

/// Calls body(shape) for a narrow row. All shapes give the same bits.
template <size_t MostVectors, size_t Vectors = 1, class Body>
FTRL_INLINE inline auto with_narrow_shape(const Core& core, Body&& body) {
  const size_t dim = core.region.dim;
  if constexpr (Vectors > MostVectors) {
    return body(AnyShape(dim));
  } else {
    if (core.uniform && dim <= Vectors * kLanes) return body(Shape<Vectors, true>(dim));
    return with_narrow_shape<MostVectors, Vectors + 1>(core, body);
  }
}

/// Each sum of a narrow row is one chain of additions, which leaves registers for more rows at a
/// time. A wider row has two, or alone it would wait for them.
constexpr size_t kMostNarrowColumns = kLanes == 2 ? 128 : 256;
/// Unrolled shapes cost time to compile, so a discount has them only at the origin.
template <class Kind, class Weights>
constexpr size_t kUnrolled =
    kPlain<Kind, Weights> || (kTuned && Kind::kAtOrigin == Weights::kWeighted) ? kFewVectors : 0;

template <class Kind, class T, class Weights>
Stop play_rows(Core& core, const FusedBatch& batch, Weights weights) {
  constexpr bool kFastest = kPlain<Kind, Weights> && sizeof(T) == sizeof(double);
  const size_t dim = core.region.dim;
  const size_t grouped = batch.count / kLanes * kLanes;
  if (dim <= kMostNarrowColumns) {
    if (grouped == 0) return {0, Fault::kNone};
    constexpr size_t kFew = sizeof(T) == sizeof(double) ? kUnrolled<Kind, Weights> : 0;
    return with_narrow_shape<kFastest ? kHeldVectors : kFew>(core, [&](auto shape) {
      if constexpr (kPlain<Kind, Weights> && Kind::kOnBox) {
        if (is_adaptive_box(core))
          return play_groups<ScaledBoxSums<1>, T, 1>(core, batch, grouped, shape, weights);
      }
      return play_groups<Kind, T, 1>(core, batch, grouped, shape, weights);
    });
  }
  if constexpr (kFastest && kTuned) {
    if (dim <= kBlockColumns && grouped > 0 && !is_adaptive_box(core) && !batch.from_memory)
      return play_groups<Kind, T, 2>(core, batch, grouped, AnyShape(dim), weights);
  }
  return play_wide<Kind>(core, batch, exported<measure_block<Kind, T, Weights>>);
}

bool suits_play(const Core& core) {
  if (core.schedule.kind == RateKind::kSolo && core.totals.rate_sum == 0) return false;
  // A rate that falls changes the kind of sums at one round, whatever the cuts.
  if (core.region.kind == DomainKind::kBox && core.at_origin && !scales_box(core) &&
      core.schedule.kind != RateKind::kConstant)
    return false;
  return !core.may_diverge || core.totals.eta <= kSafeRate;
}

Stop play(Core& core, const FusedBatch& batch) {
  const Stop stop = with_sums(core, [&]<class Kind>(Type<Kind>, auto weights) {
    return batch.is_float ? play_rows<Kind, float>(core, batch, weights)
                          : play_rows<Kind, double>(core, batch, weights);
  });
  return stop.fault == Fault::kNone && overflows(core, core.totals) ? Stop{0, Fault::kOverflow}
                                                                    : stop;
}

template <class T>
void replay_rows(const Core& core, const FusedBatch& batch, double* sum, double* actions) {
  const Region region = core.region;
  const Broadcast start = core.start;
  const T* row = static_cast<const T*>(batch.rows);
  const double* steps = batch.steps;
  const size_t count = batch.count;
  const bool discounted = is_discounted(core);
  const std::uint64_t first = core.totals.rounds - count;
  with_shape<sizeof(T) == sizeof(double) ? 8 / kLanes : 0>(region.dim, [&]<class S>(S shape) {
    Held<S::kVectors> held{sum};
    for (size_t r = 0; r < count; ++r, row += region.dim, actions += region.dim) {
      const double weight = discounted ? next_weight(core, first + r) : 1;
      shape.each([&](auto at) FTRL_INLINE {
        at.write(actions, stepped(at, region, start, steps[r], held.get(at.i)));
        held.set(at.i, held.get(at.i) + weight * at.read(row));
      });
    }
  });
}

void replay(const Core& core, const FusedBatch& batch, double* sum, double* actions) {
  (batch.is_float ? replay_rows<float> : replay_rows<double>)(core, batch, sum, actions);
}

/// Adds a round's gradient to G, and writes the next action unless that is null.
FTRL_INLINE inline void advance_sum(const Core& core, auto shape, const double* gradient,
                                    double weight, double step, double* action) {
  const Region region = core.region;
  const Broadcast start = core.start;
  double* const sum = core.sum;
  shape.each([&](auto at) FTRL_INLINE {
    const Vec next = at.get(sum) + weight * at.read(gradient);
    at.set(sum, next);
    if (action != nullptr) at.set(action, stepped(at, region, start, step, next));
  });
}

[[gnu::noinline]] void advance_long_sum(const Core& core, const double* gradient, double weight,
                                        double step, double* action) {
  const size_t dim = core.region.dim;
  if (core.uniform) return advance_sum(core, Shape<0, true>(dim), gradient, weight, step, action);
  advance_sum(core, AnyShape(dim), gradient, weight, step, action);
}

/// Sums first, then G: unlike a batch, a single round has no snapshot to fall back on.
template <class Kind, class S, class Weights>
[[gnu::noinline]] Fault play_round(Core& core, const double* gradient, bool wants_action,
                                   double* loss, Weights weights) {
  constexpr size_t kEnd = Kind::kEnd;
  const S shape(core.region.dim);
  const double weight = weights[0];
  const double* sum = core.sum;
  const Limits<double> limits = Kind::limits(core.region, core.totals.eta);
  double found[kMostRowSums] = {};
  const size_t dim = core.region.dim;
  const auto add_block = [&](size_t first, auto block, bool is_one_chain) FTRL_INLINE {
    const Kind kind(core, first);
    Sums<kEnd> even{};
    Sums<kEnd> odd{};
    block.fold_into(
        even, is_one_chain ? even : odd,
        [&](auto at, Sums<kEnd>& into) FTRL_INLINE {
          kind.add(at, weight * at.read(gradient + first), at.get(sum + first),
                   {splat(limits.low), splat(limits.high)}, into);
        },
        [](size_t /*i*/) FTRL_INLINE {});
    if (!is_one_chain) even += odd;
    unrolled<kEnd>([&](size_t k) FTRL_INLINE { found[k] += even[k]; });
  };
  if (S::kVectors > 0 || dim <= kMostNarrowColumns) {
    add_block(0, shape, true);
  } else if constexpr (S::kVectors == 0) {
    for (size_t first = 0; first < dim; first += kBlockColumns)
      add_block(first, block_from(first, dim), false);
  }
  if (!(found[0] <= kMaxSquares * weight * weight)) return Fault::kBadRow;

  Totals totals = core.totals;
  const double suffered = count_fused_round<Kind>(core, totals, found, weights.inverse(0));
  if (overflows(core, totals)) return Fault::kOverflow;
  core.totals = totals;
  core.action_is_current = wants_action;
  *loss = suffered;

  const double step = step_size(core.region, totals);
  double* const action = wants_action ? core.action : nullptr;
  if constexpr (S::kVectors > 0) {
    advance_sum(core, shape, gradient, weight, step, action);
  } else {
    advance_long_sum(core, gradient, weight, step, action);
  }
  return Fault::kNone;
}

Fault round(Core& core, const double* gradient, bool wants_action, double* loss) {
  return with_sums(core, [&]<class Kind, class Weights>(Type<Kind>, Weights weights) {
    return with_narrow_shape<kUnrolled<Kind, Weights>>(core, [&]<class S>(S /*shape*/) {
      return play_round<Kind, S>(core, gradient, wants_action, loss, weights);
    });
  });
}

}  // namespace

bool fused_step(Core& core, const double* gradient, bool wants_action) {
  double loss = 0;
  return !ends_stretch(core) && round(core, gradient, wants_action, &loss) == Fault::kNone;
}

const FusedKernels kFusedKernels{exported<suits_play>, exported<play>, exported<replay>,
                                 exported<round>};

}  // namespace ftrl::detail::FTRL_ISA
