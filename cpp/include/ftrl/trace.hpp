// What a batch of rounds reports.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "ftrl/rows.hpp"

namespace ftrl {

/// The point that regret is measured against; by default the best fixed action in hindsight.
using Comparator = OptionalDoubles;

/// How many later rows are forecast before an outcome is used: one for all, or one for each row.
using Delay = detail::NumberOr<std::size_t, std::span<const std::size_t>>;

/// One entry per round, and one row of `actions`. What was not asked for is empty.
struct Trace {
  std::vector<double> losses;
  std::vector<double> predictions;  ///< from `learn`, each made before its row was learned
  std::vector<double> actions;      ///< row t was played before row t of the input was seen
  std::vector<double> regret;       ///< the learner's total after each round
  std::vector<double> bound;
  std::vector<double> lower, upper;  ///< the intervals of a Mixture that has a coverage

  /// Online-to-batch conversion: the mean of `actions`, with a weight for each round if given.
  [[nodiscard]] std::vector<double> average_action(
      const OptionalDoubles& weights = std::nullopt) const;
};

/// The caller's own storage for a Trace. An empty span is not filled.
struct TraceView {
  std::span<double> losses{};
  std::span<double> predictions{};
  std::span<double> actions{};
  std::span<double> regret{};
  std::span<double> bound{};
  std::span<double> lower{};
  std::span<double> upper{};
};

struct RunOptions {
  bool actions = false;  ///< fill Trace::actions; a TraceView speaks for itself
  bool regret = false;   ///< fill Trace::regret and Trace::bound, likewise
  Comparator comparator{};
  /// For `run`, in its place: a point for each round. Trace::regret is then the dynamic regret of
  /// this call's rounds, with no discount, and Trace::bound stays empty. Dense only.
  std::optional<Rows> comparators{};
  /// For `run` on FTRL: row t guesses gradient t + 1, and is played optimistically. Dense only.
  std::optional<Rows> next_hints{};
  /// For `learn`: a weight of 0 or more for each row.
  OptionalDoubles sample_weight{};
  /// For `run`: at most this many threads share the columns of a wide dense stream, under L2 on the
  /// reals, a box or a ball. The bits are the same for any number.
  std::size_t threads = 1;
  /// Called every few milliseconds with the number of rows done. If it throws, the call stops
  /// there and those rows stay learned.
  std::function<void(std::size_t)> progress{};
};

}  // namespace ftrl
