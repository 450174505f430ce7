#include "engine/certificate.hpp"

#include <cmath>

#include "engine/engine.hpp"

namespace ftrl::detail {

RegretQuery::RegretQuery(const Engine& engine, Comparator comparator)
    : certifier_(engine.certifier()),
      comparator_(comparator),
      best_(Buffer::scratch(engine.dim())),
      scratch_{Buffer::scratch(engine.dim()), {}} {
  if (!comparator) return;
  if (!certifier_.covers_intercept()) {
    require_size("comparator", comparator->size(), engine.dim());
  } else if (comparator->size() != engine.dim() && comparator->size() != engine.dim() + 1) {
    refuse("comparator must have ", engine.dim(),
           " entries, and may have an intercept after them, ", "but has ", comparator->size());
  }
  require_finite("comparator", *comparator);
  if (!engine.layout.geometry.contains(comparator->first(engine.dim()), 1e-9)) {
    refuse("comparator is outside the domain; the domain's project gives the nearest point inside");
  }
}

Point RegretQuery::best_action() {
  certifier_.best_action(best_.span(), scratch_);
  return common_kernels().all_finite(best_.data(), best_.size()) ? best_.span() : Point();
}

Certificate RegretQuery::certify() {
  const Point u = comparator_ ? *comparator_ : best_action();
  if (u.empty()) return {kInfinity, kInfinity};
  const Certificate result = certifier_.certify(u, scratch_);
  if (std::isnan(result.regret))
    throw std::overflow_error("the regret against this point overflows");
  return result;
}

bool has_linearised_losses(const Engine& engine) {
  const Core& core = engine.core;
  const Totals& totals = core.totals;
  if (engine.binding.can.losses == 0 || totals.rounds == 0) return false;
  if (engine.has_learned || !engine.binding.can.gradients) return true;
  // A checkpoint has no flag for it. But on gradients alone, loss = linear + <G, p> up to rounding.
  const std::vector<double> sum = engine.algorithm->gradient_sum();
  const double at_anchor = sum_over(sum, [&](size_t i) { return sum[i] * at(core.anchor, i); });
  double sizes = std::abs(totals.loss) + std::abs(totals.linear);
  if (!is_zero(core.anchor)) {
    const double reach = sum_over(sum, [&](size_t i) { return std::abs(at(core.anchor, i)); }) +
                         (engine.layout.geometry.bounded() ? core.region.diameter : 0);
    sizes += totals.stability + std::abs(at_anchor) +
             std::sqrt(static_cast<double>(totals.rounds) * totals.squares) * reach;
  }
  return std::abs(totals.loss - totals.linear - at_anchor) > 1e-9 * sizes;
}

void linear_leader(const Core& core, const double* sum, std::span<double> u,
                   QueryScratch& scratch) {
  common_kernels().leader(core.region, core.start, sum, u.data(), scratch.work.data());
}

}  // namespace ftrl::detail
