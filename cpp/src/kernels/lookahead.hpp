// Where an action is written. An update's last pass can take the next row's sums as it writes the
// action, so that a round is one pass, and the stream is read at an even pace.
#pragma once

#include "kernels/totals.hpp"

namespace ftrl::detail::FTRL_ISA {

template <class At>
FTRL_INLINE inline Vec read_hint(At at, const double* hint) {
  return hint == nullptr ? Vec{} : at.read(hint);
}

/// Asks for two vectors of a stream that come some way after these.
FTRL_INLINE inline void prefetch_pair(const double* vectors) {
  prefetch_bytes<2 * sizeof(Vec)>(address_of(vectors) + kNearPrefetchBytes);
}

struct Target {
  double* array;
  Vec tally{};
  /// Writes value(position), the finished action.
  template <class S, class Value>
  FTRL_INLINE void finish(S shape, Value&& value) const {
    shape.each([&](auto at) FTRL_INLINE { at.set(array, value(at)); });
  }
};

/// Adds to sum 0. With `Observes`, it is a squared distance and not an inner product.
template <bool Observes>
FTRL_INLINE inline void add_loss(auto& into, Vec v, Vec x) {
  if constexpr (Observes) {
    into.add(0, x - v, x - v);
  } else {
    into.add(0, v, x);
  }
}

template <bool Observes, bool Hinted, bool Relative>
struct Lookahead : Target {
  static constexpr size_t kSums = (Hinted ? 4 : 2) + (Relative ? 1 : 0);
  Broadcast anchor = kZeros;
  const double* hint = nullptr;  // the guess of `row`
  const double *row = nullptr, *next_hint = nullptr;
  bool finished = false;
  /// The row's loss and its squared norm; then those of `hint_norms`, and its loss relative to p.
  Sums<kSums> sums{};

  template <class S, class Value>
  FTRL_INLINE void measure(S shape, Value&& action) {
    sums = shape.template sums<kSums>(
        [&](auto at, Sums<kSums>& into) FTRL_INLINE {
          const Vec v = at.read(row);
          if constexpr (Hinted) into.add(3, at.read(next_hint), at.read(next_hint));
          const Vec x = action(at);
          add_loss<Observes>(into, v, x);
          into.add(1, v, v);
          if constexpr (Hinted) into.add(2, v - read_hint(at, hint), v - read_hint(at, hint));
          if constexpr (Relative) into.add(kSums - 1, v, x - at.get(anchor));
        },
        [&](size_t i) FTRL_INLINE {
          prefetch_pair(row + i);
          if constexpr (Hinted) prefetch_pair(next_hint + i);
        });
    finished = true;
  }

  template <class S, class Value>
  FTRL_INLINE void finish(S shape, Value&& value) {
    measure(shape, storing(array, value));
  }
};

}  // namespace ftrl::detail::FTRL_ISA
