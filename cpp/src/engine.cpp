#include "engine.hpp"

#include <algorithm>

#include "checks.hpp"
#include "schedule.hpp"

namespace ftrl::detail {
namespace {

bool equal(Spread a, Spread b, size_t dim) {
  if (is_scalar(a) != is_scalar(b)) return false;
  return std::equal(a.data, a.data + (is_scalar(a) ? 1 : dim), b.data);
}

bool is_zero(Spread spread) { return is_scalar(spread) && at(spread, 0) == 0; }

}  // namespace

Engine::Engine(Settings chosen)
    : settings(validated(std::move(chosen))),
      kernel(kernels()),
      geometry(settings.domain, settings.dim) {
  model.region = geometry.region();
  set_up_ftrl();
  action_ = Buffer::scratch(dim());
  work_ = Buffer::scratch(dim());
  replayed = Buffer::scratch(dim());
  widened = Buffer::scratch(std::max(dim(), kWidenedEntries));
  model.action = action_.data();
  model.work = work_.data();
  start();
}

Engine::Engine(const Engine& other) : Engine(other.settings) {
  for (size_t k = 0; k < arrays_.size(); ++k) {
    std::ranges::copy(other.arrays_[k].live.span(), arrays_[k].live.data());
  }
  model.totals = other.model.totals;
  placed = false;
}

double* Engine::add_state(size_t size) {
  size_t total = size + dim();  // the action too
  for (const StateArray& array : arrays_) total += array.live.size();
  require_memory(total);
  return arrays_.emplace_back(StateArray{Buffer(size), Buffer::scratch(size)}).live.data();
}

void Engine::set_up_ftrl() {
  const Region& region = model.region;
  model.sum = add_state(dim());
  const Coordinates start =
      std::get<L2>(settings.regularizer).center().value_or(center_of(settings.domain));
  start_ = Field(start);
  anchor_ = Field(geometry.nearest(start));
  model.start = start_.spread();
  model.anchor = anchor_.spread();
  model.schedule = make_schedule(settings, geometry, model.start, model.anchor);

  const bool concentric =
      region.kind == DomainKind::kBall && equal(model.start, region.center, dim());
  if (region.kind == DomainKind::kReals || concentric) {
    model.rule = Rule::kRadial;
  } else {
    model.rule = region.kind == DomainKind::kBox ? Rule::kClipped : Rule::kLazy;
  }
  model.plain = is_zero(model.start) && is_zero(model.anchor) && is_scalar(region.lower) &&
                is_scalar(region.upper);
  model.may_diverge = model.rule == Rule::kLazy || !geometry.bounded();
}

void Engine::start() {
  model.totals = {};
  model.totals.eta = model.totals.booked_eta = kernel.rounds->rate(model.schedule, 1, 0);
  placed = false;
}

void Engine::reset() {
  for (const StateArray& array : arrays_) std::ranges::fill(array.live.span(), 0.0);
  start();
}

void Engine::copy_action(double* out) const {
  if (placed) {
    std::copy_n(model.action, dim(), out);
    return;
  }
  const Buffer action(dim());
  const Buffer work(dim());
  Model own = model;
  own.work = work.data();
  kernel.rounds->place(own, action.data());
  std::copy_n(action.data(), dim(), out);
}

void Engine::place() {
  if (!placed) kernel.rounds->place(model, model.action);
  placed = true;
}

void Engine::snapshot() {
  saved_totals_ = model.totals;
  if (saved_totals_.rounds == 0) return;
  for (const StateArray& array : arrays_) std::ranges::copy(array.live.span(), array.saved.data());
}

void Engine::roll_back() {
  if (saved_totals_.rounds == 0) {
    reset();
    return;
  }
  for (const StateArray& array : arrays_) std::ranges::copy(array.saved.span(), array.live.data());
  model.totals = saved_totals_;
  placed = false;
}

}  // namespace ftrl::detail
