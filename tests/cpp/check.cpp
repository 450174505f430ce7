#include "check.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <ftrl/ftrl.hpp>
#include <random>
#include <string>
#include <utility>

namespace check {
namespace {

auto& tests() {
  static std::vector<std::pair<const char*, void (*)()>> all;
  return all;
}
int failures = 0;

}  // namespace

bool add(const char* name, void (*body)()) noexcept {
  tests().emplace_back(name, body);
  return true;
}

void expect(bool passed, const char* text, const char* file, int line) {
  if (passed) return;
  ++failures;
  std::printf("%s:%d: failed: %s\n", file, line, text);
}

std::vector<double> noise(std::size_t count, unsigned seed) {
  std::mt19937 bits(seed);
  std::vector<double> values(count);
  for (double& value : values) value = (static_cast<double>(bits()) + 0.5) * 0x1p-31 - 1;
  return values;
}

}  // namespace check

/// The arguments name tests to leave out.
int main(int count, char** arguments) {
  const std::vector<std::string_view> left_out(arguments + 1, arguments + count);
  std::erase_if(check::tests(),
                [&](const auto& test) { return std::ranges::count(left_out, test.first) > 0; });
  try {
    std::printf("instruction set: %s\n", std::string(ftrl::isa()).c_str());
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 77;  // skipped
  }
  std::size_t failed = 0;
  for (const auto& [name, body] : check::tests()) {
    const int before = check::failures;
    try {
      body();
    } catch (const std::exception& error) {
      check::expect(false, error.what(), name, 0);
    }
    failed += check::failures > before ? 1 : 0;
  }
  std::printf("%zu passed, %zu failed\n", check::tests().size() - failed, failed);
  return failed == 0 ? 0 : 1;
}
