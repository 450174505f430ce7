// L2 FTRL a row at a time. Plain gradient rounds in closed form go to fused.cpp instead.
#include "kernels/dense_loop.hpp"
#include "kernels/sparse_loop.hpp"
#include "learners/l2/closed_form.hpp"
#include "learners/l2/simplex.hpp"
#include "learners/l2/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

struct ClosedFormUpdate {
  using State = Core;
  static constexpr UpdateTraits kTraits{.discounts = true, .uniform = true, .unrolled = true};

  template <class S, class Sum>
  static FTRL_INLINE void move(S shape, const State& m, const Totals& totals, auto&& x, Sum&& sum) {
    const double step = step_size(m.region, totals);
    if (m.region.kind == DomainKind::kBox) {
      x.finish(shape,
               [&](auto at) FTRL_INLINE { return stepped(at, m.region, m.start, step, sum(at)); });
    } else {  // a clip that does nothing would still delay the next prediction
      x.finish(shape,
               [&](auto at) FTRL_INLINE { return fnma(splat(step), sum(at), at.get(m.start)); });
    }
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    move(shape, m, m.totals, Target{x}, reading(m.sum));
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    charge_lazy_round(m, totals, g.squares);
    if (overflows(m, totals)) return false;
    if (m.region.kind == DomainKind::kBall) {
      set_norm(totals, shape.sum_of_squares(adding(m.sum, g)));
      move(shape, m, totals, next, reading(m.sum));
    } else {
      move(shape, m, totals, next, adding(m.sum, g));
    }
    return true;
  }
};

/// The factor on G. Until an adaptive rate has counted a gradient, G can hold only a shift on a
/// simplex, which at that rate would swamp x0.
FTRL_INLINE inline double projected_step(const Core& m, const Totals& totals) {
  return m.schedule.kind == RateKind::kSolo && totals.rate_sum == 0 ? 0 : totals.eta;
}

/// x = Proj(x0 - eta G).
struct ProjectedUpdate {
  using State = Core;
  static constexpr UpdateTraits kTraits{.discounts = true};

  template <class S, class Sum>
  static FTRL_INLINE void move(S shape, const State& m, const Totals& totals, auto&& x, Sum&& sum) {
    const Vec step = splat(-projected_step(m, totals));
    project(shape, m.region, x, m.work,
            [&](auto at) FTRL_INLINE { return fma(step, sum(at), at.get(m.start)); });
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    move(shape, m, m.totals, Target{x}, reading(m.sum));
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    charge_lazy_round(m, totals, counted_squares(m.region, g));
    if (overflows(m, totals)) return false;
    move(shape, m, totals, next, adding(m.sum, g));
    return true;
  }
};

/// The same on a simplex with no cap, where the action played shows the likely support of the next.
struct SimplexUpdate {
  using State = Core;
  static constexpr UpdateTraits kTraits{.discounts = true, .off_origin = true, .uniform = true};

  template <class At>
  static FTRL_INLINE Vec point(At at, const State& m, double eta, Vec sum) {
    return fnma(splat(eta), sum, at.get(m.start));
  }
  template <class S>
  static FTRL_INLINE void move(S shape, const State& m, double eta, Support guess, auto&& x) {
    const auto unprojected = [&](auto at) FTRL_INLINE { return point(at, m, eta, at.get(m.sum)); };
    if (project_from_guess(shape, m.region.dim, guess, x, unprojected)) return;
    shape.each(storing(x.array, unprojected));
    project_on_polytope(m.region.dim, DomainKind::kSimplex, kZeros, 1, x.array, m.work);
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    const double eta = projected_step(m, m.totals);
    const Support none = support_of(
        shape, [&](auto at) FTRL_INLINE { return point(at, m, eta, at.get(m.sum)); },
        [](auto /*at*/, Vec /*v*/) FTRL_INLINE { return Bits{}; });
    move(shape, m, eta, none, Target{x});
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    charge_lazy_round(m, totals, counted_squares(m.region, g));
    if (overflows(m, totals)) return false;
    const double eta = projected_step(m, totals);
    const Support played = support_of(
        shape, [&](auto at) FTRL_INLINE { return point(at, m, eta, adding(m.sum, g)(at)); },
        [&](auto at, Vec /*v*/) FTRL_INLINE { return at.get(m.action) > 0; });
    move(shape, m, eta, played, next);
    return true;
  }
};

/// Optimistic FTRL: x = Proj(x0 - eta (G + h)), and the certificate pays for g - h alone.
struct HintedUpdate {
  using State = L2State;
  static constexpr UpdateTraits kTraits{.hinted = true, .uniform = true, .short_rows_on_box = true};

  /// While every hint has been right, an adaptive rate is infinite.
  static FTRL_INLINE bool leads(const State& m, const Totals& totals) {
    return m.schedule.kind == RateKind::kSolo && totals.rate_sum == 0 && totals.optimistic;
  }
  template <class S>
  static FTRL_INLINE void move(S shape, const State& m, const Totals& totals, auto&& x,
                               auto&& guess) {
    if (leads(m, totals)) [[unlikely]] {
      lead(shape, m.region, m.start, x, m.work, guess);
    } else {
      ProjectedUpdate::move(shape, m, totals, x, guess);
    }
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    move(shape, m, m.totals, Target{x},
         [&](auto at) FTRL_INLINE { return at.get(m.sum) + at.get(m.hint); });
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    const double miss = counted_miss(m.region, g);
    if (leads(m, totals)) [[unlikely]] {
      totals.rate_sum = miss;
      totals.eta = solo_rate(m.schedule.scale, miss);
      totals.charged_eta = kInfinity;
      totals.stability += m.region.diameter * sqrt(miss);
    } else {
      charge_lazy_round(m, totals, miss);
    }
    totals.optimistic = true;
    if (overflows(m, totals) || too_far(totals.eta, totals.rounds, totals.squares + g.hint_squares))
      return false;
    move(shape, m, totals, next, [&](auto at) FTRL_INLINE {
      const Vec hint = read_hint(at, g.next_hint);
      return adding(m.sum, g)(at) + hint;
    });
    return true;
  }
};

struct SparseClosedForm {
  using State = Core;
  static constexpr bool kDiscounts = true;

  template <bool ForLearning>
  static FTRL_INLINE Round measure(const State& m, const Totals& totals, const SparseRow& row) {
    const double step = step_size(m.region, totals);
    return measure_entries(
        m, row, [&](size_t i) FTRL_INLINE { return stepped_entry(m, i, step); },
        [&](size_t i) FTRL_INLINE { prefetch(address_of(m.sum + i)); });
  }

  static FTRL_INLINE bool advance(const State& m, Totals& totals, const SparseRow& row,
                                  double factor, double squares) {
    charge_lazy_round(m, totals, squares);
    if (overflows(m, totals)) return false;
    // |G|^2 moves by the change in each touched entry, as a sum of two floats with an error bound.
    double high = totals.norm;
    double low = totals.norm_low;
    double moved = 0;
    const bool ball = m.region.kind == DomainKind::kBall;
    for (size_t k = 0; k < row.size; ++k) {
      double& sum = m.sum[column(row.indices, k)];
      const double before = sum;
      sum = fma(factor, row.values[k], before);
      if (!ball) continue;
      const double change = (sum - before) * (sum + before);
      const double next = high + change;
      const double taken = next - high;
      low += (high - (next - taken)) + (change - taken);
      high = next;
      moved += abs(change);
    }
    if (!ball) return true;
    totals.norm = high + low;
    totals.norm_low = low - (totals.norm - high);
    totals.norm_error += 3 * 0x1p-53 * moved;
    return true;
  }

  /// Takes |G|^2 afresh once cancellation has eaten its digits, or made it negative.
  static FTRL_INLINE bool refresh(const State& m, Totals& totals) {
    if (totals.norm_error <= 1e-10 * totals.norm) return false;
    set_norm(totals, AnyShape(m.region.dim).sum_of_squares(reading(m.sum)));
    return true;
  }
};

consteval LearnerKernels closed_form_kernels() noexcept {
  LearnerKernels table = with_sparse_update<SparseClosedForm>(kernels_for<ClosedFormUpdate>());
  table.step = exported<fused_step>;
  return table;
}

}  // namespace

const LearnerKernels kClosedFormKernels = closed_form_kernels();
const LearnerKernels kProjectedKernels = kernels_for<ProjectedUpdate>();
const LearnerKernels kSimplexKernels = kernels_for<SimplexUpdate>();
const LearnerKernels kHintedKernels = kernels_for<HintedUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
