#include "engine/engine.hpp"

#include <algorithm>

namespace ftrl::detail {
namespace {

/// A learner with no domain among its settings plays on the reals.
const Domain& domain_in(Settings& settings) {
  static const Domain kReals = Reals();
  for (const Field& field : settings.fields()) {
    if (Domain* const* domain = std::get_if<Domain*>(&field.value)) return **domain;
  }
  return kReals;
}

bool any_holds_function(Settings& settings) {
  return std::ranges::any_of(settings.fields(), [](const Field& field) {
    return std::visit(
        Match{[](const PartVariant auto* part) { return detail::holds_function(*part); },
              [](const void* /*other*/) { return false; }},
        field.value);
  });
}

}  // namespace

std::vector<double> Algorithm::gradient_sum() const {
  refuse("this learner keeps no sums of gradients");
}

std::vector<double> Algorithm::average_action() const {
  refuse("average_action needs an FTRL constructed with average=True");
}

Engine::Engine(const Settings& chosen)
    : SeriesModel(chosen.family),
      settings(chosen.copy()),
      domain(domain_in(*settings)),
      layout(domain, settings->dim, settings->first_results),
      algorithm(settings->family.make(*settings, layout)),
      binding(algorithm->binding()),
      core(layout.finish(binding.kernels)),
      has_callbacks(any_holds_function(*settings)),
      steps_directly(binding.can.gradients && binding.can.direct_steps && !has_callbacks),
      widened(Buffer::scratch(std::max(layout.row_room(), kBlockEntries))),
      widened_hints(Buffer::scratch(widened.size())),
      first_totals_(core.totals) {
  resume();
}

Engine::Engine(const Engine& other) : Engine(*other.settings) {
  core.totals = other.core.totals;
  column_names = other.column_names;
  layout.store.copy_from(other.layout.store, core.totals);
  resume();
}

std::shared_ptr<Model> Engine::copy() const { return std::make_shared<Engine>(*this); }

void Engine::require_gradients() const {
  require_combination(binding.can.gradients, "a bare gradient", name(), "learn or learn_one");
}

void Engine::require_hints() const {
  if (binding.hinted_kernels != nullptr) return;
  algorithm->explain_refused_hint();
  require_combination(false, "a hint", name(), "FTRL");
}

void Engine::require_predictions() const {
  require_combination(binding.can.losses != 0, "a loss of a prediction", name(), "FTRL");
}

void Engine::require_loss(const Loss& loss) const {
  if (has(binding.can.losses, loss)) return;
  require_predictions();
  detail::require_loss(loss, binding.can.losses, name(), kEveryLoss);
}

const Certifier& Engine::certifier() const {
  if (const Certifier* own = algorithm->certifier()) return *own;
  for (const Field& field : settings->fields()) {
    if (std::string_view(field.name) == "track_regret")
      refuse("this ", name(), " keeps no sums for regret; construct it with track_regret=True");
  }
  refuse(name(), " has no regret bound");
}

void Engine::prepare() {
  layout.make_room_for_any_row();
  for (Buffer* rows : {&widened, &widened_hints}) {
    if (rows->size() < dim()) *rows = Buffer::scratch(dim());
  }
  layout.store.touch_all();
  prepared_ = true;
}

Stop Engine::play_sparse(const SparseBatch& rows, const Sinks& out) {
  const size_t first = rows.offsets[0];
  const size_t entries = rows.offsets[rows.count] - first;
  for (size_t r = 0; entries > layout.row_room() && r < rows.count; ++r) {
    if (rows.offsets[r + 1] - rows.offsets[r] > layout.row_room()) layout.make_room_for_any_row();
  }
  if (!layout.store.touched().all()) layout.store.touch({rows.indices + first, entries});
  core.action_is_current = kernels().write_action == nullptr;
  return kernels().play_sparse(core, rows, out);
}

bool Engine::share_action() const {
  constexpr std::uint64_t kBeingWritten = ~std::uint64_t{0};
  const std::uint64_t wanted = core.totals.rounds + 1;
  std::uint64_t seen = shared_round_.load(std::memory_order_acquire);
  if (seen == wanted) return true;
  if (seen == kBeingWritten || !shared_round_.compare_exchange_strong(seen, kBeingWritten))
    return false;
  kernels().write_action(core, core.action, core.work);
  shared_round_.store(wanted, std::memory_order_release);
  return true;
}

const double* Engine::current_action(Buffer& scratch) const {
  // Without a kernel for it, each sparse prediction would otherwise take O(dim).
  if (core.action_is_current || (kernels().predict_sparse == nullptr && share_action()))
    return core.action;
  scratch = Buffer::scratch(dim());
  const Buffer work = layout.geometry.has_coordinate_bounds() ? Buffer() : Buffer::scratch(dim());
  kernels().write_action(core, scratch.data(), work.data());
  return scratch.data();
}

void Engine::refresh_action() {
  prepare_dense_rounds();
  if (!core.action_is_current) kernels().write_action(core, core.action, core.work);
  core.action_is_current = true;
}

void Engine::reset() {
  layout.store.reset();
  prepared_ = false;
  core.totals = first_totals_;
  resume();
}

void Engine::resume() {
  core.action_is_current = kernels().write_action == nullptr;
  shared_round_ = 0;
  if (kernels().predict_sparse == nullptr) layout.make_room_for_any_row();
  algorithm->resume();
}

void Engine::back_up() {
  backup_totals_ = core.totals;
  // At round 0 the arrays hold their initial values, which `reset` can write again.
  if (backup_totals_.rounds > 0) layout.store.back_up(backup_totals_);
}

void Engine::roll_back() {
  reset();
  prepare();
  if (backup_totals_.rounds == 0) return;
  core.totals = backup_totals_;
  layout.store.restore(core.totals);
  resume();
}

}  // namespace ftrl::detail
