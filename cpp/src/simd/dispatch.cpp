#include "simd/dispatch.hpp"

#include <array>
#include <cstdlib>

#include "ftrl/isa.hpp"
#include "support/checks.hpp"

namespace ftrl {
namespace detail {
namespace {

constexpr std::array<std::string_view, 3> kIsaNames{"baseline", "avx2", "avx512"};

/// The CPU and this build both have the first this many of kIsaNames.
size_t count_supported() {
#if FTRL_WIDEST_ISA > 0
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq");
    return wide && FTRL_WIDEST_ISA == 2 ? 3 : 2;
  }
#endif
  return 1;
}

}  // namespace

size_t choose_isa() {
  const size_t supported = count_supported();
  const char* variable = std::getenv("FTRL_ISA");
  const std::string_view wanted = variable == nullptr ? "" : variable;
  if (wanted.empty()) return supported - 1;
  std::string names;
  for (size_t k = 0; k < supported; ++k) {
    if (kIsaNames.at(k) == wanted) return k;
    names += text(names.empty() ? "" : ", ", kIsaNames.at(k));
  }
  const bool known = wanted == "avx2" || wanted == "avx512";
  throw std::runtime_error(text("FTRL_ISA is '", wanted, "', which ",
                                known ? "this CPU lacks" : "is not baseline, avx2 or avx512",
                                "; this CPU has: ", names));
}

}  // namespace detail

std::string_view isa() { return detail::kIsaNames.at(detail::chosen_isa()); }

}  // namespace ftrl
