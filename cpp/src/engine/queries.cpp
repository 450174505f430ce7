// Learner's lifetime, and its members that read the state.
#include <algorithm>

#include "engine/terms.hpp"

namespace ftrl {

using namespace detail;

namespace {

std::unique_ptr<Engine> clone(const Engine& engine) {
  const AccessGuard::Reader pass(engine.guard);
  return std::make_unique<Engine>(engine);
}

Totals totals_of(const Engine& engine) {
  const AccessGuard::Reader pass(engine.guard);
  return engine.algorithm->shown_totals(engine.core.totals);
}

Certificate certificate_of(const Engine& engine, Comparator comparator) {
  const AccessGuard::Reader pass(engine.guard);
  return RegretQuery(engine, comparator).certify();
}

}  // namespace

Learner::Learner(const Settings& settings) : engine_(std::make_unique<Engine>(settings)) {}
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

bool Learner::supports(Capability capability) const {
  const Binding& binding = engine().binding;
  switch (capability) {
    case Capability::kGradients:
      return binding.can.gradients;
    case Capability::kHints:
      return binding.hinted_kernels != nullptr;
    case Capability::kPredictions:
      return binding.can.losses != 0;
    case Capability::kRegret:
      return engine().algorithm->certifier() != nullptr;
  }
  return false;
}

std::size_t Learner::dim() const { return engine().dim(); }
const Domain& Learner::domain() const { return engine().domain; }
std::uint64_t Learner::rounds() const { return totals_of(engine()).rounds; }
double Learner::cumulative_loss() const { return totals_of(engine()).loss; }
double Learner::intercept() const { return totals_of(engine()).intercept; }

std::vector<double> Learner::action() const {
  std::vector<double> out(dim());
  action(out);
  return out;
}

void Learner::action(std::span<double> out) const {
  require_size("out", out.size(), dim());
  const AccessGuard::Reader pass(engine().guard);
  Buffer scratch;
  std::copy_n(engine().current_action(scratch), dim(), out.data());
}

SparseWeights Learner::nonzero() const {
  const AccessGuard::Reader pass(engine().guard);
  SparseWeights found;
  const auto keep = [&](size_t column, double weight) {
    if (weight == 0) return;
    found.indices.push_back(static_cast<std::int64_t>(column));
    found.weights.push_back(weight);
  };
  if (const TableKernels* kernels = engine().kernels().for_tables) {
    each_term(engine(), [&](std::int32_t column, Term term) {
      keep(static_cast<size_t>(column),
           kernels->clips && term.peak > 0 ? term.weight / term.peak : term.weight);
    });
    return found;
  }
  Buffer scratch;
  const double* action = engine().current_action(scratch);
  for (size_t i = 0, end = dim(); i < end; ++i) keep(i, action[i]);
  return found;
}

std::vector<double> Learner::average_action() const {
  const AccessGuard::Reader pass(engine().guard);
  return engine().algorithm->average_action();
}

double Learner::eta() const {
  if (engine().algorithm->coordinate_rates() != nullptr)
    refuse("this learner has no single rate; use coordinate_eta");
  if (!engine().binding.can.eta) refuse(engine().name(), " has no eta");
  const AccessGuard::Reader pass(engine().guard);
  return visible_rate(engine().core, engine().algorithm->shown_totals(engine().core.totals).eta);
}

std::vector<double> Learner::coordinate_eta() const {
  const double* rates = engine().algorithm->coordinate_rates();
  std::vector<double> out(dim(), rates == nullptr ? eta() : kInfinity);
  const AccessGuard::Reader pass(engine().guard);
  for (std::size_t i = 0; rates != nullptr && i < out.size(); ++i) {
    if (rates[i] > 0) out[i] = rates[i];
  }
  return out;
}

std::vector<double> Learner::gradient_sum() const {
  const AccessGuard::Reader pass(engine().guard);
  return engine().algorithm->gradient_sum();
}

double Learner::squared_gradient_sum() const {
  if (!engine().binding.can.squared_sum) refuse(engine().name(), " keeps no sums of gradients");
  return totals_of(engine()).squares;
}

double Learner::regret(Comparator comparator) const {
  return certificate_of(engine(), comparator).regret;
}

double Learner::regret_bound(Comparator comparator) const {
  return certificate_of(engine(), comparator).bound;
}

std::vector<double> Learner::best_action() const {
  const AccessGuard::Reader pass(engine().guard);
  RegretQuery query(engine(), std::nullopt);
  const Point best = query.best_action();
  if (best.empty()) {
    refuse(
        "there is no best fixed action: the loss falls without limit in this domain. "
        "Give regret a comparator, or use a bounded domain");
  }
  return {best.begin(), best.end()};
}

}  // namespace ftrl
