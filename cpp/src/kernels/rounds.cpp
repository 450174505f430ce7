// The row-by-row loop that every rule shares.
#include "rules_l2.hpp"
#include "table.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

constexpr size_t kUnrolledVectors = 2;
constexpr size_t kPrefetchBytes = 4096;

template <class Body>
FTRL_INLINE auto with_rule(const Model& model, Body&& body) {
  return body(LazyRule{});
}

template <class R, class S>
__attribute__((noinline)) Stop play_rows(Model& model, S shape, DenseBatch batch, Sinks out) {
  const Model m = model;  // a copy that no store to an array can alias
  const size_t dim = m.region.dim;
  Totals totals = m.totals;
  Stop stop{0, Fault::kNone};
  for (; stop.done < batch.count; ++stop.done) {
    const size_t r = stop.done;
    const double* row = batch.rows + r * dim;
    const auto sums = shape.template sums<3>([&](auto at, Sums<3>& into) FTRL_LAMBDA {
      prefetch(address_of(row + at.i) + kPrefetchBytes);
      const Vec v = at.read(row);
      const Vec x = at.get(m.action);
      into.add(0, v, x);
      into.add(1, v, x - at.get(m.anchor));
      into.add(2, v, v);
    });
    const Round round{sums[0], sums[1], sums[2]};
    if (!(round.squares <= kMaxSquares)) {
      stop.fault = Fault::kBadRow;
      break;
    }
    if (out.actions != nullptr) {
      shape.each([&](auto at) FTRL_LAMBDA { at.write(out.actions + r * dim, at.get(m.action)); });
    }
    Totals next = totals;
    count_round(next, round);
    if (!R::advance(shape, m, next, {row, 1, round.squares})) {
      stop.fault = Fault::kOverflow;
      break;
    }
    totals = next;
    out.losses[r] = round.loss;
  }
  model.totals = totals;
  return stop;
}

Stop play(Model& model, const DenseBatch& batch, const Sinks& out) {
  return with_rule(model, [&]<class R>(R) {
    return with_shape<kUnrolledVectors>(
        model.region.dim, [&](auto shape) { return play_rows<R>(model, shape, batch, out); });
  });
}

void place(const Model& model, double* action) {
  with_shape<kUnrolledVectors>(model.region.dim, [&](auto shape) {
    if (model.rule != Rule::kLazy) return SteppedRule::place(shape, model, action);
    with_rule(model, [&]<class R>(R) { R::place(shape, model, action); });
  });
}

void project_point(const Region& region, double* point, double* work) {
  with_shape<kUnrolledVectors>(
      region.dim, [&](auto shape) { project(shape, region, point, work, reading(point)); });
}

void leader(const Region& region, Spread start, const double* sum, double* point, double* work) {
  with_shape<kUnrolledVectors>(
      region.dim, [&](auto shape) { lead(shape, region, start, point, work, reading(sum)); });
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

const RoundKernels kRounds{play, place, project_point, leader, widen, all_finite, rate};

}  // namespace ftrl::detail::FTRL_ISA
