#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/state_store.hpp"
#include "kernels/interface.hpp"
#include "parts/first_results.hpp"
#include "parts/geometry.hpp"

namespace ftrl::detail {

/// Owns a learner's memory. An algorithm's constructor asks it for what the kernels will need.
/// Every array is aligned, and padded with zeros, so that kernels can work on whole vectors.
class Layout {
 public:
  Layout(const Domain& domain, size_t columns, std::vector<double>& results);

  /// Call it once, and first. `State` is Core or derives from it. It comes with the region, scratch
  /// for the action and for projections, and an infinite constant rate.
  template <class State>
  State& add_core() {
    const auto state = std::make_shared<State>();
    adopt_core(state);
    return *state;
  }
  /// An array that is saved, copied, reset and rolled back. Their order is the saved order.
  double* add_state(size_t size, InitialValues initial = {});
  /// An array that holds nothing from one call to the next. Queries must not write to it.
  double* add_scratch(size_t size);
  /// The same, with an entry for each entry of a row. In a large learner it starts short, and moves
  /// with its contents when a dense or a long row comes, so `array` must stay where it is.
  template <class T>
  void add_row_scratch(T*& array) {
    row_scratch_.push_back({Buffer::scratch(row_room_),
                            [&array](double* data) { array = reinterpret_cast<T*>(data); }});
    row_scratch_.back().point_at(row_scratch_.back().memory.data());
  }
  /// A number for each coordinate that never changes.
  Broadcast add_constant(const Coordinates& values);
  /// Sets the core's start to this point, and its anchor to the point's projection. Without this
  /// call the start is the domain's centre.
  void set_start(const Coordinates& start);
  /// The same for the user's option of that name, which it checks.
  void set_chosen_start(std::string_view name, const std::optional<Coordinates>& start);
  /// Makes the action part of the state, with the anchor as its first value. An update that has no
  /// `write_action` needs this. It comes after any `set_start`.
  void keep_action_as_state();

  /// For the engine, once the algorithm is constructed. `kernels` must suit what it asked for.
  Core& finish(const LearnerKernels& kernels);
  /// The longest row that the scratch for rows holds.
  [[nodiscard]] size_t row_room() const { return row_room_; }
  /// Makes that `dim`.
  void make_room_for_any_row();

  const size_t dim;
  const Geometry geometry;
  StateStore store;
  FirstResults first_results;

 private:
  struct RowScratch {
    Buffer memory;
    std::function<void(double*)> point_at;
  };

  void adopt_core(std::shared_ptr<Core> core);
  void default_start();

  const Domain& domain_;
  bool action_is_state_ = false;
  std::shared_ptr<Core> core_;
  std::vector<Buffer> scratch_;
  std::vector<RowScratch> row_scratch_;
  size_t row_room_;
  std::vector<BroadcastBuffer> constants_;
};

}  // namespace ftrl::detail
