// What blocks.cpp and fused.cpp say to each other.
#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

/// A row's sums are taken over blocks of this many columns, and the blocks are added from left to
/// right. Threads share out whole blocks, so their number cannot change a bit.
constexpr size_t kBlockColumns = 1024;
/// How many rows go through one such block before the next, while its part of G is in cache.
constexpr size_t kWideRows = 32;
constexpr size_t kMostRowSums = 4;

/// Threads for the blocks of wide rows.
struct Helpers {
  using Task = void (*)(const void* job, size_t block);
  /// Does the task for each block.
  void (*share)(void* team, Task, const void* job);
  void* team;
  double* sums;  // zeros: kWideRows * kMostRowSums in each block
};

struct FusedBatch {
  const void* rows;
  bool is_float;
  size_t count;
  /// Whether they are part of a call that is too long to be in cache.
  bool from_memory;
  double* losses;
  Journal* journal = nullptr;
  double* steps = nullptr;  // for the factor on G in each round's action
  const Helpers* helpers = nullptr;
};

/// Gradient rounds in closed form, which never store the action. Under a discount, all sums are
/// those of the weighted rows.
struct FusedKernels {
  /// Whether `play` can take the next round. If so, it can take all that follow.
  bool (*suits_play)(const Core&);
  /// Plays the rows, but for fewer than a vector's worth at the end, which it may leave. It checks
  /// them as it goes, so a fault spoils the state. Fault::kBadRow comes with the exact
  /// row, and Fault::kOverflow with an earlier one.
  Stop (*play)(Core&, const FusedBatch&);
  /// Writes the actions of the rounds just played, advancing `sum`, a copy of G from before.
  void (*replay)(const Core&, const FusedBatch&, double* sum, double* actions);
  /// One round with the same bits, checked before anything changes.
  Fault (*round)(Core&, const double* gradient, bool wants_action, double* loss);
};

FTRL_DECLARE_KERNELS(FusedKernels, kFusedKernels)

}  // namespace ftrl::detail
