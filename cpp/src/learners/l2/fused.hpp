// What blocks.cpp and fused.cpp say to each other.
#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

/// Addresses to prefetch during a kernel call: `at`, then `step` further each time. The phases of
/// a block share out the bytes that come later, so that memory is busy during all of them.
struct Fetch {
  std::uintptr_t at;
  size_t step;
};

/// Columns [first, first + width) of `count` rows. `rows` points at column 0 of the first.
struct Tile {
  const void* rows;
  bool is_float;
  size_t count, first, width;
  Fetch fetch;  // once per vector; a tile of partial rows fetches the next row instead
};

/// A row's sums are taken over blocks of this many columns, and the blocks are added from left to
/// right. Threads share out whole blocks, so their number cannot change a bit.
constexpr size_t kBlockColumns = 1024;
constexpr size_t kMostRows = 256;  // in a block

/// Sum k of row r is data[k * pitch + r], for k < kSumsPerRow. Sum 0 is |g|^2.
struct RowSums {
  double* data;
  size_t pitch;
};
constexpr size_t kSumsPerRow = 4;

/// Where a block's results go. Its first round is entry `first` of the journal, if there is one.
struct BlockSinks {
  double* losses;
  Journal* journal;
  size_t first;
};

enum class Pass : std::uint8_t {
  kSquares,  // |g|^2 alone; G stays
  kRest,     // the other sums; adds the rows to G
  kAll,
};

/// Gradient rounds in closed form, which never store the action. A block of rows goes through
/// `measure`, `rates` and `add_to_totals`; `round` gives the same bits. Under a discount, all
/// sums are those of the weighted rows.
struct FusedKernels {
  size_t lanes;
  /// On a box it reads eta[r], the rate of row r.
  void (*measure)(const Core&, const Tile&, Pass, const double* eta, RowSums);
  /// Fills eta[0..count]. Only RateKind::kSolo reads `squares`.
  void (*rates)(const Core&, const double* squares, size_t count, double* eta, Fetch per_row);
  /// Writes the losses and advances the totals. Replaces eta[r] by the step size of row r.
  void (*add_to_totals)(Core&, RowSums, size_t count, double* eta, BlockSinks, Fetch per_row);
  /// Those three in one, for a core at the origin, with no discount, dim <= lanes / 2 and whole
  /// vectors of rows.
  void (*round_per_lane)(Core&, const Tile&, double* squares, double* eta, BlockSinks);
  /// Writes the actions that the rounds just counted played, advancing `sum`, a copy of G from
  /// before.
  void (*replay)(const Core&, const Tile&, const double* steps, double* sum, double* actions);
  /// One round, checked before anything changes.
  Fault (*round)(Core&, const double* gradient, bool wants_action, double* loss);
};

FTRL_DECLARE_KERNELS(FusedKernels, kFusedKernels)

}  // namespace ftrl::detail
