// From columns to rows.
#pragma once

#include "kernels/interface.hpp"
#include "simd/loops.hpp"

namespace ftrl::detail::FTRL_ISA {

/// Lane j of vector k becomes lane k of vector j.
template <size_t Width = 1>
FTRL_INLINE inline void transpose_square(Vec (&v)[kLanes]) {
  if constexpr (Width < kLanes) {
    unrolled<kLanes>([&](size_t k) FTRL_INLINE {
      if ((k & Width) != 0) return;
      const Vec first = v[k];
      const Vec second = v[k | Width];
      v[k] = evens<Width>(first, second);
      v[k | Width] = odds<Width>(first, second);
    });
    transpose_square<2 * Width>(v);
  }
}

/// A tile is a cache line each way. Lines that are far apart often share a cache set, so each is
/// read or written all at once.
constexpr size_t kTileSide = 8;

/// A run of a column, and the address of the run to ask for meanwhile.
struct Run {
  const void* data;
  bool is_float;
  std::uintptr_t later;
};

template <bool AllDoubles>
FTRL_INLINE inline void transpose_tiles(const Run (&runs)[kTileSide], size_t count,
                                        double* const* rows, size_t left) {
  constexpr size_t kSquares = kTileSide / kLanes;
  for (size_t r = 0; r < count; r += kTileSide) {
    Vec squares[kSquares][kSquares][kLanes];
    unrolled<kTileSide>([&](size_t c) FTRL_INLINE {
      const bool is_float = !AllDoubles && runs[c].is_float;
      prefetch_far(runs[c].later + r * (is_float ? sizeof(float) : sizeof(double)));
      unrolled<kSquares>([&](size_t down) FTRL_INLINE {
        const size_t at = r + down * kLanes;
        squares[down][c / kLanes][c % kLanes] =
            is_float ? load(static_cast<const float*>(runs[c].data) + at)
                     : load(static_cast<const double*>(runs[c].data) + at);
      });
    });
    unrolled<kSquares * kSquares>(
        [&](size_t k) FTRL_INLINE { transpose_square(squares[k / kSquares][k % kSquares]); });
    unrolled<kTileSide>([&](size_t row) FTRL_INLINE {
      double* const out = rows[r + row] + left;
      unrolled<kSquares>([&](size_t across) FTRL_INLINE {
        store(out + across * kLanes, squares[row / kLanes][across][row % kLanes]);
      });
    });
  }
}

/// See CommonKernels::transpose. The last tile of a row overlaps the one before. A row that is
/// shorter than a tile spills over the next, which is written later.
inline void transpose(const FloatColumn* columns, size_t dim, size_t first, size_t count,
                      double* const* rows) {
  const size_t tiled = count / kTileSide * kTileSide;
  const size_t width = dim < kTileSide ? dim : kTileSide;
  const auto place = [&](size_t c, size_t row) FTRL_INLINE {
    return row * (columns[c].is_float ? sizeof(float) : sizeof(double));
  };
  for (size_t next = 0; next < dim; next += width) {
    const size_t left = next + width <= dim ? next : dim - width;
    Run runs[kTileSide];
    bool all_doubles = true;
    for (size_t k = 0; k < kTileSide; ++k) {
      const size_t c = left + (k < width ? k : 0);
      const bool wraps = c + width >= dim;  // to the first columns of the next block
      const size_t later = wraps ? c + width - dim : c + width;
      runs[k] = {static_cast<const char*>(columns[c].data) + place(c, first), columns[c].is_float,
                 address_of(columns[later].data) + place(later, wraps ? first + count : first)};
      all_doubles &= !columns[c].is_float;
    }
    if (all_doubles) {
      transpose_tiles<true>(runs, tiled, rows, left);
    } else {
      transpose_tiles<false>(runs, tiled, rows, left);
    }
  }
  for (size_t r = tiled; r < count; ++r) {
    for (size_t c = 0; c < dim; ++c) {
      const void* data = columns[c].data;
      rows[r][c] = columns[c].is_float ? static_cast<const float*>(data)[first + r]
                                       : static_cast<const double*>(data)[first + r];
    }
  }
}

}  // namespace ftrl::detail::FTRL_ISA
