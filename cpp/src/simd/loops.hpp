// Loops over the coordinates of a row. The order of every sum depends on the row's length alone.
#pragma once

#include "simd/vector.hpp"

namespace ftrl::detail::FTRL_ISA {

// A loop body is called with a Whole or a Last position. `read` and `write` are for the caller's
// memory, which ends with the row; `get` and `set` are for padded arrays.
// A body should load before it stores: a load waits for a store whose address has the same low 12
// bits, and long arrays all start at about the same place in a page.
template <bool Uniform>
struct Whole {
  size_t i;
  template <class T>
  FTRL_INLINE Vec read(const T* row) const {
    return load(row + i);
  }
  FTRL_INLINE void write(double* row, Vec v) const { store(row + i, v); }
  FTRL_INLINE Vec get(const double* array) const { return load(array + i); }
  FTRL_INLINE Vec get(Broadcast s) const {
    return Uniform ? splat(s.first) : load(s.data + (i & s.mask));
  }
  FTRL_INLINE void set(double* array, Vec v) const { store(array + i, v); }
  static FTRL_INLINE Vec pad(Vec v, double /*fill*/) { return v; }
};

template <bool Uniform>
struct Last : Whole<Uniform> {
  Mask live;
  using Whole<Uniform>::get;
  using Whole<Uniform>::i;
  template <class T>
  FTRL_INLINE Vec read(const T* row) const {
    return load(row + i, live);
  }
  FTRL_INLINE void write(double* row, Vec v) const { store(row + i, v, live); }
  FTRL_INLINE Vec get(Broadcast s) const { return pad(Whole<Uniform>::get(s), 0); }
  /// `v`, with `fill` in the lanes past the end of the row.
  FTRL_INLINE Vec pad(Vec v, double fill) const { return blend(live, v, splat(fill)); }
};

/// Calls body(0), ..., body(N - 1), unrolled at any optimisation level.
template <size_t N, class Body>
FTRL_INLINE inline void unrolled(Body&& body) {
  if constexpr (N > 0) {
    unrolled<N - 1>(body);
    body(N - 1);
  }
}

template <size_t N>
struct Sums {
  Vec part[N];
  FTRL_INLINE void add(size_t k, Vec a, Vec b) { part[k] = fma(a, b, part[k]); }
  FTRL_INLINE void subtract(size_t k, Vec a, Vec b) { part[k] = fnma(a, b, part[k]); }
  FTRL_INLINE double operator[](size_t k) const { return total(part[k]); }
  FTRL_INLINE void operator+=(const Sums& other) {
    unrolled<N>([&](size_t k) FTRL_INLINE { part[k] += other.part[k]; });
  }
};

/// Lane r of each result is the total of next_row()'s r-th value, by the tree of `total`.
/// With `Done` above 1, each value is already the result for that many rows.
template <size_t Rows, size_t N, size_t Done = 1, class NextRow>
FTRL_INLINE inline Sums<N> total_rows(NextRow&& next_row) {
  if constexpr (Rows == Done) {
    return next_row();
  } else {
    Sums<N> first = total_rows<Rows / 2, N, Done>(next_row);
    const Sums<N> second = total_rows<Rows / 2, N, Done>(next_row);
    unrolled<N>([&](size_t k) FTRL_INLINE {
      first.part[k] = add_neighbours<Rows / 2>(first.part[k], second.part[k]);
    });
    return first;
  }
}

/// The same for a vector's worth of rows in memory. GCC would copy a whole Sums in small pieces,
/// and a load that spans several stores waits for them.
template <size_t N>
FTRL_INLINE inline Sums<N> total_stored_rows(const Sums<N>* rows) {
  Sums<N> totals;
  unrolled<N>([&](size_t k) FTRL_INLINE {
    const Sums<N>* row = rows;
    totals.part[k] =
        total_rows<kLanes, 1>([&]() FTRL_INLINE { return Sums<1>{(row++)->part[k]}; }).part[0];
  });
  return totals;
}

/// A row of exactly `Vectors` vectors, the last perhaps partial; 0 stands for any number.
/// `Uniform` promises that every Broadcast is a scalar, which can then stay in a register.
template <size_t Vectors, bool Uniform = false>
class Shape {
  using Whole = FTRL_ISA::Whole<Uniform>;
  using Last = FTRL_ISA::Last<Uniform>;

 public:
  static constexpr size_t kVectors = Vectors;

  explicit FTRL_INLINE Shape(size_t length)
      : last_((length - 1) / kLanes * kLanes), live_(first_lanes(length - last_)) {}

  template <class Body>
  FTRL_INLINE void each(Body&& body) const {
    if constexpr (Vectors > 0) {
      unrolled<Vectors - 1>([&](size_t k) FTRL_INLINE { body(Whole{k * kLanes}); });
    } else {
      size_t i = 0;
      for (; Uniform && i + kLanes < last_; i += 2 * kLanes) {
        body(Whole{i});
        body(Whole{i + kLanes});
      }
      for (; i < last_; i += kLanes) body(Whole{i});
    }
    body(last());
  }

  /// body(position, accumulator) over the row, into `even` and `odd` by turns; they may be one.
  /// The last two vectors share `odd`, so that a row of two has nothing to merge.
  /// on_pair(i) comes before each two vectors, from column i on.
  template <class Accumulator>
  FTRL_INLINE void fold_into(Accumulator& even, Accumulator& odd, auto&& body,
                             auto&& on_pair) const {
    if constexpr (Vectors > 0) {
      unrolled<(Vectors + 1) / 2>([&](size_t k) FTRL_INLINE { on_pair(2 * k * kLanes); });
      unrolled<Vectors - 1>([&](size_t k) FTRL_INLINE {
        body(Whole{k * kLanes}, k % 2 == 0 && k + 2 < Vectors ? even : odd);
      });
    } else {
      size_t i = 0;
      for (; i + kLanes < last_; i += 2 * kLanes) {
        on_pair(i);
        body(Whole{i}, even);
        body(Whole{i + kLanes}, odd);
      }
      on_pair(i);
      if (i < last_) body(Whole{i}, odd);
    }
    body(last(), odd);
  }

  /// Two accumulators hide the latency of an addition.
  template <class Accumulator, class Body, class Merge>
  FTRL_INLINE Accumulator fold(Accumulator even, Body&& body, Merge&& merge, auto&& on_pair) const {
    // With `Uniform`, it has the order of AnyShape, which stands in for it.
    if constexpr (Vectors == 0 || (Vectors > 2 && Uniform)) {
      Accumulator odd = even;
      fold_into(even, odd, body, on_pair);
      merge(even, odd);
    } else {
      fold_into(even, even, body, on_pair);
    }
    return even;
  }
  template <class Accumulator, class Body, class Merge>
  FTRL_INLINE Accumulator fold(Accumulator even, Body&& body, Merge&& merge) const {
    return fold(even, body, merge, [](size_t /*i*/) FTRL_INLINE {});
  }

  template <size_t N, class Body>
  FTRL_INLINE Sums<N> sums(Body&& body, auto&&... on_pair) const {
    return fold(
        Sums<N>{}, body, [](Sums<N>& into, const Sums<N>& from) FTRL_INLINE { into += from; },
        on_pair...);
  }

  template <class Value>
  FTRL_INLINE double sum(Value&& value) const {
    return sums<1>([&](auto at, Sums<1>& sum) FTRL_INLINE { sum.part[0] += value(at); })[0];
  }

  template <class Value>
  FTRL_INLINE double sum_of_squares(Value&& value) const {
    return sums<1>([&](auto at, Sums<1>& sum) FTRL_INLINE {
      const Vec v = value(at);
      sum.add(0, v, v);
    })[0];
  }

  template <class Value>
  FTRL_INLINE double maximum(Value&& value) const {
    return highest(fold(
        splat(-kInfinity),
        [&](auto at, Vec& top) FTRL_INLINE { top = max(top, at.pad(value(at), -kInfinity)); },
        [](Vec& into, Vec from) FTRL_INLINE { into = max(into, from); }));
  }

  template <class Value>
  FTRL_INLINE double minimum(Value&& value) const {
    return lowest(fold(
        splat(kInfinity),
        [&](auto at, Vec& low) FTRL_INLINE { low = min(low, at.pad(value(at), kInfinity)); },
        [](Vec& into, Vec from) FTRL_INLINE { into = min(into, from); }));
  }

 private:
  FTRL_INLINE Last last() const { return {{Vectors > 0 ? (Vectors - 1) * kLanes : last_}, live_}; }

  size_t last_;
  Mask live_;
};

using AnyShape = Shape<0>;
template <size_t Length>
using ShapeOf = Shape<(Length + kLanes - 1) / kLanes>;
constexpr size_t kUnrolledVectors = 2;
/// Whether this build has loops that are there only for speed. Beside AVX2, the baseline serves
/// only old CPUs, so it is built for a short compile.
constexpr bool kTuned = kLanes > 2 || FTRL_WIDEST_ISA == 0;

FTRL_INLINE inline auto reading(const double* array) {
  return [array](auto at) FTRL_INLINE { return at.get(array); };
}

/// `value`, which also leaves each of its results in `array`.
template <class Value>
FTRL_INLINE inline auto storing(double* array, Value& value) {
  return [array, &value](auto at) FTRL_INLINE {
    const Vec v = value(at);
    at.set(array, v);
    return v;
  };
}

/// Calls body with an unrolled shape for rows of up to `Most` vectors, else with AnyShape.
template <size_t Most, bool Uniform = false, size_t Vectors = 1, class Body>
FTRL_INLINE inline auto with_shape(size_t length, Body&& body) {
  if constexpr (Vectors > Most || !kTuned) {
    return body(Shape<0, Uniform>(length));
  } else {
    if (length <= Vectors * kLanes) return body(Shape<Vectors, Uniform>(length));
    return with_shape<Most, Uniform, Vectors + 1>(length, body);
  }
}

/// Asks for a line. The address may lie outside every array: it is never read.
FTRL_INLINE inline void prefetch(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}
template <size_t Bytes>
FTRL_INLINE inline void prefetch_bytes(std::uintptr_t address) {
  unrolled<(Bytes + 63) / 64>([&](size_t line) FTRL_INLINE { prefetch(address + 64 * line); });
}
/// The same for a line that is not needed soon, so that it need not come nearer than the L2 cache.
FTRL_INLINE inline void prefetch_far(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
}
FTRL_INLINE inline std::uintptr_t address_of(const void* p) {
  return reinterpret_cast<std::uintptr_t>(p);
}

}  // namespace ftrl::detail::FTRL_ISA
