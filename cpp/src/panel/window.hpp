// A stretch of a call's rows, sorted by series. It is short enough to stay in the cache while its
// series take their turns.
#pragma once

#include "engine/trace.hpp"
#include "panel/job.hpp"

namespace ftrl::detail::panel {

struct Window {
  /// Moves to these rows, in the same memory. `known` is how many series the panel has, which tells
  /// how many keys to expect.
  void sort(const KeySource& source, size_t first_row, size_t end_row, size_t known);

  /// The place in `order` of a group's first row.
  [[nodiscard]] size_t start(size_t group) const { return group == 0 ? 0 : ends[group - 1]; }

  size_t first = 0, end = 0;
  KeyTable keys;                      // each has a group of rows
  std::vector<std::uint32_t> order;   // the rows, less `first`, group after group
  std::vector<std::uint32_t> ends;    // of each group in `order`
  std::vector<std::uint32_t> series;  // the panel's number for each group, or kAbsent
  std::vector<std::uint32_t> groups;  // of each row
};

/// Plays groups of a window. It gathers a block of rows at a time, so that their cache misses
/// overlap, hands each series its part, and scatters the answers.
class GroupPlayer {
 public:
  GroupPlayer(const PanelModel& model, const Job& job);

  /// The series from `first_new` on are given their first state here.
  void play(const Window& window, size_t first_group, size_t end_group, size_t first_new);

  /// The earliest row at which a series stopped.
  std::optional<StoppedAt> stopped;

 private:
  void gather(std::span<const std::uint32_t> rows, size_t first_row);
  void scatter(std::span<const std::uint32_t> rows, size_t first_row) const;
  void play_series(std::uint32_t series, SeriesRows& its, size_t place);

  const PanelModel& model_;
  const Job& job_;
  SeriesPlayer player_;
  size_t block_rows_;
  std::array<Buffer, kJobInputs> inputs_;
  std::array<Buffer, kTraceFields.size()> outputs_;
  std::array<size_t, kTraceFields.size()> widths_{};
};

}  // namespace ftrl::detail::panel
