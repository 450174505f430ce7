#include "engine/certificate.hpp"

#include <cmath>

#include "engine/engine.hpp"

namespace ftrl::detail {

/// The square of a shorter length may underflow, though its quotient by a rate would not.
constexpr double kLeastPlainLength = 1e-100;

void refuse_comparator(const std::string& name, Point u) {
  require_finite(name, u);
  refuse(name, " is outside the domain; the domain's project gives the nearest point inside");
}

double Certifier::round_regret(Point row, Point x, Point u) const {
  return sum_over(u, [&](size_t i) { return row[i] * (x[i] - u[i]); });
}

RegretQuery::RegretQuery(const Engine& engine, const Comparator& comparator)
    : engine_(engine),
      certifier_(engine.certifier()),
      comparator_(comparator),
      best_(Buffer::scratch(engine.dim() + (certifier_.finds_best_intercept() ? 1 : 0))),
      scratch_{Buffer::scratch(engine.dim()), {}} {
  if (!comparator) return;
  if (!certifier_.covers_intercept()) {
    require_size("comparator", comparator->size(), engine.dim());
  } else if (comparator->size() != engine.dim() && comparator->size() != engine.dim() + 1) {
    refuse("comparator must have ", engine.dim(),
           " entries, and may have an intercept after them, ", "but has ", comparator->size());
  }
  require_finite("comparator", *comparator);
  const Point u = comparator->first(engine.dim());
  if (!engine.layout.geometry.contains(u, 0)) measure_overshoot(u);
}

void RegretQuery::measure_overshoot(Point u) {
  if (!engine_.layout.geometry.contains(u, kComparatorTolerance))
    refuse_comparator("comparator", u);
  std::ranges::copy(u, best_.data());
  common_kernels().project(engine_.core.region, best_.data(), scratch_.work.data());
  overshoot_ = sum_over(u, [&](size_t i) { return std::abs(u[i] - best_.data()[i]); });
}

Point RegretQuery::best_action() {
  certifier_.best_action(best_.span(), scratch_);
  return common_kernels().all_finite(best_.data(), best_.size()) ? best_.span() : Point();
}

const CurveFormula* RegretQuery::formula() {
  const Core& core = engine_.core;
  // Until an adaptive rate has seen a gradient, the bound has cases of its own.
  if (core.totals.rounds == 0 || visible_rate(core, 0) != 0 || engine_.has_callbacks)
    return nullptr;
  const CurveFormula* found = certifier_.formula(comparator_.has_value());
  if (found == nullptr || !comparator_) return found;
  if (offset_.size() == 0) {
    offset_ = Buffer::scratch(engine_.dim());
    const double distance = sum_over(*comparator_, [&](size_t i) {
      return std::abs(offset_.data()[i] = (*comparator_)[i] - at(core.anchor, i));
    });
    divergence_ = certifier_.divergence(*comparator_);
    divergence_underflows_ = distance > 0 && distance < kLeastPlainLength;
  }
  return divergence_underflows_ ? nullptr : found;
}

bool RegretQuery::replay(const CurveFormula& formula, const double* sum, DenseRows rows,
                         const Journal& journal, double* regret, double* bound) {
  std::copy_n(sum, engine_.dim(), best_.data());
  return formula.replay(engine_.core, {rows.data, rows.is_float, rows.count, &journal, best_.data(),
                                       offset_.data(), divergence_, regret, bound});
}

Certificate RegretQuery::certify() {
  const CurveFormula* quick = formula();
  if (quick == nullptr) return certify_carefully();
  // A round whose gradient is 0 times G leaves G as it is. The kernel reads one vector of entries.
  Journal journal;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (double* entries : {journal.linear, journal.stability, journal.rate, journal.factor})
    std::fill_n(entries, kPadding, 0.0);
  const Core& core = engine_.core;
  note_totals(journal, 0, core.totals);
  Certificate result{};
  return replay(*quick, core.sum, {core.sum, false, 1, engine_.dim()}, journal, &result.regret,
                &result.bound)
             ? result
             : certify_carefully();
}

Certificate RegretQuery::certify_carefully() {
  const Point u = comparator_ ? *comparator_ : best_action();
  if (u.empty()) return {kInfinity, kInfinity};
  Certificate result = certifier_.certify(u, scratch_);
  if (std::isnan(result.regret))
    throw std::overflow_error("the regret against this point overflows");
  // A MirrorMap may be infinite at u in earnest.
  if (!(result.bound < kInfinity) && !std::isinf(result.regret) && !engine_.has_callbacks)
    result.bound = bound_through_first_action(result.regret);
  if (result.regret > result.bound) result.bound += allowance();
  return result;
}

/// All that the bound can lack from underflow, and from a comparator just outside the domain.
double RegretQuery::allowance() const {
  const Core& core = engine_.core;
  const auto rounds = static_cast<double>(core.totals.rounds);
  const auto dim = static_cast<double>(engine_.dim());
  // Each round's |g|^2 may lack dim * kLeastDouble, and each rate may lack kLeastDouble.
  const double lost_norm = std::sqrt(dim * kLeastDouble);
  double of_round = certifier_.largest_rate() * lost_norm * lost_norm;
  if (engine_.layout.geometry.bounded()) {
    of_round += lost_norm * core.region.diameter;
  } else {
    const Schedule& schedule = core.schedule;
    const double first =
        schedule.scale * (schedule.kind == RateKind::kTable ? schedule.table[0] : 1);
    const double rate = std::max(std::isinf(first) ? 0 : first,
                                 schedule.kind == RateKind::kSolo ? first * kMostSoloGain : 0);
    of_round += rate * lost_norm * lost_norm;
  }
  const double reach = std::sqrt(rounds * core.totals.squares) + rounds * lost_norm;  // >= |G|
  return rounds * of_round + reach * kLeastDouble * reach + reach * overshoot_;
}

/// Where psi(u) / eta overflows: psi(p) = 0, and the regrets against u and p differ by a known sum.
double RegretQuery::bound_through_first_action(double regret) {
  for (size_t i = 0; i < best_.size(); ++i) best_.data()[i] = at(engine_.core.anchor, i);
  const Certificate first = certifier_.certify(best_.span(), scratch_);
  const double bound = first.bound + (regret - first.regret);
  return std::isfinite(bound) ? bound : kInfinity;
}

bool is_ball_about_start(const Core& core) {
  const Region& region = core.region;
  const size_t entries = is_scalar(core.start) ? 1 : region.dim;
  return region.kind == DomainKind::kBall && is_scalar(core.start) == is_scalar(region.center) &&
         std::equal(core.start.data, core.start.data + entries, region.center.data);
}

const CurveFormula* linear_formula(const Core& core, bool has_comparator) {
  if (has_comparator) return &FTRL_KERNELS(kComparatorCurves);
  const Region& region = core.region;
  if (region.diameter < kLeastPlainLength || region.diameter == kInfinity) return nullptr;
  if (region.kind == DomainKind::kBox) return &FTRL_KERNELS(kBoxCurves);
  return is_ball_about_start(core) ? &FTRL_KERNELS(kBallCurves) : nullptr;
}

void linear_leader(const Core& core, const double* sum, std::span<double> u,
                   QueryScratch& scratch) {
  common_kernels().leader(core.region, core.start, sum, u.data(), scratch.work.data());
}

}  // namespace ftrl::detail
