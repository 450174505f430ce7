// Rules with the L2 regulariser.
//
// A rule has `place`, which writes the action that the state implies, and `advance`, which plays a
// round that `totals` already counts. `advance` returns false, with no array changed, on overflow.
#pragma once

#include "geometry.hpp"
#include "ledger.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The gradient of a round, factor * row, and its squared norm.
struct Gradient {
  const double* row;
  double factor, squares;
  template <class At>
  FTRL_INLINE Vec operator()(At at) const {
    return factor * at.read(row);
  }
};

/// A function of the position that adds g to G there and returns the new G.
FTRL_INLINE auto adding(double* sum, const Gradient& g) {
  return [sum, g](auto at) FTRL_LAMBDA {
    const Vec next = at.get(sum) + g(at);
    at.set(sum, next);
    return next;
  };
}

FTRL_INLINE auto reading(const double* array) {
  return [array](auto at) FTRL_LAMBDA { return at.get(array); };
}

/// Rule::kRadial and Rule::kClipped.
struct SteppedRule {
  template <class S, class Sum>
  static FTRL_INLINE void move(S shape, const Model& m, const Totals& totals, double* x,
                               Sum&& sum) {
    const double step = step_size(m.region, totals);
    shape.each([&](auto at)
                   FTRL_LAMBDA { at.set(x, stepped(at, m.region, m.start, step, sum(at))); });
  }
  template <class S>
  static FTRL_INLINE void place(S shape, const Model& m, double* x) {
    move(shape, m, m.totals, x, reading(m.sum));
  }
};

/// x = Proj(x0 - eta G).
struct LazyRule {
  template <class S, class Sum>
  static FTRL_INLINE void move(S shape, const Model& m, const Totals& totals, double* x,
                               Sum&& sum) {
    const Vec step = splat(-totals.eta);
    project(shape, m.region, x, m.work,
            [&](auto at) FTRL_LAMBDA { return fma(step, sum(at), at.get(m.start)); });
  }
  template <class S>
  static FTRL_INLINE void place(S shape, const Model& m, double* x) {
    move(shape, m, m.totals, x, reading(m.sum));
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const Model& m, Totals& totals, const Gradient& g) {
    book_lazy_round(m, totals, g.squares);
    if (overflows(m, totals)) return false;
    move(shape, m, totals, m.action, adding(m.sum, g));
    return true;
  }
};

}  // namespace ftrl::detail::FTRL_ISA
