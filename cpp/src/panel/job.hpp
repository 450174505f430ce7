// One call on a Panel, as the driver sees it. The driver names no kind of learner.
#pragma once

#include <array>
#include <exception>

#include "input/rows.hpp"
#include "panel/model.hpp"

namespace ftrl::detail::panel {

constexpr size_t kJobInputs = 4;

/// Successive rows of one series, side by side, and room for their answers.
struct SeriesRows {
  double* state;
  DelayedRounds* delayed;  // null while the panel has none
  std::array<const double*, kJobInputs> in;
  TraceView out;
  std::span<const std::uint32_t> rows;  // counted from `first_row` of the call
  size_t first_row;
};

/// What a player throws when its series cannot get past a row of the call.
struct StoppedAt : std::exception {
  /// In the handler of the exception that says why.
  explicit StoppedAt(size_t at) : row(at), reason(std::current_exception()) {}
  size_t row;
  std::exception_ptr reason;
};

using SeriesPlayer = std::function<void(const SeriesRows&)>;

struct Job {
  size_t count;
  /// What has an entry, or a row of them, for each key. One with no data is left out.
  std::array<DenseRows, kJobInputs> inputs;
  TraceView out;
  /// Refuses the first bad row among these. Several threads may call it at once.
  std::function<void(size_t first, size_t end)> check;
  /// Each thread has players of its own.
  std::function<SeriesPlayer()> make_player;
  bool may_stop = false;  // a player may throw StoppedAt
  bool has_delays = false;
};

/// The arguments that every call on a Panel has.
struct Keyed {
  KeySource keys;
  size_t threads = 1;
  std::function<void(size_t)> progress{};
  bool allow_new = false;  // for a query
};

/// Checks every row, and then learns them.
void learn_job(PanelModel& model, const Keyed& keyed, const Job& job);
/// For players that write to no state.
void answer_job(const PanelModel& model, const Keyed& keyed, const Job& job);

}  // namespace ftrl::detail::panel
