// Online ridge regression, and the forecaster of Vovk, Azoury and Warmuth. docs/algorithms.md has
// the certificate.
#include "engine/algorithm.hpp"

#include <cmath>

#include "ftrl/ridge.hpp"
#include "learners/ridge/least_squares.hpp"

namespace ftrl {
namespace detail {
namespace {

struct RidgeSettings : RidgeOptions {
  std::vector<Field> fields() {
    return {{"l2", &l2}, {"discount", &discount}, {"vaw", &vaw}, {"fit_intercept", &fit_intercept}};
  }
};

/// One weight is topped up in each round. If a penalty would meanwhile fade until rounding drowns
/// it, several are.
void plan_top_ups(RidgeState& state, double l2) {
  double kept = state.discount;
  for (state.cycle = 1; state.cycle < state.region.dim && kept * state.discount >= 1e-16;
       ++state.cycle)
    kept *= state.discount;
  state.top_up = (1 - kept) * l2;
  state.most_variance = 1 / (kept * l2);
}

class RidgeAlgorithm final : public Algorithm, public Certifier {
 public:
  RidgeAlgorithm(const RidgeSettings& settings, Layout& layout)
      : state_(layout.add_core<RidgeState>()) {
    if (layout.dim > kMostRidgeColumns) {
      refuse("dim must be at most ", kMostRidgeColumns,
             " for OnlineRidge, whose state has dim^2 / 2 numbers, but is ", layout.dim,
             "; use NormalizedFTRL instead");
    }
    const double l2 = rate_scale("l2", settings.l2);
    state_.discount = usable_discount(settings.discount);
    state_.vaw = settings.vaw;
    state_.first = settings.fit_intercept ? 1 : 0;
    state_.unknowns = state_.first + layout.dim;
    state_.width = padded(state_.unknowns + 1);
    plan_top_ups(state_, l2);

    const auto for_unknowns = [&](double of_weights, double of_intercept) {
      InitialValues initial{layout.add_constant(of_weights)};
      if (settings.fit_intercept) initial.exceptions.emplace_back(0, of_intercept);
      return layout.add_state(state_.unknowns, initial);
    };
    layout.keep_action_as_state();
    state_.factor = layout.add_state(factor_size(padded(state_.unknowns), state_.width));
    state_.variances = for_unknowns(1 / l2, kInterceptVariance);
    state_.penalties = for_unknowns(l2, 0);
    for (double** row : {&state_.row, &state_.spare}) *row = layout.add_scratch(state_.width);
  }

  [[nodiscard]] Binding binding() const override {
    return {state_.vaw ? FTRL_KERNELS(kVawKernels) : FTRL_KERNELS(kRidgeKernels),
            {.losses = kLossSet<losses::Squared>}};
  }
  [[nodiscard]] size_t round_cost(size_t dim) const override {
    return dim * dim / 2 * (1 + dim / state_.cycle) / 2;
  }
  /// Each chunk ends by solving for the action, which costs a third of a round.
  [[nodiscard]] size_t least_chunk_rows(const Batch& /*batch*/) const override {
    return state_.cycle == state_.region.dim ? 8 : 1;
  }

  [[nodiscard]] const Certifier* certifier() const override { return this; }
  [[nodiscard]] bool covers_intercept() const override { return state_.first > 0; }
  [[nodiscard]] bool finds_best_intercept() const override { return covers_intercept(); }
  [[nodiscard]] bool takes_tangents() const override { return false; }

  void best_action(std::span<double> u, QueryScratch& /*scratch*/) const override {
    const std::vector<double> best = least_squares(state_);
    std::ranges::rotate_copy(best, best.begin() + (covers_intercept() ? 1 : 0), u.begin());
  }

  /// With P(u) the penalty, the loss of u is the least penalised loss + |u - x|_A^2 / 2 - P(u).
  [[nodiscard]] Certificate certify(Point given, QueryScratch& /*scratch*/) const override {
    const size_t dim = state_.region.dim;
    std::vector<double> u(state_.first, given.size() > dim ? given[dim] : 0);
    u.insert(u.end(), given.data(), given.data() + dim);
    const double penalty =
        sum_over(u, [&](size_t j) { return 0.5 * state_.penalties[j] * u[j] * u[j]; });
    const Totals& totals = state_.totals;
    return {totals.linear + (penalty - 0.5 * squared_distance_from_action(state_, u)),
            totals.stability + penalty};
  }

 private:
  static size_t padded(size_t count) { return (count + kPadding - 1) / kPadding * kPadding; }

  RidgeState& state_;
};

}  // namespace

extern const Family kOnlineRidge = family_of<RidgeSettings, RidgeAlgorithm>("OnlineRidge", 7);

}  // namespace detail

OnlineRidge::OnlineRidge(std::size_t dim, const RidgeOptions& options)
    : Learner(detail::SettingsOf(detail::kOnlineRidge, dim, detail::RidgeSettings{options})) {}

}  // namespace ftrl
