// Solving with the factor A = U' D U, and adding a row to it, by Givens rotations without roots.
#pragma once

#include "learners/ridge/state.hpp"
#include "simd/loops.hpp"

namespace ftrl::detail::FTRL_ISA {

/// The kLanes rows of U from row j on, where j is a multiple of kLanes.
class RowBlock {
 public:
  FTRL_INLINE RowBlock(const RidgeState& m, size_t j) {
    const size_t start = j / kPadding * kPadding;
    pitch_ = m.width - start;
    origin_ = m.factor + start * (m.width + pitch_ + kPadding) / 2 + (j - start) * pitch_ - start;
  }
  /// Where row j + i meets this column.
  FTRL_INLINE double* operator()(size_t i, size_t column) const {
    return origin_ + i * pitch_ + column;
  }

 private:
  double* origin_;
  size_t pitch_;
};

/// One block's part in solving U' v = a, and in adding a to the factor with a weight: row i is to
/// become keep[i] * row + gain[i] * (what is left of a when it gets there).
struct Elimination {
  Vec found[kLanes];  // each entry of v, in every lane
  Vec left[kLanes];   // of a, on the diagonal block. The last is v
  Vec keep, gain;

  /// Adds v_i^2 / D_i to `leverage`, which ends as q = a' A^-1 a.
  FTRL_INLINE Elimination(const RidgeState& m, size_t j, const double* a, double weight,
                          double& leverage) {
    const RowBlock block(m, j);
    Vec v = load(a + j);
    Vec before = splat(leverage);
    double entries[kLanes];  // v again: a chain of scalars waits for no shuffle
    unrolled<kLanes>([&](size_t i) FTRL_INLINE { entries[i] = a[j + i]; });
    unrolled<kLanes>([&](size_t i) FTRL_INLINE {
      left[i] = v;
      found[i] = splat(entries[i]);
      leverage = fma(entries[i] * m.variances[j + i], entries[i], leverage);
      if (i + 1 == kLanes) return;
      unrolled<kLanes>([&](size_t k) FTRL_INLINE {
        if (k > i) entries[k] = fma(-entries[i], *block(i, j + k), entries[k]);
      });
      v = fnma(found[i], load(block(i, j)), v);
      before = blend(first_lanes(i + 1), before, splat(leverage));
    });
    const Vec scaled = v * load(m.variances + j);
    const Vec grown = fma(splat(weight), fma(scaled, v, before), splat(1));
    keep = fma(splat(weight), before, splat(1)) / grown;
    gain = weight * scaled / grown;
  }
};

/// What the rows so far say of a new row a.
struct Verdict {
  double prediction;  // <x, a>
  double leverage;    // q
};

/// Uses up `a`, whose entry past the unknowns is 0. Changes no state.
FTRL_INLINE inline Verdict judge(const RidgeState& m, double* a) {
  double leverage = 0;
  for (size_t j = 0; j < m.unknowns; j += kLanes) {
    const RowBlock block(m, j);
    const Elimination e(m, j, a, 1, leverage);
    store(a + j, e.left[kLanes - 1]);
    for (size_t k = j + kLanes; k <= m.unknowns; k += kLanes) {
      Vec rest = load(a + k);
      unrolled<kLanes>([&](size_t i)
                           FTRL_INLINE { rest = fnma(e.found[i], load(block(i, k)), rest); });
      store(a + k, rest);
    }
  }
  return {0.0 - a[m.unknowns], leverage};
}

/// Adds a row to the factor, a block at a time, and judges it in the same pass.
class Addition {
 public:
  /// It uses up `a`, which is as for `judge`.
  FTRL_INLINE Addition(const RidgeState& m, double* a, double y, double weight)
      : a_(a),
        weight_(weight),
        label_(lane_numbers() == static_cast<double>(m.unknowns % kLanes) ? splat(y) : Vec{}) {}

  /// Finds the rotations of the block at j, and makes them on the diagonal.
  FTRL_INLINE void begin_block(const RidgeState& m, size_t j) {
    const RowBlock block(m, j);
    const Elimination e(m, j, a_, weight_, leverage_);
    store(m.variances + j, load(m.variances + j) * e.keep);
    store(a_ + j, e.left[kLanes - 1]);
    keep_ = e.keep;
    const Vec label = j + kLanes > m.unknowns ? label_ : Vec{};
    unrolled<kLanes>([&](size_t i) FTRL_INLINE {
      found_[i] = e.found[i];
      gain_[i] = splat(e.gain[i]);
      if (i + 1 == kLanes) return;
      const Vec row = fma(gain_[i], e.left[i] + label, keep_[i] * load(block(i, j)));
      store(block(i, j), blend(first_lanes(i + 1), Vec{}, row));
    });
  }

  /// Whether `keep` is so near 1 that a form with one product fewer is as accurate.
  [[nodiscard]] FTRL_INLINE bool is_gentle() const { return above(splat(0.5), keep_) == 0; }

  /// Rotates the block's entries at column k.
  template <bool Gentle>
  FTRL_INLINE void rotate(Vec (&entries)[kLanes], size_t k, bool holds_z) const {
    const Vec label = holds_z ? label_ : splat(-0.0);  // the compiler drops a sum with -0
    Vec rest = load(a_ + k);
    unrolled<kLanes>([&](size_t i) FTRL_INLINE {
      const Vec before = rest;
      rest = fnma(found_[i], entries[i], rest);
      entries[i] = Gentle ? fma(gain_[i], rest + label, entries[i])
                          : fma(gain_[i], before + label, keep_[i] * entries[i]);
    });
    store(a_ + k, rest);
  }

  [[nodiscard]] FTRL_INLINE Verdict verdict(const RidgeState& m) const {
    return {0.0 - a_[m.unknowns], leverage_};
  }

 private:
  double* a_;
  double weight_;
  Vec label_;  // kept out of `a`, so that the prediction loses no digits to it
  double leverage_ = 0;
  Vec keep_{}, found_[kLanes]{}, gain_[kLanes]{};
};

template <bool Gentle>
FTRL_INLINE inline void rotate_beyond_diagonal(const RidgeState& m, size_t j,
                                               const auto&... additions) {
  const RowBlock block(m, j);
  const auto rotate_at = [&](size_t k, bool holds_z) FTRL_INLINE {
    Vec entries[kLanes];
    unrolled<kLanes>([&](size_t i) FTRL_INLINE { entries[i] = load(block(i, k)); });
    (additions.template rotate<Gentle>(entries, k, holds_z), ...);
    unrolled<kLanes>([&](size_t i) FTRL_INLINE { store(block(i, k), entries[i]); });
  };
  const size_t last = m.unknowns / kLanes * kLanes;
  for (size_t k = j + kLanes; k < last; k += kLanes) rotate_at(k, false);
  if (j < last) rotate_at(last, true);
}

FTRL_INLINE inline void finish_block(const RidgeState& m, size_t j, const Addition& only) {
  only.is_gentle() ? rotate_beyond_diagonal<true>(m, j, only)
                   : rotate_beyond_diagonal<false>(m, j, only);
}

/// The stores take most of the time, so two rows share them. That changes no bit.
FTRL_INLINE inline void finish_block(const RidgeState& m, size_t j, const Addition& first,
                                     const Addition& second) {
  if (first.is_gentle() && second.is_gentle())
    return rotate_beyond_diagonal<true>(m, j, first, second);
  finish_block(m, j, first);
  finish_block(m, j, second);
}

/// Takes one row, or two, through the blocks from j on.
FTRL_INLINE inline void rotate_in(const RidgeState& m, size_t j, auto&... additions) {
  for (; j < m.unknowns; j += kLanes) {
    (additions.begin_block(m, j), ...);
    finish_block(m, j, additions...);
  }
}

/// Solves U x = z. Past the unknowns, x is left with -1 and then zeros.
FTRL_INLINE inline void solve_backward(const RidgeState& m, double* x) {
  for (size_t k = 0; k < m.width; k += kLanes) store(x + k, Vec{});
  x[m.unknowns] = -1;
  for (size_t j = (m.unknowns - 1) / kLanes * kLanes + kLanes; j > 0;) {
    j -= kLanes;
    const RowBlock block(m, j);
    Vec sums[kLanes] = {};
    for (size_t k = j + kLanes; k <= m.unknowns; k += kLanes)
      unrolled<kLanes>([&](size_t i)
                           FTRL_INLINE { sums[i] = fma(load(block(i, k)), load(x + k), sums[i]); });
    for (size_t i = kLanes; i-- > 0;) {
      double rest = x[j + i] - total(sums[i]);
      for (size_t k = j + kLanes - 1; k > j + i; --k) rest -= *block(i, k) * x[k];
      x[j + i] = rest;
    }
  }
}

}  // namespace ftrl::detail::FTRL_ISA
