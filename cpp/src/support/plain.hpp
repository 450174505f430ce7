// What kernels and the host both use. Plain data only: a function defined here would be compiled
// once per instruction set, and the linker could keep any of the copies.
#pragma once

#include <cstddef>
#include <cstdint>

/// For a function or a lambda in an inner loop.
#define FTRL_INLINE __attribute__((always_inline))

namespace ftrl::detail {

using std::size_t;

constexpr double kInfinity = __builtin_inf();
/// The library's own arrays are aligned, and padded with zeros, to this many entries.
constexpr size_t kPadding = 8;

/// Entry i is data[i & mask]. A scalar is kPadding copies with mask 0, so it costs no bandwidth.
struct Broadcast {
  const double* data;
  size_t mask;
  double first;  // data[0]
};

namespace xxh {
constexpr std::uint64_t kPrime1 = 0x9E3779B185EBCA87U;
constexpr std::uint64_t kPrime2 = 0xC2B2AE3D27D4EB4FU;
constexpr std::uint64_t kPrime3 = 0x165667B19E3779F9U;
constexpr std::uint64_t kPrime4 = 0x85EBCA77C2B2AE63U;
constexpr std::uint64_t kPrime5 = 0x27D4EB2F165667C5U;
}  // namespace xxh

}  // namespace ftrl::detail
