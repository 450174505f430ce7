// The host's way to the build of the kernels that suits the CPU.
#pragma once

#include "support/plain.hpp"

namespace ftrl::detail {

/// 0 for baseline, 1 for avx2 and 2 for avx512.
size_t choose_isa();
/// The same, chosen on first use for the whole process.
inline size_t chosen_isa() {
  static const size_t kChosen = choose_isa();
  return kChosen;
}

/// This CPU's build of a table that FTRL_DECLARE_KERNELS declared. CMake sets FTRL_WIDEST_ISA to
/// the number of the widest that it built.
#if FTRL_WIDEST_ISA == 2
#define FTRL_KERNELS(table) \
  (chosen_isa() == 2 ? avx512::table : (chosen_isa() == 1 ? avx2::table : baseline::table))
#elif FTRL_WIDEST_ISA == 1
#define FTRL_KERNELS(table) (chosen_isa() == 1 ? avx2::table : baseline::table)
#else
#define FTRL_KERNELS(table) (chosen_isa(), baseline::table)
#endif

}  // namespace ftrl::detail
