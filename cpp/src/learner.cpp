#include "ftrl/learner.hpp"

#include <algorithm>

#include "certificate.hpp"
#include "checks.hpp"
#include "engine.hpp"
#include "play.hpp"

namespace ftrl {

using detail::Certifier;
using detail::Engine;
using Reader = detail::Gate::Reader;
using Writer = detail::Gate::Writer;

namespace {

std::unique_ptr<Engine> clone(const Engine& engine) {
  const Reader pass(engine.gate);
  return std::make_unique<Engine>(engine);
}

detail::Totals totals(const Engine& engine) {
  const Reader pass(engine.gate);
  return engine.model.totals;
}

detail::Certificate certify(const Engine& engine, Comparator comparator) {
  const Reader pass(engine.gate);
  return Certifier(engine, comparator).certify();
}

}  // namespace

Learner::Learner(detail::Settings settings)
    : engine_(std::make_unique<Engine>(std::move(settings))) {}
Learner::Learner(const Learner& other) : engine_(clone(other.engine())) {}
Learner::Learner(Learner&& other) noexcept = default;
Learner& Learner::operator=(Learner&& other) noexcept = default;
Learner::~Learner() = default;

Learner& Learner::operator=(const Learner& other) {
  if (this != &other) engine_ = clone(other.engine());
  return *this;
}

Engine& Learner::engine() const {
  if (!engine_) throw std::logic_error("this learner was moved from");
  return *engine_;
}

std::size_t Learner::dim() const { return engine().dim(); }
const Domain& Learner::domain() const { return engine().settings.domain; }
std::uint64_t Learner::rounds() const { return totals(engine()).rounds; }
double Learner::squared_gradient_sum() const { return totals(engine()).squares; }
double Learner::cumulative_loss() const { return totals(engine()).loss; }

double Learner::eta() const {
  const Reader pass(engine().gate);
  return detail::visible_rate(engine(), engine().model.totals.eta);
}

std::vector<double> Learner::action() const {
  std::vector<double> out(dim());
  action(out);
  return out;
}

void Learner::action(std::span<double> out) const {
  detail::require_size("out", out.size(), dim());
  const Reader pass(engine().gate);
  engine().copy_action(out.data());
}

std::vector<double> Learner::gradient_sum() const {
  const Reader pass(engine().gate);
  return {engine().model.sum, engine().model.sum + dim()};
}

std::span<const double> Learner::step(std::span<const double> g) {
  Engine& e = engine();
  const Writer pass(e.gate);
  play_one(e, "the gradient g", g, true);
  return {e.model.action, e.dim()};
}

void Learner::update(std::span<const double> values) {
  const Writer pass(engine().gate);
  play_one(engine(), "the gradient in values", values, false);
}

Trace Learner::run(const Rows& gradients, const RunOptions& options) {
  const std::size_t count = count_rows(engine(), "gradients", gradients);
  Trace trace;
  trace.losses.resize(count);
  trace.actions.resize(options.actions ? count * dim() : 0);
  trace.regret.resize(options.regret ? count : 0);
  trace.bound.resize(trace.regret.size());
  run(gradients, {trace.losses, trace.actions, trace.regret, trace.bound}, options);
  return trace;
}

void Learner::run(const Rows& gradients, const TraceView& out, const RunOptions& options) {
  const Writer pass(engine().gate);
  play(engine(), {"gradients", gradients, out, &options});
}

double Learner::regret(Comparator comparator) const { return certify(engine(), comparator).regret; }
double Learner::regret_bound(Comparator comparator) const {
  return certify(engine(), comparator).bound;
}

std::vector<double> Learner::best_action() const {
  const Reader pass(engine().gate);
  Certifier certifier(engine(), std::nullopt);
  const auto best = certifier.best_action();
  if (best.empty()) {
    detail::refuse(
        "there is no best fixed action: the loss falls without limit in this domain. "
        "Give regret a comparator, or use a bounded domain");
  }
  return {best.begin(), best.end()};
}

void Learner::reset() {
  const Writer pass(engine().gate);
  engine().reset();
}

FTRL::FTRL(std::size_t dim, Domain domain, FTRLOptions options)
    : Learner({.kind = detail::LearnerKind::kFTRL,
               .dim = dim,
               .domain = std::move(domain),
               .eta = std::move(options.eta),
               .regularizer = std::move(options.regularizer)}) {}

}  // namespace ftrl
