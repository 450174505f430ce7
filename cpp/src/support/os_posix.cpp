// Memory, cores and forks. Files are in os_posix_files.cpp.
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <thread>

#include "support/os.hpp"

namespace ftrl::detail::os {

std::atomic<std::uint32_t> fork_depth{0};

namespace {

[[maybe_unused]] const int kCountsForks = pthread_atfork(nullptr, nullptr, [] { ++fork_depth; });

void advise_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes,
                  [[maybe_unused]] bool huge) {
#ifdef MADV_HUGEPAGE
  if (bytes > 0) madvise(memory, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
}

}  // namespace

void* map_zeros(std::size_t bytes, std::size_t small_page_bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  advise_pages(memory, small_page_bytes, false);
  advise_pages(static_cast<char*>(memory) + small_page_bytes, bytes - small_page_bytes, true);
  return memory;
}

void discard(void* memory, std::size_t bytes) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
  if (mmap(memory, bytes, PROT_READ | PROT_WRITE, kFlags, -1, 0) == MAP_FAILED)
    std::memset(memory, 0, bytes);
  advise_pages(memory, bytes, false);
}

void use_huge_pages(void* memory, std::size_t bytes) {
  advise_pages(memory, bytes, true);
#ifdef __linux__
  // MADV_COLLAPSE, which older headers lack. Before Linux 6.1 it fails, and the kernel merges the
  // pages in its own time. One call would stop at the first huge page that is still untouched.
  constexpr int kCollapse = 25;
  constexpr std::size_t kHugePage = std::size_t{1} << 21U;
  for (void* page = memory; std::align(kHugePage, kHugePage, page, bytes) != nullptr;) {
    madvise(page, kHugePage, kCollapse);
    page = static_cast<char*>(page) + kHugePage;
    bytes -= kHugePage;
  }
#endif
}

void unmap(void* memory, std::size_t bytes) { munmap(memory, bytes); }

std::size_t installed_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::size_t available_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return static_cast<std::size_t>(CPU_COUNT(&cores));
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace ftrl::detail::os
