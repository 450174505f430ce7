#pragma once

#include <string_view>

namespace ftrl {

/// The instruction set in use: "baseline" (SSE2 or NEON), "avx2" or "avx512". It is the widest that
/// the CPU has, unless the environment variable FTRL_ISA names another before the first call into
/// the library. An unknown name, or a set that the CPU lacks, throws std::runtime_error.
[[nodiscard]] std::string_view isa();

}  // namespace ftrl
