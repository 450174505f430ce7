// The benchmarks that need no Python: `ftrl_native step|soak ROUNDS` prints its figures as JSON.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <fstream>
#include <ftrl/ftrl.hpp>
#include <random>
#include <string>

namespace {

std::vector<double> normals(std::size_t count, std::mt19937_64& bits) {
  std::vector<double> values(count);
  std::ranges::generate(
      values, [&, normal = std::normal_distribution<double>()]() mutable { return normal(bits); });
  return values;
}

long resident_bytes() {
  long size = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

void step(std::size_t rounds, std::mt19937_64& bits) {
  constexpr std::size_t kDim = 8;
  constexpr std::size_t kRows = 256;
  const std::vector<double> rows = normals(kRows * kDim, bits);
  ftrl::FTRL learner(kDim, ftrl::Ball(1.0), {.eta = 0.01});
  for (std::size_t t = 0; t < rounds; ++t)
    learner.step(std::span(rows).subspan(t % kRows * kDim, kDim));
  std::printf("{\"regret\": %.17g, \"bound\": %.17g}\n", learner.regret(), learner.regret_bound());
}

/// FTRL on a box, beside the same learner written out in extended precision.
void soak(std::size_t rounds, std::mt19937_64& bits) {
  constexpr std::size_t kDim = 2;
  constexpr std::size_t kChunk = 1000;
  constexpr double kEta = 1e-4;
  const std::vector<double> pool = normals(1U << 16U, bits);
  std::vector<double> losses(kChunk);
  ftrl::FTRL learner(kDim, ftrl::Box(-1, 1), {.eta = kEta});
  std::array<long double, kDim> sum{};
  long double loss = 0;
  long early = resident_bytes();
  for (std::size_t done = 0; done < rounds; done += kChunk) {
    const auto rows =
        std::span(pool).subspan(bits() % (pool.size() - kChunk * kDim), kChunk * kDim);
    learner.run(rows, ftrl::TraceView{.losses = losses});
    for (std::size_t i = 0; i < kDim; ++i) {
      long double total = sum[i];
      for (std::size_t k = i; k < rows.size(); k += kDim) {
        loss += rows[k] * std::clamp(-kEta * total, -1.0L, 1.0L);
        total += rows[k];
      }
      sum[i] = total;
    }
    if (done == rounds / 10) early = resident_bytes();
  }
  const long growth = resident_bytes() - early;
  const long double exact = loss + std::abs(sum[0]) + std::abs(sum[1]);
  std::printf("{\"error\": %.3Le, \"growth\": %ld}\n", std::abs(learner.regret() / exact - 1),
              growth);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  std::mt19937_64 bits;  // NOLINT(bugprone-random-generator-seed): the same stream every time
  (std::string(argv[1]) == "soak" ? soak : step)(std::stoull(argv[2]), bits);
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
