// The row-by-row loop that every rule shares.
#include "losses.hpp"
#include "rules_coordinatewise.hpp"
#include "rules_leader.hpp"
#include "rules_mirror.hpp"
#include "rules_proximal.hpp"
#include "table.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

constexpr size_t kUnrolledVectors = 2;
constexpr size_t kPrefetchBytes = 4096;

template <class Body>
FTRL_INLINE auto with_rule(const Model& model, bool hinted, Body&& body) {
  if (hinted || model.totals.optimistic) return body(HintedRule{});
  switch (model.rule) {
    case Rule::kRadial:
    case Rule::kClipped:
      return body(SteppedRule{});
    case Rule::kLazy:
      return body(LazyRule{});
    case Rule::kAdaGradBox:
      return body(AdaGradBoxRule{});
    case Rule::kAdaGradBall:
      return body(AdaGradBallRule{});
    case Rule::kElasticNet:
      return body(ElasticNetRule{});
    case Rule::kEntropy:
      return body(EntropyRule{});
    case Rule::kLeader:
      return body(LeaderRule{});
    case Rule::kProximal:
      return body(ProximalRule{});
    case Rule::kMirror:
      return body(MirrorRule{});
    case Rule::kGreedy:
      return body(GreedyRule{});
    case Rule::kQuadratic:
      return body(MeanRule<true>{});
    case Rule::kStronglyConvex:
      return body(MeanRule<false>{});
  }
  __builtin_unreachable();
}

template <class Body>
FTRL_INLINE auto with_model_shape(const Model& model, Body&& body) {
  if (!model.uniform) return body(AnyShape(model.region.dim));
  return with_shape<kUnrolledVectors, true>(model.region.dim, body);
}

template <class R>
constexpr bool kObserves = __is_same(R, MeanRule<true>);
/// The mean rules keep their own regret in totals.linear.
template <class R>
constexpr bool kLinearRegret = !kObserves<R> && !__is_same(R, MeanRule<false>);

template <class R, class S>
[[gnu::noinline]] Stop play_rows(Model& model, S shape, DenseBatch batch, Sinks out) {
  constexpr bool kIsProximal = __is_same(R, ProximalRule);
  const Model m = model;  // a copy that no store to an array can alias
  const size_t dim = m.region.dim;
  Totals totals = m.totals;
  Stop stop{0, Fault::kNone};
  Lookahead<kObserves<R>> ahead{m.action, batch.rows, address_of(batch.rows) + kPrefetchBytes};
  for (; stop.done < batch.count; ++stop.done) {
    const size_t r = stop.done;
    const double* row = batch.rows + r * dim;
    if (!ahead.finished) ahead.measure(shape, reading(m.action));
    Round round{ahead.sums[0], 0, ahead.sums[1]};
    if constexpr (kLinearRegret<R>) {
      round.linear =
          m.plain ? round.loss : shape.template sums<1>([&](auto at, Sums<1>& into) FTRL_LAMBDA {
            into.add(0, at.read(row), at.get(m.action) - at.get(m.anchor));
          })[0];
    }
    ahead.row = r + 1 < batch.count ? row + dim : row;  // after the last, any row will do
    ahead.fetch = address_of(ahead.row) + kPrefetchBytes;
    ahead.finished = false;
    if (!(round.squares <= kMaxSquares)) {
      stop.fault = Fault::kBadRow;
      break;
    }
    double factor = 1;
    const bool learns = kLinearRegret<R> && batch.labels.present;
    if (learns) {
      stop.fault =
          apply_loss(batch.labels, r, kIsProximal ? totals.intercept : 0, out, round, factor);
      if (stop.fault != Fault::kNone) break;
    }
    Gradient g{row, factor, round.squares, nullptr, 0};
    if constexpr (kObserves<R>) {
      g.squares = round.loss;  // the gradient is x - z
      round.loss *= 0.5;
    }
    if (__is_same(R, HintedRule) && batch.hints != nullptr) {
      g.next_hint = batch.hints + r * dim;
      g.hint_squares = shape.sum_of_squares([&](auto at) FTRL_LAMBDA {
        prefetch(address_of(g.next_hint + at.i) + kPrefetchBytes);
        return at.read(g.next_hint);
      });
      if (!(g.hint_squares <= kMaxSquares)) {
        stop.fault = Fault::kBadHint;
        break;
      }
    }
    if (out.actions != nullptr) {
      shape.each([&](auto at) FTRL_LAMBDA { at.write(out.actions + r * dim, at.get(m.action)); });
    }
    Totals next = totals;
    count_round(next, round);
    if (!R::advance(shape, m, next, g, ahead)) {
      stop.fault = Fault::kOverflow;
      break;
    }
    totals = next;
    if (kIsProximal && learns && m.proximal.fit_intercept)
      learn_intercept(m.proximal, totals, factor);
    out.losses[r] = round.loss;
  }
  model.totals = totals;
  if (stop.done > 0) model.adagrad.behind_count = kAllBehind;
  return stop;
}

Stop play(Model& model, const DenseBatch& batch, const Sinks& out) {
  return with_rule(model, batch.hints != nullptr, [&]<class R>(R) {
    return with_model_shape(model,
                            [&](auto shape) { return play_rows<R>(model, shape, batch, out); });
  });
}

/// Has the bits of the prediction in `play`. A bad row gives NaN.
void predict(const Model& model, const double* action, const DenseBatch& batch,
             double* predictions) {
  const size_t dim = model.region.dim;
  with_model_shape(model, [&](auto shape) {
    for (size_t r = 0; r < batch.count; ++r) {
      const double* row = batch.rows + r * dim;
      const auto sums = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_LAMBDA {
        prefetch(address_of(row + at.i) + kPrefetchBytes);
        const Vec v = at.read(row);
        into.add(0, v, at.get(action));
        into.add(1, v, v);
      });
      predictions[r] =
          sums[1] <= kMaxSquares ? sums[0] + model.totals.intercept : __builtin_nan("");
    }
  });
}

void place(const Model& model, double* action) {
  with_model_shape(model, [&](auto shape) {
    with_rule(model, false, [&]<class R>(R) {
      if constexpr (requires { R::place(shape, model, action); }) R::place(shape, model, action);
    });
  });
}

void project_point(const Region& region, double* point, double* work) {
  with_shape<kUnrolledVectors>(
      region.dim, [&](auto shape) { project(shape, region, Target{point}, work, reading(point)); });
}

void leader(const Region& region, Spread start, const double* sum, double* point, double* work) {
  with_shape<kUnrolledVectors>(region.dim, [&](auto shape) {
    lead(shape, region, start, Target{point}, work, reading(sum));
  });
}

void widen(const float* from, size_t count, double* to) {
  AnyShape(count).each([&](auto at) FTRL_LAMBDA {
    prefetch(address_of(from + at.i) + kPrefetchBytes);
    at.set(to, at.read(from));
  });
}

bool all_finite(const double* values, size_t count) {
  // Zero times anything else is NaN.
  return AnyShape(count).sum_of_squares([&](auto at)
                                            FTRL_LAMBDA { return 0.0 * at.read(values); }) == 0;
}

double rate(const Schedule& schedule, std::uint64_t round, double rate_sum) {
  return rate_at(schedule, round, rate_sum);
}

}  // namespace

const RoundKernels kRounds{play, predict, place, project_point, leader, widen, all_finite, rate};

}  // namespace ftrl::detail::FTRL_ISA
