// XXH64 of many short inputs at once.
#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail {

/// Where `count` hashes and their slots go. Every array has kGridStep entries to spare.
struct HashRun {
  size_t count;
  std::uint64_t seed;
  size_t dim;
  std::uint64_t* hashes;
  std::int32_t* slots;
};

constexpr size_t kShortText = 16;

/// Strings of fewer bytes than that. Whatever follows a string's end in a word is ignored.
struct ShortTexts {
  const std::uint64_t* heads;  // the first 8 bytes
  const std::uint64_t* tails;  // the bytes after the last whole 8
  const std::uint64_t* sizes;  // or kShortText, for one that is left to the caller
  std::uint64_t size_bits;     // those that any size has
};

struct HashKernels {
  /// Each word is 8 bytes of input. They may be in `hashes`.
  void (*words)(const std::uint64_t* words, const HashRun&);
  /// Lists those that it leaves, which include all that may be integers, and returns their number.
  /// Null where vectors would be slower than one string at a time.
  size_t (*texts)(const ShortTexts&, const HashRun&, std::uint32_t* left);
};

FTRL_DECLARE_KERNELS(HashKernels, kHashKernels)

}  // namespace ftrl::detail
