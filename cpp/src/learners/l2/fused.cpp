// L2 FTRL on the reals, a box or a ball, in one pass over the gradients: picks the loop.
#include "learners/l2/pipeline.hpp"
#include "learners/l2/wide_rows.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Rows of up to this many vectors keep G in registers.
constexpr size_t kHeldVectors = kLanes == 8 ? 2 : 4;
/// Under an adaptive rate, a box in the pipeline reads each row twice. Beyond this it is quicker to
/// read it once, and wait for the next rate.
constexpr size_t most_columns_read_twice(bool from_memory) { return from_memory ? 96 : 256; }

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

/// Calls body(shape). Every shape has the same order of sums, so the unrolled ones are there only
/// where they pay: `Most` vectors for the plain case, and 8 columns beside a discount or a centre.
template <class Kind, bool Weighted, size_t Most, class Body>
FTRL_INLINE inline auto with_fused_shape(const Core& core, Body&& body) {
  constexpr size_t kFewer = Kind::kAtOrigin == Weighted && kTuned ? kPadding / kLanes : 0;
  constexpr size_t kMost = Kind::kAtOrigin && !Weighted ? Most : (kFewer < Most ? kFewer : Most);
  const size_t dim = core.region.dim;
  if (!core.uniform) return body(AnyShape(dim));
  return with_short_shape<kMost>(dim, body);
}

template <class Kind, class T, class Weights>
Stop play_rows(Core& core, const FusedBatch& batch, Weights weights) {
  const bool reads_twice = Kind::kOnBox && core.schedule.kind == RateKind::kSolo;
  const bool narrow =
      core.region.dim <= (reads_twice ? most_columns_read_twice(batch.from_memory) : kBlockColumns);
  const size_t grouped = narrow ? batch.count / kLanes * kLanes : 0;
  if (grouped > 0) {
    constexpr size_t kMost = sizeof(T) == sizeof(double) ? kHeldVectors : 0;
    const Stop stop = with_fused_shape<Kind, Weights::kWeighted, kMost>(core, [&](auto shape) {
      if constexpr (Kind::kOnBox && Kind::kAtOrigin && !Weights::kWeighted) {
        if (reads_twice)
          return play_groups<ScaledBoxSums<1>, T>(core, batch, grouped, shape, weights);
      }
      return play_groups<Kind, T>(core, batch, grouped, shape, weights);
    });
    if (stop.done == batch.count || stop.fault != Fault::kNone) return stop;
  }
  return play_wide<Kind, T>(core, batch, grouped, weights);
}

bool suits_play(const Core& core) {
  if (core.schedule.kind == RateKind::kSolo && core.totals.rate_sum == 0) return false;
  if (core.region.kind == DomainKind::kBox && core.at_origin && !scales_box(core)) return false;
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

/// Sums first, then G: unlike a batch, a single round has no snapshot to fall back on.
template <class Kind, class S>
[[gnu::noinline]] Fault play_round(Core& core, S shape, const double* gradient, bool wants_action,
                                   double* loss, auto weights) {
  constexpr size_t kEnd = Kind::kEnd;
  const double weight = weights[0];
  double* sum = core.sum;
  const Limits<double> limits = Kind::limits(core.region, core.totals.eta);
  double found[kMostRowSums] = {};
  const auto add_block = [&](size_t first, auto block) FTRL_INLINE {
    const Kind kind(core, first);
    const auto sums = block.template sums<kEnd>([&](auto at, Sums<kEnd>& into) FTRL_INLINE {
      kind.add(at, weight * at.read(gradient + first), at.get(sum + first),
               {splat(limits.low), splat(limits.high)}, into);
    });
    unrolled<kEnd>([&](size_t k) FTRL_INLINE { found[k] += sums[k]; });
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
  const double suffered = count_fused_round<Kind>(core, totals, found, weights, 0);
  if (overflows(core, totals)) return Fault::kOverflow;
  core.totals = totals;
  core.action_is_current = wants_action;
  *loss = suffered;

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
  return with_sums(core, [&]<class Kind, class Weights>(Type<Kind>, Weights weights) {
    return with_fused_shape<Kind, Weights::kWeighted, kPadding / kLanes>(core, [&](auto shape) {
      return play_round<Kind>(core, shape, gradient, wants_action, loss, weights);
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
