#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

namespace ftrl::detail {

/// Rounds whose outcome is known but not yet to be used. Each is a record of doubles. Those that
/// fall due together come out in the order in which they went in.
class DelayedRounds {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Room for a record that is due after `delay` more ticks than the next one.
  std::span<double> add(std::uint64_t delay, std::size_t width) {
    if (size_ == entries_.size()) {
      records_.resize((size_ + 1) * width);
      entries_.push_back({0, 0, size_ * width});
    }
    const std::size_t place = entries_[size_].place;
    entries_[size_++] = {now_ + delay, added_++, place};
    std::ranges::push_heap(heap(), is_later);
    return std::span(records_).subspan(place, width);
  }

  /// One row was forecast. Calls use(record) on all that are then due.
  template <class Use>
  void tick(Use&& use) {
    for (; size_ > 0 && entries_[0].due <= now_; --size_) {
      use(&records_[entries_[0].place]);
      std::ranges::pop_heap(heap(), is_later);
    }
    ++now_;
  }

  /// Calls visit(delay, record) in the order in which `add` would rebuild it.
  template <class Visit>
  void each(Visit&& visit) const {
    std::vector<Entry> sorted = entries_;
    sorted.resize(size_);
    std::ranges::sort(sorted, [](const Entry& a, const Entry& b) { return is_later(b, a); });
    for (const Entry& entry : sorted) visit(entry.due - now_, &records_[entry.place]);
  }

 private:
  struct Entry {
    std::uint64_t due, order;
    std::size_t place;
  };
  static constexpr auto is_later = [](const Entry& a, const Entry& b) {
    return std::tie(a.due, a.order) > std::tie(b.due, b.order);
  };
  std::span<Entry> heap() { return std::span(entries_).first(size_); }

  std::vector<Entry> entries_;  // a heap of size_, and then those whose records are free
  std::vector<double> records_;
  std::size_t size_ = 0;
  std::uint64_t now_ = 0, added_ = 0;
};

}  // namespace ftrl::detail
