#include "kernels/dense_loop.hpp"
#include "kernels/sparse_loop.hpp"
#include "learners/adagrad/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// A coordinate's rate; 0 stands for one that has seen only zeros, and so plays p.
template <class V>
FTRL_INLINE inline V coordinate_rate(V scale, V squares) {
  return squares > 0 ? solo_rate(scale, squares) : V{};
}

/// A coordinate's part of Q on a box. An infinite width times a zero gradient is NaN, which loses.
template <class V>
FTRL_INLINE inline V coordinate_stability(V rate, V g, V width) {
  return min(width * abs(g), 0.5 * rate * (g * g));
}

/// One SOLO learner for each coordinate of a box.
struct AdaGradBoxUpdate {
  using State = AdaGradState;
  using HeldArrays = Arrays<&State::squares, &State::rate, &State::charged_rate>;
  static constexpr UpdateTraits kTraits{.uniform = true, .short_rows_on_box = true};

  template <class At>
  static FTRL_INLINE Vec action(At at, const State& m, Vec rate, Vec sum) {
    return clip(fnma(rate, sum, at.get(m.start)), at.get(m.region.lower), at.get(m.region.upper));
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    shape.each([&](auto at)
                   FTRL_INLINE { at.set(x, action(at, m, at.get(m.rate), at.get(m.sum))); });
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    *m.behind_count = kAllBehind;
    Vec stability{};
    next.finish(shape, [&](auto at) FTRL_INLINE {
      const Vec v = g(at);
      const Vec before = at.get(m.squares);
      const Vec squares = fma(v, v, before);
      Vec rate = solo_rate(at.get(m.scale), squares);
      Vec charged = at.get(m.rate);
      // As a branch, so that the certificate need not wait for the divider.
      if (above(at.pad(before, 1), Vec{}) != (1U << kLanes) - 1) [[unlikely]] {
        rate = squares > 0 ? rate : Vec{};
        charged = before > 0 ? charged : rate;
      }
      const Vec sum = at.get(m.sum) + v;
      at.set(m.sum, sum);
      at.set(m.squares, squares);
      at.set(m.rate, rate);
      at.set(m.charged_rate, charged);
      stability +=
          coordinate_stability(charged, v, at.get(m.region.upper) - at.get(m.region.lower));
      return action(at, m, rate, sum);
    });
    next.tally = stability;
    return true;
  }
  template <class V>
  static FTRL_INLINE void add_tally(const State& /*m*/, Totals& totals, V /*t*/, V /*loss*/,
                                    V tally) {
    add_in_order(totals.stability, tally);
  }
};

/// x_i = m_i - rate_i G_i / (1 + nu rate_i), with the least nu >= 0 that keeps x in the ball.
struct AdaGradBallUpdate {
  using State = AdaGradState;
  static constexpr UpdateTraits kTraits{};
  static constexpr int kMostIterations = 200;

  /// The same at any scale: in mu = nu r, from a start at which no entry is beyond the radius.
  [[gnu::noinline, gnu::cold]] static void write_far_action(const State& m, double* x) {
    const AnyShape shape(m.region.dim);
    const double radius = m.region.radius;
    const auto stiffness = [&](auto at) FTRL_INLINE { return radius / at.get(m.rate); };
    double mu =
        max(0.0,
            shape.maximum([&](auto at) FTRL_INLINE { return abs(at.get(m.sum)) - stiffness(at); }));
    double length = 0;
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      const auto sums = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
        const Vec divisor = max(stiffness(at) + mu, splat(1e-300));
        const Vec offset = at.get(m.sum) / divisor;
        at.set(x, offset);
        into.add(0, offset, offset);
        into.add(1, offset, offset / divisor);
      });
      length = sqrt(sums[0]);
      if (length <= 1 + 1e-14) break;
      mu += (length - 1) * (sums[0] / sums[1]);
    }
    shape.each([&](auto at) FTRL_INLINE {
      at.set(x, fnma(splat(radius), at.get(x) / max(length, 1.0), at.get(m.start)));
    });
  }

  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    // Newton's method on 1 / |x - m| - 1 / r, which is concave in nu, climbs to the root.
    const double radius = m.region.radius;
    double nu = 0;
    double shrink = 1;
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      const auto sums = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
        const Vec rate = at.get(m.rate);
        const Vec damped = rate / fma(splat(nu), rate, splat(1));
        const Vec offset = damped * at.get(m.sum) * (1 / radius);
        at.set(x, offset);
        into.add(0, offset, offset);
        into.add(1, offset * offset, damped);
      });
      const double length = sqrt(sums[0]);
      shrink = length > 1 ? 1 / length : 1;
      if (length <= 1 + 1e-14) break;
      if (!(length < 1e40) || !in_range(sums[1])) return write_far_action(m, x);
      nu += (length - 1) * (sums[0] / sums[1]);
    }
    shape.each([&](auto at) FTRL_INLINE {
      at.set(x, fnma(splat(shrink * radius), at.get(x), at.get(m.start)));
    });
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& /*next*/) {
    if (overflows(m, totals)) return false;
    const double quadratic = shape.sum([&](auto at) FTRL_INLINE {
      const Vec v = g(at);
      const Vec played = at.get(m.rate);
      const Vec squares = fma(v, v, at.get(m.squares));
      adding(m.sum, g)(at);
      at.set(m.squares, squares);
      at.set(m.charged_rate, played);
      at.set(m.rate, coordinate_rate(at.get(m.scale), squares));
      return played > 0 ? played * (v * v) : (v != 0 ? splat(kInfinity) : Vec{});
    });
    totals.stability += min(0.5 * quadratic, m.region.diameter * sqrt(g.squares));
    write_action(shape, m, m.action);
    return true;
  }
};

struct SparseAdaGrad {
  using State = AdaGradState;

  template <bool ForLearning>
  static FTRL_INLINE Round measure(const State& m, const Totals& /*totals*/, const SparseRow& row) {
    return measure_entries(
        m, row, [&](size_t i) FTRL_INLINE { return stepped_entry(m, i, m.rate[i]); },
        [&](size_t i) FTRL_INLINE {
          prefetch(address_of(m.sum + i));
          prefetch(address_of(m.rate + i));
          prefetch(address_of(m.squares + i));
          prefetch(address_of(m.charged_rate + i));
        });
  }

  static FTRL_INLINE bool advance(const State& m, Totals& totals, const SparseRow& row,
                                  double factor, double /*squares*/) {
    if (overflows(m, totals)) return false;
    // This round charges every coordinate at its current rate. Only those just touched are behind.
    const bool all = *m.behind_count == kAllBehind;
    for (size_t k = 0; k < (all ? m.region.dim : *m.behind_count); ++k) {
      const size_t i = all ? k : static_cast<size_t>(m.behind[k]);
      if (m.charged_rate[i] != m.rate[i]) m.charged_rate[i] = m.rate[i];
    }
    *m.behind_count = row.size;
    for (size_t k = 0; k < row.size; ++k) {
      const size_t i = column(row.indices, k);
      const double g = factor * row.values[k];
      const bool first = m.squares[i] == 0;
      m.behind[k] = row.indices[k];
      m.sum[i] += g;
      m.squares[i] = fma(g, g, m.squares[i]);
      m.rate[i] = coordinate_rate(entry(m.scale, i), m.squares[i]);
      if (first) m.charged_rate[i] = m.rate[i];
      totals.stability += coordinate_stability(m.charged_rate[i], g,
                                               entry(m.region.upper, i) - entry(m.region.lower, i));
    }
    return true;
  }
};

}  // namespace

const LearnerKernels kAdaGradBoxKernels =
    with_sparse_update<SparseAdaGrad>(kernels_for<AdaGradBoxUpdate>());
const LearnerKernels kAdaGradBallKernels = kernels_for<AdaGradBallUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
