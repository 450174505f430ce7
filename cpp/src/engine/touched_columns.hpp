#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

namespace ftrl::detail {

/// The blocks of columns whose state may differ from a new learner's, so that copying, saving and
/// searching a large table that is nearly empty can skip the rest. It gives up, and says "all",
/// once skipping would save little or keeping track has cost as much as a scan.
class TouchedColumns {
 public:
  explicit TouchedColumns(std::size_t dim) : dim_(dim) { clear(); }

  [[nodiscard]] bool all() const { return all_; }

  /// It gives up beyond this many.
  [[nodiscard]] std::size_t most_blocks() const { return dim_ / kBlockColumns / 4; }

  void clear();
  void add_all() { all_ = true; }
  void add(std::span<const std::int32_t> columns);
  void add_run(std::size_t first, std::size_t end);

  /// Calls visit(first, end) on ascending runs of columns, no two of which meet.
  template <class Visit>
  void each_run(Visit&& visit) const {
    if (all_) return visit(std::size_t{0}, dim_);
    std::size_t first = 0;
    std::size_t end = 0;
    for (std::size_t word = 0; word < marks_.size(); ++word) {
      for (std::uint64_t bits = marks_[word]; bits != 0; bits &= bits - 1) {
        const std::size_t next =
            (64 * word + static_cast<std::size_t>(std::countr_zero(bits))) * kBlockColumns;
        if (next != end && end != 0) visit(first, end);
        if (next != end) first = next;
        end = std::min(next + kBlockColumns, dim_);
      }
    }
    if (end != 0) visit(first, end);
  }

 private:
  static constexpr std::size_t kBlockColumns = 256;

  void mark(std::size_t block);

  std::size_t dim_;
  bool all_ = false;
  std::vector<std::uint64_t> marks_;  // a bit for each block
  std::size_t blocks_ = 0, entries_ = 0;
};

}  // namespace ftrl::detail
