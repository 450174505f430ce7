// Exact regret and its proven bound, from a learner's state. Nothing here changes the learner.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "ftrl/trace.hpp"
#include "input/rows.hpp"
#include "kernels/replay.hpp"
#include "parts/geometry.hpp"

namespace ftrl::detail {

class Engine;

using Point = std::span<const double>;

constexpr double kLeastDouble = std::numeric_limits<double>::denorm_min();

/// How far a comparator may lie outside the domain.
constexpr double kComparatorTolerance = 1e-9;
/// For one that lies further out, or is not finite.
[[noreturn]] void refuse_comparator(const std::string& name, Point u);

struct Certificate {
  double regret, bound;
};

/// Arrays that belong to one query. `work` is for the kernels, and `spare` starts empty.
struct QueryScratch {
  Buffer work, spare;
};

/// A learner's own account of its regret. No formula is inherited: a bound is proven for one
/// update.
class Certifier {
 public:
  /// Writes the best fixed action in hindsight, or an infinite entry if there is none.
  virtual void best_action(std::span<double> u, QueryScratch& scratch) const = 0;
  [[nodiscard]] virtual Certificate certify(Point u, QueryScratch& scratch) const = 0;
  /// What a round on this row adds to the regret of x against u, before any discount.
  [[nodiscard]] virtual double round_regret(Point row, Point x, Point u) const;
  /// Whether a comparator may have one more entry, an intercept, at its end.
  [[nodiscard]] virtual bool covers_intercept() const { return false; }
  /// Whether `best_action` writes one too.
  [[nodiscard]] virtual bool finds_best_intercept() const { return false; }
  /// Whether the regret of `learn` is that of tangents to the losses, and not the true one.
  [[nodiscard]] virtual bool takes_tangents() const { return true; }
  /// The most by which the bound multiplies a gradient's square, if the schedule does not say.
  [[nodiscard]] virtual double largest_rate() const { return 0; }
  /// A quicker way to the certificate against a comparator, or else the best action, if the present
  /// state has one. Rounds without hints must keep it valid, and fill in a Journal.
  [[nodiscard]] virtual const CurveFormula* formula(bool /*has_comparator*/) const {
    return nullptr;
  }
  /// psi(u), for such a formula.
  [[nodiscard]] virtual double divergence(Point /*u*/) const { return 0; }

 protected:
  ~Certifier() = default;
};

/// Checks a comparator, and holds the scratch for any number of queries, each O(dim).
class RegretQuery {
 public:
  RegretQuery(const Engine& engine, const Comparator& comparator);

  /// Empty if there is none.
  Point best_action();
  Certificate certify();

  /// The formula that `certify` tries first, or null.
  const CurveFormula* formula();
  /// Writes the certificate after each of the rounds that led on from G = `sum`, if the formula
  /// vouches for them all.
  bool replay(const CurveFormula& formula, const double* sum, DenseRows rows,
              const Journal& journal, double* regret, double* bound);

 private:
  void measure_overshoot(Point u);
  Certificate certify_carefully();
  [[nodiscard]] double allowance() const;
  double bound_through_first_action(double regret);

  const Engine& engine_;
  const Certifier& certifier_;
  Comparator comparator_;
  double overshoot_ = 0;  // how far the comparator is outside the domain, within the tolerance
  Buffer best_;
  // For formulas: the comparator less p, and its psi.
  Buffer offset_;
  double divergence_ = 0;
  bool divergence_underflows_ = false;
  QueryScratch scratch_;
};

inline void note_totals(Journal& journal, size_t r, const Totals& totals) {
  journal.linear[r] = totals.linear;
  journal.stability[r] = totals.stability;
  journal.rate[r] = totals.charged_eta;
}

// Pieces that several certificates share. `sum` is G, and p the core's anchor. Regret curves may
// call them every round, so most are inline.

/// term(0) + term(1) + ..., over the coordinates of u.
template <class Term>
double sum_over(Point u, Term&& term) {
  return sum_over(u.size(), false, term);
}

/// <G, u - p>. The regret of the linear losses is totals.linear less this.
inline double comparator_loss(const Core& core, const double* sum, Point u) {
  return sum_over(u, [&](size_t i) { return sum[i] * (u[i] - at(core.anchor, i)); });
}

/// Writes the minimiser of <G, u> over the domain that is nearest to the core's start.
void linear_leader(const Core& core, const double* sum, std::span<double> u, QueryScratch& scratch);

/// Whether the domain is a ball whose centre is x0.
bool is_ball_about_start(const Core& core);

/// Certifier::formula, for the linear regret under the bound psi(u) / eta_T + Q with L2's psi.
const CurveFormula* linear_formula(const Core& core, bool has_comparator);

/// psi(u) = (|u - x0|^2 - |p - x0|^2) / 2: its term for coordinate i, with lengths times `unit`.
inline double l2_divergence(const Core& core, Point u, size_t i, double unit) {
  const double p = at(core.anchor, i);
  const double x0 = at(core.start, i);
  return 0.5 * ((u[i] - p) * unit) * (((u[i] - x0) + (p - x0)) * unit);  // factored, not to cancel
}

/// square(1) / eta, where square(unit) is quadratic in `unit`, and may underflow on its own.
template <class Square>
double square_over_rate(double eta, Square&& square) {
  const double plain = square(1.0);
  return plain > 1e-280 ? plain / eta : square(1 / std::sqrt(eta));
}

/// psi(u) / eta.
inline double l2_bias(const Core& core, Point u, double eta) {
  return square_over_rate(eta, [&](double unit) {
    return std::max(sum_over(u, [&](size_t i) { return l2_divergence(core, u, i, unit); }), 0.0);
  });
}

/// eta as users see it: `rate` is finite even while an adaptive rate has seen only zeros.
inline double visible_rate(const Core& core, double rate) {
  return core.schedule.kind == RateKind::kSolo && core.totals.rate_sum == 0 ? kInfinity : rate;
}

/// eta_T, for the bound against a comparator that has this `comparator_loss`.
inline double last_rate(const Core& core, double loss) {
  const double eta = std::max(core.totals.charged_eta, kLeastDouble);  // it can underflow to 0
  // Gradients so small that S underflows still leave a regret, which the finite rate covers.
  return loss == 0 ? visible_rate(core, eta) : eta;
}

}  // namespace ftrl::detail
