// Exponential weights, for Hedge and for mirror descent.
#pragma once

#include "kernels/update.hpp"
#include "learners/entropy/state.hpp"
#include "simd/elementary.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The least and the largest entry of a gradient, and the least of a sum, lane by lane.
struct Extremes {
  Vec low, high, least;
};

template <class S, class Values>
FTRL_INLINE inline Extremes extremes(S shape, Values&& values) {
  const auto merge = [](Extremes& into, const Extremes& from) FTRL_INLINE {
    into = {min(into.low, from.low), max(into.high, from.high), min(into.least, from.least)};
  };
  return shape.fold(
      Extremes{splat(kInfinity), splat(-kInfinity), splat(kInfinity)},
      [&](auto at, Extremes& into) FTRL_INLINE {
        const Extremes v = values(at);
        merge(into,
              {at.pad(v.low, kInfinity), at.pad(v.high, -kInfinity), at.pad(v.least, kInfinity)});
      },
      merge);
}

/// x is proportional to prior * exp(-eta * a sum). Weights are always rebuilt from the sum, so one
/// that has underflowed can recover.
struct ExponentialWeights {
  using State = EntropyState;

  /// ln(weight), up to a constant. eta may be infinite.
  template <class At>
  static FTRL_INLINE Vec logit(At at, const State& m, double eta, Vec behind) {
    const Vec prior = at.get(m.log_prior);
    return at.pad(behind > 0 ? fnma(splat(eta), behind, prior) : prior, -kInfinity);
  }

  /// The weights were exp(logit - top), and added up to `mass`.
  struct Weighing {
    double top, mass;
  };

  struct Unseen {
    FTRL_INLINE void operator()(Vec /*exponent*/, Vec /*weight*/) const {}
  };

  /// Each vector of weights is shown to see(logit - top, weight).
  template <class S, class Sum, class See = Unseen>
  static FTRL_INLINE Weighing move(S shape, const State& m, double eta, double least, auto&& target,
                                   Sum&& sum, See see = {}) {
    double* x = target.array;
    const auto logits = [&](auto at) FTRL_INLINE { return logit(at, m, eta, sum(at) - least); };
    const auto weigh = [&](auto&& shifted) FTRL_INLINE {
      return shape.sum([&](auto at) FTRL_INLINE {
        const Vec exponent = shifted(at);
        const Vec weight = exponential(exponent).value();
        see(exponent, weight);
        at.set(x, weight);
        return weight;
      });
    };
    double top = 0;
    double mass = 0;
    if (m.log_prior.mask == 0) {  // a uniform prior is held as 0, so the largest logit is 0
      mass = weigh(logits);
    } else {
      top = shape.maximum(storing(x, logits));
      mass = weigh([&](auto at) FTRL_INLINE { return at.get(x) - top; });
    }
    const double scale = 1 / mass;
    target.finish(shape, [&](auto at) FTRL_INLINE { return scale * at.get(x); });
    return {top, mass};
  }
};

}  // namespace ftrl::detail::FTRL_ISA
