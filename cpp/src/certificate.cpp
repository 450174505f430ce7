#include "certificate.hpp"

#include <algorithm>
#include <cmath>

#include "checks.hpp"

namespace ftrl::detail {

double visible_rate(const Engine& engine, double rate) {
  const Model& m = engine.model;
  return m.schedule.kind == RateKind::kSolo && m.totals.rate_sum == 0 ? kInfinity : rate;
}

Certifier::Certifier(const Engine& engine, Comparator comparator)
    : engine_(engine), comparator_(comparator), point_(engine.dim()), work_(engine.dim()) {
  if (!comparator) return;
  require_size("comparator", comparator->size(), engine.dim());
  require_finite("comparator", *comparator);

  if (!engine.geometry.contains(*comparator, 1e-9)) {
    refuse("comparator is outside the domain; the domain's project gives the nearest point inside");
  }
}

std::span<const double> Certifier::best_action() {
  const Model& m = engine_.model;
  engine_.kernel.rounds->leader(m.region, m.start, m.sum, point_.data(), work_.data());
  if (!engine_.kernel.rounds->all_finite(point_.data(), point_.size())) return {};
  return point_.span();
}

Certificate Certifier::certify() {
  const std::span<const double> u = comparator_ ? *comparator_ : best_action();
  if (u.empty()) return {kInfinity, kInfinity};
  const Model& m = engine_.model;
  double comparator_loss = 0;
  double psi = 0;  // (|u - x0|^2 - |p - x0|^2) / 2, factored so that it does not cancel
  for (size_t i = 0; i < u.size(); ++i) {
    const double p = at(m.anchor, i);
    const double x0 = at(m.start, i);
    comparator_loss += m.sum[i] * (u[i] - p);
    psi += 0.5 * (u[i] - p) * ((u[i] - x0) + (p - x0));
  }
  // Gradients so small that S underflows still leave a regret, which the finite rate covers.
  const double eta =
      comparator_loss == 0 ? visible_rate(engine_, m.totals.booked_eta) : m.totals.booked_eta;
  return {m.totals.linear - comparator_loss, std::max(psi, 0.0) / eta + m.totals.stability};
}

}  // namespace ftrl::detail
