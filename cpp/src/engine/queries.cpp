// The members of Learner that read the state.
#include <algorithm>

#include "engine/engine.hpp"

namespace ftrl {

using namespace detail;

namespace {

Totals totals_of(const Engine& engine) {
  const AccessGuard::Reader pass(engine.guard);
  return engine.algorithm->shown_totals(engine.core.totals);
}

Certificate certificate_of(const Engine& engine, const Comparator& comparator) {
  const AccessGuard::Reader pass(engine.guard);
  return RegretQuery(engine, comparator).certify();
}

}  // namespace

bool Learner::supports(Capability capability) const {
  const Binding& binding = model<Engine>().binding;
  switch (capability) {
    case Capability::kGradients:
      return binding.can.gradients;
    case Capability::kHints:
      return binding.hinted_kernels != nullptr;
    case Capability::kPredictions:
      return binding.can.losses != 0;
    case Capability::kRegret:
      return model<Engine>().algorithm->certifier() != nullptr;
  }
  return false;
}

std::size_t Learner::dim() const { return model<Engine>().dim(); }
const Domain& Learner::domain() const { return model<Engine>().domain; }
double Learner::cumulative_loss() const { return totals_of(model<Engine>()).loss; }
double Learner::intercept() const { return totals_of(model<Engine>()).intercept; }

std::vector<double> Learner::action() const {
  std::vector<double> out(dim());
  action(out);
  return out;
}

void Learner::action(std::span<double> out) const {
  require_size("out", out.size(), dim());
  const AccessGuard::Reader pass(model<Engine>().guard);
  Buffer scratch;
  std::copy_n(model<Engine>().current_action(scratch), dim(), out.data());
}

std::vector<double> Learner::average_action() const {
  const AccessGuard::Reader pass(model<Engine>().guard);
  return model<Engine>().algorithm->average_action();
}

double Learner::eta() const {
  if (model<Engine>().algorithm->coordinate_rates() != nullptr)
    refuse("this learner has no single rate; use coordinate_eta");
  if (!model<Engine>().binding.can.eta) refuse(model<Engine>().name(), " has no eta");
  const AccessGuard::Reader pass(model<Engine>().guard);
  return visible_rate(model<Engine>().core,
                      model<Engine>().algorithm->shown_totals(model<Engine>().core.totals).eta);
}

std::vector<double> Learner::coordinate_eta() const {
  const double* rates = model<Engine>().algorithm->coordinate_rates();
  std::vector<double> out(dim(), rates == nullptr ? eta() : kInfinity);
  const AccessGuard::Reader pass(model<Engine>().guard);
  for (std::size_t i = 0; rates != nullptr && i < out.size(); ++i) {
    if (rates[i] > 0) out[i] = rates[i];
  }
  return out;
}

std::vector<double> Learner::gradient_sum() const {
  const AccessGuard::Reader pass(model<Engine>().guard);
  return model<Engine>().algorithm->gradient_sum();
}

double Learner::squared_gradient_sum() const {
  if (!model<Engine>().binding.can.squared_sum)
    refuse(model<Engine>().name(), " keeps no sums of gradients");
  return totals_of(model<Engine>()).squares;
}

double Learner::regret(const Comparator& comparator) const {
  return certificate_of(model<Engine>(), comparator).regret;
}

double Learner::regret_bound(const Comparator& comparator) const {
  return certificate_of(model<Engine>(), comparator).bound;
}

std::vector<double> Learner::best_action() const {
  const AccessGuard::Reader pass(model<Engine>().guard);
  RegretQuery query(model<Engine>(), std::nullopt);
  if (model<Engine>().core.totals.learned && model<Engine>().certifier().takes_tangents()) {
    refuse(
        "after learn, a learner holds only the tangents of its losses, which do not tell the best "
        "fixed action; ftrl.hindsight finds it from the rows");
  }
  const Point best = query.best_action();
  if (best.empty()) {
    refuse(
        "there is no best fixed action: the loss falls without limit in this domain. "
        "Give regret a comparator, or use a bounded domain");
  }
  return {best.begin(), best.end()};
}

}  // namespace ftrl
