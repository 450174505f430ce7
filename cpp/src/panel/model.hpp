// What is behind a Panel: each key's state, packed, with no learner around it.
#pragma once

#include <deque>

#include "ftrl/panel.hpp"
#include "model/live.hpp"
#include "panel/key_table.hpp"

namespace ftrl::detail::panel {

/// Records of one size, in pages, so that growing moves none and leaves little room unused.
class StatePages {
 public:
  explicit StatePages(size_t width);
  StatePages(const StatePages& other);

  [[nodiscard]] double* operator[](size_t number) const {
    return pages_[number >> shift_].get() + (number & ((size_t{1} << shift_) - 1)) * width_;
  }
  /// New records hold anything.
  void resize(size_t count);

 private:
  size_t width_, count_ = 0;
  unsigned shift_;
  std::vector<std::unique_ptr<double[]>> pages_;
};

struct PanelModel final : Model {
  explicit PanelModel(const SeriesModel& untrained);

  [[nodiscard]] size_t dim() const override { return learner->dim(); }
  [[nodiscard]] std::uint64_t rounds() const override { return rows_learned; }
  [[nodiscard]] std::uint64_t headway() const override { return rows_learned + issued.size(); }
  void reset() override;
  void write(ByteWriter& out) const override;
  [[nodiscard]] std::shared_ptr<Model> copy() const override {
    return std::make_shared<PanelModel>(*this);
  }

  /// Makes room for the series of every key.
  void fit_keys(bool with_delays);
  void truncate(size_t series);
  /// Asks for its state, so that it comes while other series are played.
  void expect_series(size_t series) const {
    asm volatile("");  // or GCC may take this function to do nothing
    if (series == KeyTable::kAbsent) return;
    const double* const state = states[series];
    for (size_t i = 0; i < std::min<size_t>(first_state.size(), 128); i += 8)
      __builtin_prefetch(state + i);
  }
  /// Null while the panel has none.
  [[nodiscard]] DelayedRounds* delayed_of(size_t series) {
    return delayed.empty() ? nullptr : &delayed[series];
  }
  /// A learner of its own with that key's series. It takes the guard.
  [[nodiscard]] std::shared_ptr<Model> series_of(const Key& key) const;

  const std::shared_ptr<const SeriesModel> learner;
  const std::vector<double> first_state;
  KeyTable keys;
  StatePages states;
  std::deque<DelayedRounds> delayed;  // empty until a delay is given
  Tickets issued;
  std::uint64_t rows_learned = 0;
};

}  // namespace ftrl::detail::panel
