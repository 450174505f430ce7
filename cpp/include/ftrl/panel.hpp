#pragma once

#include "ftrl/learner.hpp"
#include "ftrl/mixture.hpp"
#include "ftrl/quantile_tracker.hpp"

namespace ftrl {

using AnyLearner = std::variant<Mixture, QuantileTracker, Learner>;

struct PanelQuery {
  std::optional<Rows> awake{};  ///< for mixtures, as in MixOptions
  bool allow_new = false;       ///< an untrained learner answers for an unknown key
  std::size_t threads = 1;
};

/// A copy of one learner for each key. Rows come in any order of keys, and are answered in the
/// order of the input, with the bits of each series run alone. Rows are dense.
///
/// A member for another kind of learner throws std::invalid_argument. Threads share out the series,
/// and change no bit. If a learner diverges, the rows before that one stay learned, and no others.
/// Its `rounds` are the rows learned over all series, and `reset` forgets every series.
class Panel : public detail::Handle {
 public:
  static constexpr const char* kName = "Panel";
  using Handle::Handle;
  using Handle::reset;

  /// The learner must be untrained, and hold no function.
  explicit Panel(const AnyLearner& learner);

  /// For mixtures. A delay counts the later rows of its own series.
  Trace learn(const Keys& keys, const Rows& forecasts, const Doubles& y,
              const MixOptions& options = {});
  /// For trackers.
  Trace learn(const Keys& keys, const Doubles& scores, std::size_t threads = 1,
              const Delay& delay = std::size_t{0});
  /// For a Learner.
  Trace learn(const Keys& keys, const Rows& rows, const Doubles& y, const Loss& loss,
              const RunOptions& options = {});
  Trace run(const Keys& keys, const Rows& gradients, const RunOptions& options = {});

  [[nodiscard]] std::vector<double> predict(const Keys& keys, const Rows& rows,
                                            const PanelQuery& query = {}) const;
  /// For trackers: their thresholds.
  [[nodiscard]] std::vector<double> predict(const Keys& keys, const PanelQuery& query = {}) const;

  /// The learner's `issue` for each row, under an id that is not already waiting in its series. A
  /// new key starts a series. For mixtures: the Trace has the forecasts, and any intervals.
  Trace issue(const Keys& keys, const Keys& ids, const Rows& forecasts,
              const std::optional<Rows>& awake = std::nullopt);
  /// For trackers: their thresholds.
  std::vector<double> issue(const Keys& keys, const Keys& ids);
  /// Takes outcomes or scores, in the order of the rows, and returns their losses.
  std::vector<double> resolve(const Keys& keys, const Keys& ids, const Doubles& y);
  void cancel(const Keys& keys, const Keys& ids);
  /// The key and the id of each forecast that is neither resolved nor cancelled.
  [[nodiscard]] std::vector<std::pair<Key, Key>> waiting() const;

  /// The number of series.
  [[nodiscard]] std::size_t size() const;
  /// In the order in which they first came.
  [[nodiscard]] std::vector<Key> keys() const;
  [[nodiscard]] bool contains(const Key& key) const;
  /// A copy of that series' learner.
  [[nodiscard]] AnyLearner at(const Key& key) const;
};

}  // namespace ftrl
