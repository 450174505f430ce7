// Cuts a call on a Panel into windows, shares their series among threads, and keeps the promises
// about bad input, faults and progress.
#include <algorithm>

#include "panel/window.hpp"
#include "support/os.hpp"
#include "support/thread_team.hpp"

namespace ftrl::detail::panel {
namespace {

class JobDriver {
 public:
  /// Checks every row.
  JobDriver(const PanelModel& model, const Keyed& keyed, const Job& job)
      : model_(model),
        keyed_(keyed),
        job_(job),
        window_rows_(std::max<size_t>((size_t{1} << 22U) / (model.dim() + 27), 8)),
        windows_(thread_count()),
        players_(windows_.size() > 1 ? windows_.size() * kTasksEach : 1) {
    require_size("keys", keyed.keys.count, job.count);
    if (windows_.size() > 1) team_.emplace(windows_.size(), players_.size());
    for (size_t row = 0; row < job.count; row += windows_.size() * window_rows_) {
      share_windows(row, [&](Window& /*unused*/, size_t first, size_t end) {
        job.check(first, end);
        read_keys(keyed.keys, first, end, [](auto /*keys that were valid*/) {});
      });
      if (keyed.progress) keyed.progress(0);
    }
  }

  /// Calls use(window) on each in turn. The threads sort one each at a time.
  template <class Use>
  void each_window(Use use) {
    for (size_t done = 0; done < job_.count;) {
      share_windows(done, [&](Window& window, size_t first, size_t end) {
        window.sort(keyed_.keys, first, end, model_.keys.size());
      });
      for (size_t k = 0; k < windows_.size() && done < job_.count; ++k) {
        use(windows_[k]);
        done = windows_[k].end;
        if (keyed_.progress) keyed_.progress(done);
      }
    }
  }

  /// Returns the earliest row at which a series stopped.
  std::optional<StoppedAt> play(const Window& window, size_t first_new) {
    const auto boundary = [&](size_t task) {
      const size_t rows = window.order.size() * task / players_.size();
      return static_cast<size_t>(std::ranges::upper_bound(window.ends, rows) - window.ends.begin());
    };
    share([&](size_t task) {
      if (boundary(task) == boundary(task + 1)) return;
      if (!players_[task]) players_[task] = std::make_unique<GroupPlayer>(model_, job_);
      players_[task]->play(window, boundary(task), boundary(task + 1), first_new);
    });
    std::optional<StoppedAt> earliest;
    for (const auto& player : players_) {
      const auto stop = player ? std::exchange(player->stopped, std::nullopt) : std::nullopt;
      if (stop && (!earliest || stop->row < earliest->row)) earliest = stop;
    }
    return earliest;
  }

 private:
  static constexpr size_t kTasksEach = 8;  // so that a thread that is held up holds up no other

  [[nodiscard]] size_t thread_count() const {
    constexpr size_t kLeastEntriesEach = 16384;  // fewer do not repay starting a thread
    if (keyed_.threads == 0) refuse("threads must be at least 1");
    const size_t useful =
        std::min(keyed_.threads, job_.count * (model_.dim() + 3) / kLeastEntriesEach);
    return useful > 1 ? std::min(useful, os::available_cores()) : 1;
  }

  /// Runs task(window, its first row, its end) for the next windows, from `row` on.
  template <class Task>
  void share_windows(size_t row, Task task) {
    share([&](size_t k) {
      const size_t first = row + k * window_rows_;
      if (k < windows_.size() && first < job_.count)
        task(windows_[k], first, std::min(first + window_rows_, job_.count));
    });
  }

  /// Runs task(0), task(1), ..., and then throws what the first of them to fail threw.
  template <class Task>
  void share(Task task) {
    if (!team_) return task(0);
    team_->run(task);
  }

  const PanelModel& model_;
  const Keyed& keyed_;
  const Job& job_;
  size_t window_rows_;
  std::vector<Window> windows_;                        // one for each thread
  std::vector<std::unique_ptr<GroupPlayer>> players_;  // one for each task
  std::optional<ThreadTeam> team_;
};

/// Fills in window.series with number(key).
template <class Number>
void find_series(const KeyTable& known, Window& window, Number number) {
  constexpr size_t kKeysAhead = 16;
  window.series.resize(window.keys.size());
  for (size_t group = 0; group < window.series.size(); ++group) {
    if (group + kKeysAhead < window.series.size()) known.expect(window.keys[group + kKeysAhead]);
    window.series[group] = number(window.keys[group]);
  }
}

/// Learns the whole window, or else changes nothing and returns where a series stopped.
std::optional<StoppedAt> learn_window(PanelModel& model, const Job& job, JobDriver& driver,
                                      Window& window) {
  const size_t known = model.keys.size();
  const size_t width = model.first_state.size();
  std::vector<double> backup;
  std::optional<StoppedAt> stopped;
  try {
    find_series(model.keys, window, [&](const KeyView& key) { return model.keys.add(key); });
    model.fit_keys(job.has_delays);
    if (job.may_stop) {
      for (const size_t series : window.series) {
        if (series < known)
          backup.insert(backup.end(), model.states[series], model.states[series] + width);
      }
    }
    stopped = driver.play(window, known);
  } catch (...) {
    model.truncate(known);  // whose states may never have been written
    throw;
  }
  if (!stopped) {
    model.rows_learned += window.end - window.first;
    return stopped;
  }
  const double* saved = backup.data();
  for (const size_t series : window.series) {
    if (series < known)
      std::copy_n(std::exchange(saved, saved + width), width, model.states[series]);
  }
  model.truncate(known);
  return stopped;
}

}  // namespace

void learn_job(PanelModel& model, const Keyed& keyed, const Job& job) {
  const AccessGuard::Writer pass(model.guard);
  JobDriver driver(model, keyed, job);
  driver.each_window([&](Window& window) {
    if (const auto stopped = learn_window(model, job, driver, window)) {
      window.sort(keyed.keys, window.first, stopped->row, model.keys.size());
      learn_window(model, job, driver, window);
      std::rethrow_exception(stopped->reason);
    }
  });
}

void answer_job(const PanelModel& model, const Keyed& keyed, const Job& job) {
  const AccessGuard::Reader pass(model.guard);
  JobDriver driver(model, keyed, job);
  driver.each_window([&](Window& window) {
    find_series(model.keys, window, [&](const KeyView& key) { return model.keys.find(key); });
    const auto unknown = std::ranges::find(window.series, KeyTable::kAbsent);
    if (unknown != window.series.end() && !keyed.allow_new) {
      const auto group = static_cast<size_t>(unknown - window.series.begin());
      throw UnknownKey(text(where("keys", window.first + window.order[window.start(group)]),
                            " is the unknown key ", describe(window.keys[group]),
                            "; with allow_new, an untrained learner answers for it"));
    }
    driver.play(window, model.keys.size());
  });
}

}  // namespace ftrl::detail::panel
