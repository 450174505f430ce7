// The few sums of a row that an L2 round needs, and how a vector of rounds is added to the totals.
#pragma once

#include "learners/l2/closed_form.hpp"
#include "learners/l2/fused.hpp"

namespace ftrl::detail::FTRL_ISA {

inline Broadcast from_column(Broadcast s, size_t first) {
  return {s.data + (first & s.mask), s.mask, s.first};
}

/// The weights of the rounds to come; without `Weighted`, none.
template <bool Weighted>
struct RowWeights {
  const double *weights = nullptr, *inverses = nullptr;
  explicit FTRL_INLINE RowWeights(const Core& core) {
    if constexpr (Weighted) {
      weights = core.discounting.weights + (core.totals.rounds - core.discounting.first);
      inverses = core.discounting.inverses + (core.totals.rounds - core.discounting.first);
    }
  }
  /// The compiler drops a product with the constant 1.
  FTRL_INLINE double operator[](size_t r) const { return Weighted ? weights[r] : 1; }
  FTRL_INLINE double inverse(size_t r) const { return Weighted ? inverses[r] : 1; }
  /// The losses that rounds suffered, from those of their weighted gradients. Lane k of `v` belongs
  /// to round r + k.
  FTRL_INLINE Vec unweigh_lanes(size_t r, Vec v) const {
    return Weighted ? load(inverses + r) * v : v;
  }
};

template <class Body>
FTRL_INLINE inline auto with_weights(const Core& core, Body&& body) {
  return is_discounted(core) ? body(RowWeights<true>(core)) : body(RowWeights<false>(core));
}

// Each kind of row sums below adds one vector of a row to its sums, given G from before the row.

struct SquareSums {
  static constexpr size_t kFirst = 0, kEnd = 1;
  static constexpr bool kAdvances = false, kUsesRate = false;
  static constexpr bool kAtOrigin = true;  // it serves elsewhere too
  SquareSums(const Core& /*core*/, size_t /*first*/) {}
  template <class At>
  FTRL_INLINE void add(At /*at*/, Vec g, Vec /*sum*/, Vec /*eta*/, Sums<kEnd>& out) const {
    out.add(0, g, g);
  }
};

/// |g|^2, <g, G>, |G + g|^2 and <g, x0>. The action is a multiple of G, so it is never formed.
template <bool AtOrigin>
struct RadialSums {
  static constexpr size_t kFirst = 0, kEnd = AtOrigin ? 3 : 4;
  static constexpr bool kAtOrigin = AtOrigin, kAdvances = true, kUsesRate = false;
  Broadcast start;
  RadialSums(const Core& core, size_t first) : start(from_column(core.start, first)) {}
  template <class At>
  FTRL_INLINE void add(At at, Vec g, Vec sum, Vec /*eta*/, Sums<kEnd>& out) const {
    out.add(0, g, g);
    out.add(1, g, sum);
    out.add(2, sum + g, sum + g);
    if constexpr (!AtOrigin) out.add(3, g, at.get(start));
  }
};

/// |g|^2 unless First is 1, <g, x> and <g, x - p>.
template <bool AtOrigin, size_t First>
struct ClippedSums {
  static constexpr size_t kFirst = First, kEnd = AtOrigin ? 2 : 3;
  static constexpr bool kAtOrigin = AtOrigin, kAdvances = true, kUsesRate = true;
  Broadcast start, anchor, lower, upper;
  Vec low, high;  // the bounds of -x
  ClippedSums(const Core& core, size_t first)
      : start(from_column(core.start, first)),
        anchor(from_column(core.anchor, first)),
        lower(from_column(core.region.lower, first)),
        upper(from_column(core.region.upper, first)),
        low(-load(upper.data)),
        high(-load(lower.data)) {}
  template <class At>
  FTRL_INLINE void add(At at, Vec g, Vec sum, Vec eta, Sums<kEnd>& out) const {
    if constexpr (First == 0) out.add(0, g, g);
    if constexpr (AtOrigin) {
      out.subtract(1, g, clip(eta * sum, low, high));
    } else {
      const Vec x = clip(fnma(eta, sum, at.get(start)), at.get(lower), at.get(upper));
      out.add(1, g, x);
      out.add(2, g, x - at.get(anchor));
    }
  }
};

/// As `charge_lazy_round` leaves it after these rounds.
FTRL_INLINE inline void set_charged_rate(Core& core, const double* squares, const double* eta,
                                         size_t count) {
  while (is_discounted(core) && count > 0 && squares[count - 1] == 0) --count;
  if (count > 0) core.totals.charged_eta = eta[count - 1];
}

/// Adds rounds to the totals in order, a vector at a time. Lanes past the last round have sums of
/// 0.
class RunningTotals {
 public:
  FTRL_INLINE RunningTotals(const Core& core, bool radial, bool at_origin, BlockSinks out)
      : out_(out),
        radial_(radial),
        at_origin_(at_origin),
        ball_(radial && core.region.kind == DomainKind::kBall),
        radius_(core.region.radius),
        diameter_(core.region.diameter),
        norms_(splat(core.totals.norm)),
        losses_{core.totals.loss, core.totals.linear},
        certificate_{core.totals.squares, core.totals.stability} {}

  /// sum(k) is sum k of the rounds from r on. Returns their losses, and turns their rates into step
  /// sizes.
  template <class Sum>
  FTRL_INLINE Vec add(Sum&& sum, Vec& step, auto weights, size_t r) {
    const auto noted = [&](Journal::Entries Journal::* entries) FTRL_INLINE {
      return out_.journal == nullptr ? nullptr : out_.journal->*entries + out_.first + r;
    };
    if (out_.journal != nullptr) [[unlikely]]
      store(noted(&Journal::rate), step);
    add_in_order(certificate_, sum(0), stability_term(step, sum(0), diameter_),
                 noted(&Journal::stability));
    Vec loss = sum(1);
    Vec linear = at_origin_ ? loss : sum(2);
    if (ball_) {
      step = ball_step(step, shift_in(norms_, sum(2)), radius_);
      norms_ = sum(2);
    }
    if (radial_) {
      linear = 0.0 - step * loss;
      loss = at_origin_ ? linear : linear + sum(3);
    }
    loss = weights.unweigh_lanes(r, loss);
    add_in_order(losses_, loss, linear, noted(&Journal::linear));
    return loss;
  }

  /// `norm` is the last round's sum 2.
  FTRL_INLINE void close(Totals& totals, size_t rounds, double norm) const {
    totals.rounds += rounds;
    totals.loss = losses_[0];
    totals.linear = losses_[1];
    totals.rate_sum = totals.squares = certificate_[0];
    totals.stability = certificate_[1];
    if (radial_) set_norm(totals, norm);
  }

 private:
  BlockSinks out_;
  bool radial_, at_origin_, ball_;
  double radius_, diameter_;
  Vec norms_;
  Pair losses_, certificate_;
};

}  // namespace ftrl::detail::FTRL_ISA
