// The self-tuning model's features of many rows at once, and the formulas that those share with the
// features of one row. Each formula takes a number or a vector, and gives the same bits for both.
#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

/// No number has these bits, and a token has them by a chance of 2^-64.
constexpr std::uint64_t kGapWord = ~std::uint64_t{0};

/// A quick hash of 32 bits, for words that have a key added. Its high bits are the good ones.
template <class Words>
static FTRL_INLINE inline Words scrambled(Words word) {
  word *= 0x9E3779B1U;
  return (word ^ word >> 15U) * 0x85EBCA77U;
}

/// Of a whole number's bits, or 0 for a number that is no id. Below 32, the fine range already
/// tells whole numbers apart.
template <class Numbers, class Words>
static FTRL_INLINE inline Words id_word(Numbers size, Words bits) {
  const Numbers held = size < 0x1p52 ? size : Numbers{} + 0x1p52;
  return ((size >= 32) & ((held + 0x1p52) - 0x1p52 == held))
             ? bits >> 32U ^ bits >> 23U << 20U ^ bits
             : Words{};
}

/// A row's place on an ordered axis is this many times (value + 1), for a value from -1 to 1.
constexpr double kPlacesInUnit = 127.75;

/// It leaves the number of a place's cell in four bits of its own, and a category's word as it is.
struct TileCut {
  std::uint32_t factor, shift, mask;
  std::uint32_t axis;
};
/// Cells that differ only in these bits get neighbouring slots, so that they share the cache.
constexpr std::uint32_t kNeighbourBits = 0xF00;
struct TileGrid {
  std::uint32_t key;
  std::uint32_t end;  // of its cuts
};

struct Knot {
  double x, rank, slope;
};

/// All that makes the features of a number.
struct NumberForm {
  const Knot* knots = nullptr;
  size_t knot_count = 0;  // a power of two
  double median = 0, centre = 0, centre_rank = 0;
  double per_unit = 0;  // the unit is two spreads
  bool skips_zeros = false;

  /// From -1 to 1: linear between the knots, where ties take their middle.
  template <size_t Count = 0>
  [[nodiscard]] FTRL_INLINE double rank(double x) const {
    const Knot* knot = knots;
#pragma GCC unroll 5
    for (size_t step = (Count == 0 ? knot_count : Count) / 2; step > 0; step /= 2)
      knot += step & (0 - static_cast<size_t>(knot[step].x <= x));  // with no branch
    return knot->rank + knot->slope * ((x > knot->x ? x : knot->x) - knot->x);
  }
  template <class Numbers>
  [[nodiscard]] FTRL_INLINE Numbers amount(Numbers x) const {
    const Numbers free = (x - centre) * per_unit;
    const Numbers raised = free > -2 ? free : Numbers{} - 2;
    return raised < 2 ? raised : Numbers{} + 2;
  }
};

// A lane has a 32-bit cell for each row, and room for kGridStep more. An amount's cell is its value
// as a float32, and an indicator's is its slot plus 1. A cell of 0 is no feature.

struct NumberLanes {
  NumberForm form;
  double least, greatest;
  bool skips_gaps;
  std::uint32_t keys[3], slots;
  size_t stride;
  std::uint32_t* cells;   // the rank, the amount, the coarse range, the fine range and the id
  std::uint32_t* places;  // on its axis
};

struct CategoryLanes {
  const std::uint64_t* words;
  std::uint64_t skipped;  // a word that gives no feature
  std::uint32_t gap_place, gap_cell, slots;
  std::uint32_t *cells, *places;
};

struct TileLanes {
  const TileGrid* grids;
  const TileCut* cuts;
  size_t count;
  std::uint32_t first_slot, slots;
  size_t stride;
  const std::uint32_t* places;  // a lane for each axis
  std::uint32_t* cells;
};

struct LaneGrid {
  const std::uint32_t* cells;  // with lanes to spare, up to a multiple of kGridStep
  const std::int32_t* slots;   // of each lane of amounts, and else -1; as many
  size_t lanes, stride, rows;
  float* work;  // kGridStep times as many
};

/// Of a column's words.
struct Survey {
  size_t present, zeros, like_first;
  double least, greatest;  // as numbers
};

struct LaneKernels {
  Survey (*survey)(const std::uint64_t* words, size_t count, std::uint64_t zero,
                   std::uint64_t first);
  /// Returns whether any has an id.
  bool (*numbers)(const NumberLanes&, const std::uint64_t* words, size_t count);
  void (*categories)(const CategoryLanes&, size_t count);
  void (*tiles)(const TileLanes&, size_t count);
  /// Writes sparse rows from offsets[0] on, and their ends after it. It may spoil kGridStep more
  /// entries.
  void (*pack)(const LaneGrid&, size_t* offsets, std::int32_t* slots, double* values);
};

FTRL_DECLARE_KERNELS(LaneKernels, kLaneKernels)

}  // namespace ftrl::detail
