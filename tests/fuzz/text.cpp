// libFuzzer's entry point for the readers of text: `make fuzz`.
#include "text.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!fuzz::reads_well({reinterpret_cast<const char*>(data), size})) std::abort();
  return 0;
}
