// The members of Learner that play rounds.
#include <algorithm>

#include "engine/batch_driver.hpp"

namespace ftrl {

using namespace detail;

namespace {

/// `row`, or a copy in `scratch` if it is the action that the round will overwrite, as in
/// x = learner.step(x).
std::span<const double> apart_from_action(const Engine& engine, std::span<const double> row,
                                          const Buffer& scratch) {
  if (row.data() != engine.core.action || row.size() != engine.dim()) return row;
  std::ranges::copy(row, scratch.data());
  return {scratch.data(), row.size()};
}

/// One dense gradient round. With `wants_action`, core.action is current afterwards.
void play_gradient(Engine& engine, std::string_view name, std::span<const double> gradient,
                   bool wants_action) {
  require_size(name, gradient.size(), engine.dim());
  engine.prepare_dense_rounds();
  gradient = apart_from_action(engine, gradient, engine.widened);
  if (engine.steps_directly && engine.kernels().step(engine.core, gradient.data(), wants_action))
    return;
  play(engine, {name, gradient});  // which also words any fault
  if (wants_action) engine.refresh_action();
}

double learn_row(Engine& engine, const Rows& row, std::optional<double> y, const Loss& loss,
                 double weight) {
  engine.require_loss(loss);
  const Labels labels = checked_labels(loss, y ? std::span(&*y, 1) : std::span<double>(),
                                       std::span(&weight, 1), 1, false);
  double prediction = 0;
  play(engine,
       {.name = "values", .rows = row, .out = {.predictions = {&prediction, 1}}, .labels = labels});
  return prediction;
}

/// A Trace with room for what `options` asks of `count` rounds.
Trace make_trace(size_t count, size_t dim, const RunOptions& options, bool predictions) {
  Trace trace;
  trace.losses.resize(count);
  trace.predictions.resize(predictions ? count : 0);
  trace.actions.resize(options.actions ? count * dim : 0);
  trace.regret.resize(options.regret ? count : 0);
  trace.bound.resize(trace.regret.size());
  return trace;
}

TraceView view_of(Trace& trace) {
  return {trace.losses, trace.predictions, trace.actions, trace.regret, trace.bound};
}

}  // namespace

std::span<const double> Learner::step(std::span<const double> g) {
  Engine& e = engine();
  const AccessGuard::Writer pass(e.guard);
  play_gradient(e, "the gradient g", g, true);
  return {e.core.action, e.dim()};
}

std::span<const double> Learner::step(std::span<const double> g,
                                      std::span<const double> next_hint) {
  Engine& e = engine();
  const AccessGuard::Writer pass(e.guard);
  e.prepare_dense_rounds();
  play(e, {.name = "the gradient g",
           .rows = apart_from_action(e, g, e.widened),
           .hints = apart_from_action(e, next_hint, e.widened_hints)});
  return {e.core.action, e.dim()};
}

void Learner::update(std::span<const double> values) {
  const AccessGuard::Writer pass(engine().guard);
  play_gradient(engine(), "the gradient in values", values, false);
}

void Learner::update(std::span<const double> values, const Indices& indices) {
  const AccessGuard::Writer pass(engine().guard);
  const OneRow row(values, indices);
  play(engine(), {"the gradient in values", row.rows()});
}

Trace Learner::run(const Rows& gradients, const RunOptions& options) {
  Trace trace =
      make_trace(Input(dim(), {"gradients", true}, gradients).count(), dim(), options, false);
  run(gradients, view_of(trace), options);
  return trace;
}

void Learner::run(const Rows& gradients, const TraceView& out, const RunOptions& options) {
  const AccessGuard::Writer pass(engine().guard);
  if (options.sample_weight) refuse("sample_weight is for learn; for run, scale the gradients");
  play(engine(), {"gradients", gradients, out, &options, options.next_hints});
}

Trace Learner::learn(const Rows& rows, std::span<const double> y, const Loss& loss,
                     const RunOptions& options) {
  Trace trace = make_trace(Input(dim(), {"X", true}, rows).count(), dim(), options, true);
  learn(rows, y, loss, view_of(trace), options);
  return trace;
}

void Learner::learn(const Rows& rows, std::span<const double> y, const Loss& loss,
                    const TraceView& out, const RunOptions& options) {
  const AccessGuard::Writer pass(engine().guard);
  engine().require_loss(loss);
  if (options.next_hints) refuse("next_hints is for run, not for learn");
  const size_t count = Input(dim(), {"X", true}, rows).count();
  play(engine(), {"X", rows, out, &options, std::nullopt,
                  checked_labels(loss, y, options.sample_weight, count, true)});
}

double Learner::learn_one(std::span<const double> values, std::optional<double> y, const Loss& loss,
                          double sample_weight) {
  const AccessGuard::Writer pass(engine().guard);
  return learn_row(engine(), apart_from_action(engine(), values, engine().widened), y, loss,
                   sample_weight);
}

double Learner::learn_one(std::span<const double> values, const Indices& indices,
                          std::optional<double> y, const Loss& loss, double sample_weight) {
  const AccessGuard::Writer pass(engine().guard);
  return learn_row(engine(), OneRow(values, indices).rows(), y, loss, sample_weight);
}

void Learner::reset() {
  const AccessGuard::Writer pass(engine().guard);
  engine().reset();
  engine().column_names.clear();
  engine().has_learned = false;
}

}  // namespace ftrl
