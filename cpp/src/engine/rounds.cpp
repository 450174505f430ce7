// The members of Learner that play rounds.
#include <algorithm>

#include "engine/batch_driver.hpp"
#include "engine/trace.hpp"
#include "input/short_row.hpp"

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

/// One sparse round. Most go straight to the kernel; the driver takes the rest, and words any
/// fault.
void play_sparse_row(Engine& engine, std::string_view name, std::span<const double> values,
                     const Indices& indices, const Labels& labels, std::span<double> prediction) {
  const bool needs_no_host = engine.binding.can.direct_steps && !engine.has_callbacks &&
                             engine.core.discounting.weights == nullptr &&
                             (labels.present || engine.binding.can.gradients);
  if (needs_no_host && engine.kernels().play_sparse != nullptr) {
    const ShortRow row(engine.dim(), values, indices);
    double loss = 0;
    if (row.is_good() &&
        engine.play_sparse(row.batch(labels), {&loss, nullptr, prediction.data()}).done == 1) {
      engine.core.totals.learned |= labels.present;
      return;
    }
  }
  play(engine, {.name = name,
                .rows = OneRow(values, indices).rows(),
                .out = {.predictions = prediction},
                .labels = labels});
}

/// They point at the arguments.
Labels labels_of_one(const Engine& engine, const std::optional<double>& y, const Loss& loss,
                     const double& weight) {
  engine.require_loss(loss);
  return checked_labels(loss, y ? std::span(&*y, 1) : std::span<const double>(),
                        weight == 1 ? std::nullopt : std::optional(std::span(&weight, 1)), 1,
                        false);
}

}  // namespace

std::span<const double> Learner::step(const Doubles& g) {
  Engine& e = model<Engine>();
  const AccessGuard::Writer pass(e.guard);
  play_gradient(e, "the gradient g", g, true);
  return {e.core.action, e.dim()};
}

std::span<const double> Learner::step(const Doubles& g, const Doubles& next_hint) {
  Engine& e = model<Engine>();
  const AccessGuard::Writer pass(e.guard);
  e.prepare_dense_rounds();
  play(e, {.name = "the gradient g",
           .rows = apart_from_action(e, g, e.widened),
           .hints = apart_from_action(e, next_hint, e.widened_hints)});
  return {e.core.action, e.dim()};
}

void Learner::update(const Doubles& values) {
  const AccessGuard::Writer pass(model<Engine>().guard);
  play_gradient(model<Engine>(), "the gradient in values", values, false);
}

void Learner::update(const Doubles& values, const Indices& indices) {
  const AccessGuard::Writer pass(model<Engine>().guard);
  play_sparse_row(model<Engine>(), "the gradient in values", values, indices, {}, {});
}

Trace Learner::run(const Rows& gradients, const RunOptions& options) {
  Trace trace = make_trace(Input(dim(), {"gradients", true}, gradients).count(),
                           shape_of(options, dim(), false));
  run(gradients, view_of(trace), options);
  return trace;
}

void Learner::run(const Rows& gradients, const TraceView& out, const RunOptions& options) {
  const AccessGuard::Writer pass(model<Engine>().guard);
  require_options(model<Engine>(), std::nullopt, options);
  play(model<Engine>(), {"gradients", gradients, out, &options, options.next_hints});
}

Trace Learner::learn(const Rows& rows, const Doubles& y, const Loss& loss,
                     const RunOptions& options) {
  Trace trace = make_trace(Input(dim(), {"X", true}, rows).count(), shape_of(options, dim(), true));
  learn(rows, y, loss, view_of(trace), options);
  return trace;
}

void Learner::learn(const Rows& rows, const Doubles& y, const Loss& loss, const TraceView& out,
                    const RunOptions& options) {
  const AccessGuard::Writer pass(model<Engine>().guard);
  require_options(model<Engine>(), loss, options);
  const size_t count = Input(dim(), {"X", true}, rows).count();
  play(model<Engine>(), {"X", rows, out, &options, std::nullopt,
                         checked_labels(loss, y, options.sample_weight, count, true)});
}

double Learner::learn_one(const Doubles& values, std::optional<double> y, const Loss& loss,
                          double sample_weight) {
  const AccessGuard::Writer pass(model<Engine>().guard);
  double prediction = 0;
  play(model<Engine>(),
       {.name = "values",
        .rows = apart_from_action(model<Engine>(), values, model<Engine>().widened),
        .out = {.predictions = {&prediction, 1}},
        .labels = labels_of_one(model<Engine>(), y, loss, sample_weight)});
  return prediction;
}

double Learner::learn_one(const Doubles& values, const Indices& indices, std::optional<double> y,
                          const Loss& loss, double sample_weight) {
  const AccessGuard::Writer pass(model<Engine>().guard);
  double prediction = 0;
  play_sparse_row(model<Engine>(), "values", values, indices,
                  labels_of_one(model<Engine>(), y, loss, sample_weight), {&prediction, 1});
  return prediction;
}

}  // namespace ftrl
