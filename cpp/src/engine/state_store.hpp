#pragma once

#include <span>
#include <utility>
#include <vector>

#include "engine/touched_columns.hpp"
#include "kernels/core.hpp"
#include "support/buffer.hpp"

namespace ftrl::detail {

/// What an array holds at round 0.
struct InitialValues {
  Broadcast fill = kZeros;
  /// The entries that differ from `fill`, by ascending position.
  std::vector<std::pair<size_t, double>> exceptions{};
};

/// The arrays that, with the totals, are a learner's whole state. Copying, resetting, rolling back
/// and saving work on them without knowing what they mean. In an array of k * dim entries, column i
/// has the k entries from k * i on. Whoever writes to a column says so first, with a `touch`.
class StateStore {
 public:
  struct Entry {
    Buffer live, backup;
    InitialValues initial;
  };

  explicit StateStore(size_t dim) : dim_(dim), touched_(dim) {}

  /// Arrays are saved in the order in which they are added.
  double* add(size_t size, InitialValues initial);
  /// The array for an optimistic hint. It comes last, and is state only once a hint was given.
  double* add_hint(size_t size);

  [[nodiscard]] std::span<const Entry> in_use(const Totals& totals) const;
  [[nodiscard]] const TouchedColumns& touched() const { return touched_; }
  /// Calls visit(first, end) on runs of the array, outside of which it has its initial values.
  template <class Visit>
  void each_touched_run(const Entry& entry, Visit&& visit) const {
    const size_t width = width_of(entry);
    if (width == 0) return visit(size_t{0}, entry.live.size());
    touched_.each_run([&](size_t first, size_t end) { visit(width * first, width * end); });
  }

  void touch(std::span<const std::int32_t> columns);
  void touch_entries(const Entry& entry, size_t first, size_t end);
  void touch_all();
  /// Before a batch. If that could touch much of the state, it moves to huge pages at once: filling
  /// small pages first, and merging them later, costs as much as 300,000 rows at 2^24 columns.
  void expect_entries(size_t count) {
    if (count > touched_.most_blocks()) use_huge_pages();
  }

  void reset();
  /// From a store of the same layout.
  void copy_from(const StateStore& other, const Totals& totals);
  void back_up(const Totals& totals);
  void restore(const Totals& totals);
  void free_large_backups();

 private:
  /// The entries for each column, or 0 for an array that does not go by columns.
  [[nodiscard]] size_t width_of(const Entry& entry) const {
    return entry.live.size() % dim_ == 0 ? entry.live.size() / dim_ : 0;
  }
  void write_initial_values(const Entry& entry);
  /// The arrays start in small pages, and move to huge ones once all columns count as touched.
  void choose_pages();
  void use_huge_pages();

  size_t dim_;
  std::vector<Entry> entries_;
  TouchedColumns touched_;
  size_t entries_in_huge_pages_ = 0;
  bool has_hint_ = false;
};

}  // namespace ftrl::detail
