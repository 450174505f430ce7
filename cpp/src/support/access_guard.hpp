#pragma once

#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "support/os.hpp"

namespace ftrl::detail {

/// Admits many readers or one writer, and refuses the rest at once. Waiting instead would deadlock
/// a callback that re-enters its learner, and a Python thread that holds the GIL.
///
/// Its word has the holders in the low half, and their process's fork depth in the high half. A
/// forked child lacks its parent's other threads, so it passes over the readers that they were.
class AccessGuard {
 public:
  template <bool Writes>
  class [[nodiscard]] Pass {
   public:
    explicit Pass(AccessGuard& guard) : word_(guard.word_) {
      std::uint64_t seen = free_;
      std::uint64_t readers = 0;
      while (!word_.compare_exchange_weak(seen, free_ | (Writes ? kWriter : readers + 1),
                                          std::memory_order_acquire)) {
        const bool inherited = (seen & ~kWriter) != free_;
        readers = inherited ? 0 : seen & kWriter;
        if ((seen & kWriter) == kWriter) refuse_entry(inherited);
        if (Writes && readers > 0) refuse_entry(false);
      }
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      if constexpr (Writes) {
        word_.store(free_, std::memory_order_release);
      } else if (free_ == free_word()) {
        word_.fetch_sub(1, std::memory_order_release);
      }
    }

   private:
    std::atomic<std::uint64_t>& word_;
    const std::uint64_t free_ = free_word();
  };
  using Reader = Pass<false>;
  using Writer = Pass<true>;

 private:
  static constexpr std::uint64_t kWriter = 0xFFFFFFFF;

  static std::uint64_t free_word() {
    return std::uint64_t{os::fork_depth.load(std::memory_order_relaxed)} << 32U;
  }
  [[noreturn, gnu::cold, gnu::noinline]] static void refuse_entry(bool inherited) {
    throw std::runtime_error(
        inherited
            ? "this learner was in use for a change when the process forked, so this copy of it is "
              "not whole; fork between calls, or give the child a snapshot"
            : "this learner is in use by another thread, or by the call that made this callback");
  }
  std::atomic<std::uint64_t> word_{0};
};

}  // namespace ftrl::detail
