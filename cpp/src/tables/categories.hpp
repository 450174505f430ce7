// Hashing a run of one chunk's categories, in the quickest way that its layout allows.
#pragma once

#include "kernels/host.hpp"
#include "tables/column.hpp"
#include "tables/kernels.hpp"

namespace ftrl::detail::tables {

/// The most rows in a run.
constexpr size_t kMostRunRows = 256;

inline const HashKernels& hash_kernels() { return FTRL_KERNELS(kHashKernels); }

/// The token of each value of a chunk's dictionary. The last place stands for a null.
struct HashedDictionary {
  /// Leaves it empty unless the chunk has a dictionary that is worth hashing.
  HashedDictionary(const Chunk& chunk, Hash key);

  std::vector<Hash> tokens;
  std::vector<bool> nulls;  // empty unless some value is one
};

/// Hashes rows from `first` on, with the column's key as `run.seed`. A null gets the slot `absent`.
/// `hashed` may be null.
void hash_categories(const Chunk& chunk, const HashedDictionary* hashed, size_t first,
                     const HashRun& run, std::int32_t absent, Arena& arena);

}  // namespace ftrl::detail::tables
