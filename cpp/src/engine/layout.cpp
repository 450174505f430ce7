#include "engine/layout.hpp"

#include <algorithm>
#include <utility>

#include "kernels/host.hpp"
#include "support/checks.hpp"

namespace ftrl::detail {

Layout::Layout(const Domain& domain, size_t columns, std::vector<double>& results)
    : dim(valid_dim(columns)),
      geometry(domain, dim),
      store(dim),
      first_results(results),
      domain_(domain),
      row_room_(std::min(dim, kLeastMappedEntries)) {
  require_within_limits(domain);
}

void Layout::adopt_core(std::shared_ptr<Core> core) {
  require_memory(2 * dim);  // no learner is of use with less: a sum, and an action or a row
  core_ = std::move(core);
  core_->region = geometry.region();
  core_->schedule = {RateKind::kConstant, kInfinity, nullptr, 0};
  add_row_scratch(core_->work);
}

double* Layout::add_state(size_t size, InitialValues initial) {
  return store.add(size, std::move(initial));
}

double* Layout::add_scratch(size_t size) {
  return scratch_.emplace_back(Buffer::scratch(size)).data();
}

void Layout::make_room_for_any_row() {
  if (row_room_ == dim) return;
  for (auto& [memory, point_at] : row_scratch_) {
    Buffer longer = Buffer::scratch(dim);
    std::copy_n(memory.data(), row_room_, longer.data());
    memory = std::move(longer);
    point_at(memory.data());
  }
  row_room_ = dim;
}

Broadcast Layout::add_constant(const Coordinates& values) {
  return constants_.emplace_back(values).broadcast();
}

void Layout::set_start(const Coordinates& start) {
  core_->start = add_constant(start);
  core_->anchor = add_constant(geometry.nearest(start));
}

void Layout::set_chosen_start(std::string_view name, const std::optional<Coordinates>& start) {
  if (!start) return;
  require_finite_entries(name, start);
  require_fit(name, *start, dim);
  require_within_limit(name, *start);
  set_start(*start);
}

void Layout::default_start() {
  if (core_->start.data == nullptr) set_start(center_of(domain_));
}

void Layout::keep_action_as_state() {
  default_start();
  core_->action = add_state(dim, {core_->anchor});
  action_is_state_ = true;
}

Core& Layout::finish(const LearnerKernels& kernels) {
  if (!core_) throw std::logic_error("an algorithm must call Layout::add_core");
  if (action_is_state_ == (kernels.write_action != nullptr))
    throw std::logic_error(
        "a learner needs either an update with write_action, or Layout::keep_action_as_state");
  default_start();
  Core& core = *core_;
  if (!action_is_state_) add_row_scratch(core.action);
  const Region& region = core.region;
  core.uniform = is_scalar(region.lower) && is_scalar(region.upper) && is_scalar(region.center) &&
                 std::ranges::all_of(constants_, is_scalar, &BroadcastBuffer::broadcast);
  core.at_origin = core.uniform && is_zero(core.start) && is_zero(core.anchor);
  core.totals.eta = core.totals.charged_eta = common_kernels().rate(core.schedule, 1, 0);
  return core;
}

}  // namespace ftrl::detail
