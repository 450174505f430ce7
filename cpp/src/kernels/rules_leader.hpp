// Rules with no regulariser: following the leader, and greedy gradient descent.
#pragma once

#include "rules_l2.hpp"

namespace ftrl::detail::FTRL_ISA {

struct LeaderRule {
  template <class S>
  static FTRL_INLINE void place(S shape, const Model& m, double* x) {
    lead(shape, m.region, m.start, x, m.work, reading(m.sum));
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const Model& m, Totals& totals, const Gradient& g) {
    if (overflows(m, totals)) return false;
    totals.stability += m.region.diameter * sqrt(g.squares);
    lead(shape, m.region, m.start, m.action, m.work, adding(m.sum, g));
    return true;
  }
};

/// x = Proj(x - eta_t g), where eta_t may depend on g.
struct GreedyRule {
  template <class S>
  static FTRL_INLINE bool advance(S shape, const Model& m, Totals& totals, const Gradient& g) {
    totals.rate_sum = totals.squares;
    totals.booked_eta = totals.eta = rate_at(m.schedule, totals.rounds, totals.rate_sum);
    totals.stability += 0.5 * totals.eta * g.squares;
    if (overflows(m, totals)) return false;
    const Vec step = splat(totals.eta);
    project(shape, m.region, m.action, m.work, [&](auto at) FTRL_LAMBDA {
      adding(m.sum, g)(at);
      return fnma(step, g(at), at.get(m.action));
    });
    return true;
  }
};

/// The projected running mean of z_t. With `Observed`, z is the row and the loss is |x - z|^2 / 2.
/// Otherwise the row is a gradient and z = x - g / mu.
///
/// totals.linear is the regret against the next action, kept by a recursion that never subtracts
/// two large sums. The mean is held relative to z_1 for the same reason.
template <bool Observed>
struct MeanRule {
  template <class S>
  static FTRL_INLINE bool advance(S shape, const Model& m, Totals& totals, const Gradient& g) {
    const MeanState& own = m.mean;
    const double inverse_mu = 1 / own.mu;
    const double distance =
        Observed ? g.squares : g.squares * inverse_mu * inverse_mu;  // |x - z|^2
    if (overflows(m, totals) || !(distance < 1e280)) return false;
    const auto observation = [&](auto at, Vec origin) FTRL_LAMBDA {
      return Observed ? at.read(g.row) - origin
                      : fnma(splat(inverse_mu), g(at), at.get(m.action) - origin);
    };
    if (totals.rounds == 1) {
      shape.each([&](auto at) FTRL_LAMBDA { at.set(own.origin, observation(at, Vec{})); });
    }
    const auto t = static_cast<double>(totals.rounds);
    const double share = 1 / t;
    const double weight = own.prior_weight == 0 ? share : 1 / (t + own.prior_weight);
    const double shrink = own.prior_weight == 0 ? 1 : t * weight;
    const auto target = [&](auto at) FTRL_LAMBDA {
      const Vec origin = at.get(own.origin);
      const Vec mean =
          fma(observation(at, origin) - at.get(own.mean), splat(share), at.get(own.mean));
      at.set(own.mean, mean);
      if constexpr (!Observed) adding(m.sum, g)(at);
      return shrink * (origin + mean);
    };
    const auto gain = [&](auto at, Vec from, Vec to) FTRL_LAMBDA {
      const Vec origin = at.get(own.origin);
      const Vec mean = at.get(own.mean);
      return (from - to) * ((from - origin - mean) + (to - origin - mean));
    };

    double gained = 0;
    if (m.region.kind <= DomainKind::kBox) {
      gained = shape.sum([&](auto at) FTRL_LAMBDA {
        const Vec from = at.get(m.action);
        const Vec to = clip(target(at), at.get(m.region.lower), at.get(m.region.upper));
        const Vec term = gain(at, from, to);
        at.set(m.action, to);
        return term;
      });
    } else {
      project(shape, m.region, m.action, m.work, [&](auto at) FTRL_LAMBDA {
        at.set(own.previous, at.get(m.action));
        return target(at);
      });
      gained = shape.sum(
          [&](auto at) FTRL_LAMBDA { return gain(at, at.get(own.previous), at.get(m.action)); });
    }
    totals.linear += 0.5 * t * gained;
    totals.stability += 0.5 * distance * weight;
    return true;
  }
};

}  // namespace ftrl::detail::FTRL_ISA
