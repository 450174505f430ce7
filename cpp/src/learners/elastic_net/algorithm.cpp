// L2 FTRL with the penalty phi(x) = l1 |x|_1 + l2 |x|^2 / 2 charged every round.
//
// L. Xiao, "Dual Averaging Methods for Regularized Stochastic Learning and Online Optimization",
// JMLR 11, 2010.
#include <algorithm>
#include <cmath>

#include "learners/elastic_net/state.hpp"
#include "learners/ftrl/regularized.hpp"

namespace ftrl::detail {
namespace {

class ElasticNetAlgorithm final : public Regularized {
 public:
  ElasticNetAlgorithm(const FtrlSettings& chosen, Layout& layout, ElasticNetState& state)
      : Regularized(chosen, layout, state), state_(state) {
    require_combination(is<Reals, Box>(settings.domain), "ElasticNet", name_of(settings.domain),
                        "Reals or a Box, or L2");
    require_combination(is_sequence(settings.eta) || is<Adaptive>(settings.eta), "ElasticNet",
                        name_of(settings.eta), "a constant eta, InverseSqrt, Rates or Adaptive");
    const auto& net = std::get<ElasticNet>(settings.regularizer);
    state.l1 = net.l1_per_round();
    state.l2 = net.l2_per_round();
    state.may_diverge = !layout.geometry.bounded();
    layout.set_start(0.0);
    set_rate(euclidean_basis(layout.geometry.radius_about(state.start, state.anchor)));
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kElasticNetKernels), capabilities()};
  }

  /// The minimiser of <G, u> + T phi(u).
  void best_action(std::span<double> u, QueryScratch& /*scratch*/) const override {
    const double threshold = rounds() * state_.l1;
    for (size_t i = 0; i < u.size(); ++i) {
      const double pull = std::clamp(state_.sum[i], -threshold, threshold) - state_.sum[i];
      u[i] = std::clamp(pull == 0 ? 0 : pull / (rounds() * state_.l2), at(state_.region.lower, i),
                        at(state_.region.upper, i));
    }
  }

  /// Regret includes the penalties, and its bound gains phi(p).
  [[nodiscard]] Certificate certify(Point u, QueryScratch& scratch) const override {
    Certificate result =
        certify_linear(u, scratch, [&](double eta) { return l2_bias(state_, u, eta); });
    result.regret +=
        state_.totals.penalty - rounds() * sum_over(u, [&](size_t i) { return phi(u[i]); });
    result.bound += sum_over(u, [&](size_t i) { return phi(at(state_.anchor, i)); });
    return result;
  }
  [[nodiscard]] double round_regret(Point row, Point x, Point u) const override {
    return Certifier::round_regret(row, x, u) +
           sum_over(u, [&](size_t i) { return phi(x[i]) - phi(u[i]); });
  }

 private:
  [[nodiscard]] double rounds() const { return static_cast<double>(state_.totals.rounds); }
  [[nodiscard]] double phi(double x) const {
    return std::abs(x) * (state_.l1 + 0.5 * state_.l2 * std::abs(x));
  }

  const ElasticNetState& state_;
};

}  // namespace

std::unique_ptr<Algorithm> make_elastic_net(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<ElasticNetAlgorithm>(settings, layout,
                                               layout.add_core<ElasticNetState>());
}

}  // namespace ftrl::detail
