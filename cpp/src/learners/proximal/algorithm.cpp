// FTRL-Proximal: a rate for each coordinate, exact zeros, and rounds in O(non-zeros).
//
// H. B. McMahan et al., "Ad Click Prediction: a View from the Trenches", KDD 2013.
#include "engine/algorithm.hpp"

#include <cmath>

#include "ftrl/learners.hpp"
#include "learners/proximal/state.hpp"
#include "snapshot/model.hpp"
#include "weights/linear.hpp"
#include "weights/slot_learner.hpp"

namespace ftrl {
namespace detail {
namespace {

struct ProximalSettings {
  explicit ProximalSettings(const ProximalOptions& given = {})
      : alpha(given.alpha),
        beta(given.beta),
        l1(given.l1),
        l2(given.l2),
        fit_intercept(given.fit_intercept),
        track_regret(given.track_regret),
        rate_decay(given.rate_decay),
        start(std::visit(
            Match{[](std::monostate) { return StartingWeights{}; },
                  [](const std::vector<double>& all) { return StartingWeights::from_vector(all); },
                  [](const SparseWeights& some) {
                    return StartingWeights::from_pairs(some.indices, some.weights);
                  },
                  [](const Snapshot& model) { return start_from(Access::shared(model)); }},
            given.start)) {}

  double alpha, beta, l1, l2;
  bool fit_intercept, track_regret;
  double rate_decay;
  StartingWeights start;

  std::vector<Field> fields() {
    return {{"alpha", &alpha},
            {"beta", &beta},
            {"l1", &l1},
            {"l2", &l2},
            {"fit_intercept", &fit_intercept},
            {"track_regret", &track_regret},
            {"rate_decay", &rate_decay},
            {"start", &start}};
  }
};

ProximalConstants checked_proximal(const ProximalSettings& settings, size_t dim) {
  rate_scale("alpha", settings.alpha);
  penalty("l1", settings.l1);
  if (penalty("beta", settings.beta) + penalty("l2", settings.l2) < 1 / kLimit) {
    refuse(
        "beta + l2 must be positive (at least 1e-100), since the square of a gradient can "
        "underflow");
  }
  require_combination(!(settings.track_regret && settings.start.intercept != 0), "track_regret",
                      "a start with an intercept, which the bound does not cover", "its nonzero()");
  require_combination(!(settings.fit_intercept && settings.track_regret), "track_regret",
                      "fit_intercept, which the bound does not cover", "a column of ones");
  positive_fraction("rate_decay", settings.rate_decay);
  settings.start.require_fit(dim);
  // A faster fall of the curvature would magnify the rounding of z until it drowned the weight.
  return {1 / settings.alpha,
          settings.beta,
          settings.l1,
          settings.beta / settings.alpha + settings.l2,
          std::max(settings.rate_decay, 1e-8),
          settings.fit_intercept};
}

class ProximalAlgorithm final : public Algorithm, public Certifier {
 public:
  ProximalAlgorithm(const ProximalSettings& settings, Layout& layout)
      : state_(layout.add_core<ProximalState>()) {
    static_cast<ProximalConstants&>(state_) = checked_proximal(settings, layout.dim);
    if (settings.track_regret) state_.sum = layout.add_state(layout.dim);
    state_.pairs = layout.add_state(2 * layout.dim, warm_start(settings.start));
    state_.totals.intercept = settings.start.intercept;
    InitialValues of_intercept;
    if (settings.start.intercept != 0)
      of_intercept.exceptions.emplace_back(
          0, -settings.start.intercept * settings.beta / settings.alpha);
    state_.intercept_pair = layout.add_state(2, of_intercept);
    for (double** row : {&state_.row_z, &state_.row_root, &state_.row_weight})
      layout.add_row_scratch(*row);
  }

  /// Its `eta` is infinite: the rates that matter are those of the coordinates.
  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kProximalKernels),
            {.gradients = true,
             .losses = kEveryLoss,
             .eta = true,
             .squared_sum = true,
             .direct_steps = true}};
  }

  [[nodiscard]] std::vector<double> gradient_sum() const override {
    if (state_.sum == nullptr)
      refuse("gradient_sum needs an FTRLProximal constructed with track_regret=True");
    return sum_in(state_);
  }

  [[nodiscard]] const Certifier* certifier() const override {
    return state_.sum == nullptr ? nullptr : this;
  }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(state_, state_.sum, u, scratch);
  }

  /// The bound is Q plus the sum of l1 |u| + lambda_T u^2 / 2 - u (G - z).
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const ProximalState& m = state_;
    const double bias = sum_over(u, [&](size_t i) {
      const double curvature = m.least_curvature + m.pairs[2 * i + 1] * m.inverse_alpha;
      return m.l1 * std::abs(u[i]) + u[i] * (0.5 * curvature * u[i] - (m.sum[i] - m.pairs[2 * i]));
    });
    return {m.totals.linear - comparator_loss(m, m.sum, u), bias + m.totals.stability};
  }
  [[nodiscard]] double largest_rate() const override { return 1 / state_.least_curvature; }

 private:
  /// The z whose weight is w: -(lambda w + l1 sign(w)). That centres the first regulariser on w, so
  /// Q starts at the sum of lambda w^2 / 2.
  InitialValues warm_start(const StartingWeights& start) {
    InitialValues pairs;
    double stability = 0;
    for (size_t k = 0; k < start.indices.size(); ++k) {
      const double w = start.weights[k];
      if (w == 0) continue;
      pairs.exceptions.emplace_back(2 * static_cast<size_t>(start.indices[k]),
                                    -(state_.least_curvature * w + std::copysign(state_.l1, w)));
      stability += 0.5 * state_.least_curvature * w * w;
    }
    if (std::isinf(stability)) refuse("start is too large for this alpha, beta and l2");
    if (state_.sum != nullptr) state_.totals.stability = stability;
    return pairs;
  }

  ProximalState& state_;
};

bool proximal_has_start(const Settings& settings) {
  const StartingWeights& start = own<ProximalSettings>(settings).start;
  return start.intercept != 0 ||
         std::ranges::any_of(start.weights, [](double w) { return w != 0; });
}

std::shared_ptr<SlotLearner> proximal_by_slots(const Settings& settings, size_t outputs) {
  require_combination(!proximal_has_start(settings), "a learner with a start",
                      "more than two classes", "one without");
  return slot_learner(FTRL_KERNELS(kProximalSoftmax),
                      checked_proximal(own<ProximalSettings>(settings), settings.dim), settings.dim,
                      outputs);
}

std::array<double, 2> proximal_state_of(const Core& core, size_t column) {
  const auto& m = static_cast<const ProximalState&>(core);
  const double* const pair = column == m.region.dim ? m.intercept_pair : m.pairs + 2 * column;
  return {pair[0], pair[1]};
}

std::shared_ptr<TableLearner> proximal_in_tables(const Settings& settings, size_t outputs) {
  require_no_tracking(own<ProximalSettings>(settings).track_regret);
  if (outputs > 1) return proximal_by_slots(settings, outputs);
  return std::make_shared<LinearLearner>(
      settings, LinearLearner::Softmax{proximal_by_slots, proximal_state_of});
}

}  // namespace

extern const Family kFTRLProximal = family_of<ProximalSettings, ProximalAlgorithm>(
    "FTRLProximal", 5, {proximal_in_tables, kEveryLoss, proximal_has_start});

}  // namespace detail

FTRLProximal::FTRLProximal(std::size_t dim, const ProximalOptions& options)
    : Learner(detail::SettingsOf(detail::kFTRLProximal, dim, detail::ProximalSettings(options))) {}

}  // namespace ftrl
