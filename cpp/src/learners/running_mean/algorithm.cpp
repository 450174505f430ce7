// Following the leader of quadratic losses, which is a projected running mean: QuadraticFTL, and
// StronglyConvexFTL, whose quadratics are lower bounds on its losses.
//
// E. Hazan, A. Agarwal and S. Kale, "Logarithmic regret algorithms for online convex
// optimization", Machine Learning 69, 2007.
#include "engine/algorithm.hpp"

#include <algorithm>

#include "ftrl/learners.hpp"
#include "learners/running_mean/state.hpp"

namespace ftrl {
namespace detail {
namespace {

struct StronglyConvexSettings {
  Domain domain = Reals();
  double mu = 1;

  std::vector<Field> fields() { return {{"domain", &domain}, {"mu", &mu}}; }
};

struct QuadraticSettings {
  Domain domain = Reals();
  Rate eta = kInfinity;

  std::vector<Field> fields() { return {{"domain", &domain}, {"eta", &eta}}; }
};

class RunningMean : public Algorithm, public Certifier {
 public:
  [[nodiscard]] const Certifier* certifier() const final { return this; }

  void best_action(std::span<double> u, QueryScratch& scratch) const final {
    if (state_.totals.rounds == 0) {
      std::copy_n(state_.action, u.size(), u.begin());
      return;
    }
    std::transform(state_.origin, state_.origin + u.size(), state_.mean, u.begin(), std::plus{});
    common_kernels().project(state_.region, u.data(), scratch.work.data());
  }

  /// totals.linear is the regret against the next action x; from there to u is a closed form.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const final {
    const MeanState& m = state_;
    const double gain = sum_over(u, [&](size_t i) {
      return (m.action[i] - u[i]) *
             ((m.action[i] - m.origin[i] - m.mean[i]) + (u[i] - m.origin[i] - m.mean[i]));
    });
    const double regret = m.totals.linear + 0.5 * static_cast<double>(m.totals.rounds) * gain;
    const double bias = m.prior_weight > 0 ? l2_bias(m, u, m.schedule.scale) : 0;
    return {m.mu * regret, m.mu * (bias + m.totals.stability)};
  }
  [[nodiscard]] double largest_rate() const final {
    return std::min(std::max(state_.inverse_mu, state_.mu), 1e308);
  }

 protected:
  explicit RunningMean(Layout& layout) : state_(layout.add_core<MeanState>()) {}

  void lay_out_mean(Layout& layout, const Domain& domain, double mu, double eta) {
    state_.mu = mu;
    state_.inverse_mu = 1 / mu;
    state_.schedule.scale = eta;
    state_.prior_weight = 1 / eta;
    state_.shrinks = state_.prior_weight > 0;
    layout.set_start(state_.shrinks ? 0.0 : center_of(domain));
    layout.keep_action_as_state();
    state_.origin = layout.add_state(layout.dim);
    state_.mean = layout.add_state(layout.dim);
    state_.previous = layout.add_scratch(layout.dim);
  }

  MeanState& state_;
};

class StronglyConvexAlgorithm final : public RunningMean {
 public:
  StronglyConvexAlgorithm(const StronglyConvexSettings& settings, Layout& layout)
      : RunningMean(layout) {
    const double mu = within_limit("mu", positive("mu", settings.mu));
    state_.sum = layout.add_state(layout.dim);
    lay_out_mean(layout, settings.domain, mu, kInfinity);
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kStronglyConvexKernels),
            {.gradients = true, .eta = true, .squared_sum = true, .direct_steps = true}};
  }
  [[nodiscard]] std::vector<double> gradient_sum() const override { return sum_in(state_); }
  [[nodiscard]] double round_regret(Point row, Point x, Point u) const override {
    return sum_over(
        u, [&](size_t i) { return (x[i] - u[i]) * (row[i] - 0.5 * state_.mu * (x[i] - u[i])); });
  }
};

class QuadraticAlgorithm final : public RunningMean {
 public:
  QuadraticAlgorithm(const QuadraticSettings& settings, Layout& layout) : RunningMean(layout) {
    require_combination(is<double>(settings.eta), "QuadraticFTL", name_of(settings.eta),
                        "a constant eta, or inf,");
    const double eta = std::get<double>(settings.eta);
    if (!(eta > 0)) refuse("eta must be positive, but is ", eta);
    lay_out_mean(layout, settings.domain, 1, eta);
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kQuadraticKernels),
            {.gradients = true, .eta = true, .direct_steps = true}};
  }
  [[nodiscard]] double round_regret(Point row, Point x, Point u) const override {
    return sum_over(
        u, [&](size_t i) { return 0.5 * (x[i] - u[i]) * ((x[i] - row[i]) + (u[i] - row[i])); });
  }
};

}  // namespace

extern const Family kStronglyConvexFTL =
    family_of<StronglyConvexSettings, StronglyConvexAlgorithm>("StronglyConvexFTL", 3);
extern const Family kQuadraticFTL =
    family_of<QuadraticSettings, QuadraticAlgorithm>("QuadraticFTL", 4);

}  // namespace detail

StronglyConvexFTL::StronglyConvexFTL(std::size_t dim, Domain domain, double mu)
    : Learner(detail::SettingsOf(detail::kStronglyConvexFTL, dim,
                                 detail::StronglyConvexSettings{std::move(domain), mu})) {}

QuadraticFTL::QuadraticFTL(std::size_t dim, Domain domain, double eta)
    : Learner(detail::SettingsOf(detail::kQuadraticFTL, dim,
                                 detail::QuadraticSettings{std::move(domain), eta})) {}

}  // namespace ftrl
