// FTRL-Proximal on features divided by their running maximum, with a damped step. No paper has this
// combination; docs/algorithms.md states it. Its two parts come from:
//
// S. Ross, P. Mineiro and J. Langford, "Normalized Online Learning", arXiv:1305.6646.
// K. Chen and F. Orabona, "Generalized Implicit Follow-The-Regularized-Leader", ICML 2023.
#include "engine/algorithm.hpp"

#include <cmath>

#include "ftrl/normalized.hpp"
#include "learners/normalized/state.hpp"
#include "weights/linear.hpp"
#include "weights/slot_learner.hpp"

namespace ftrl {
namespace detail {
namespace {

struct NormalizedSettings : NormalizedOptions {
  std::vector<Field> fields() {
    return {{"alpha", &alpha},
            {"fit_intercept", &fit_intercept},
            {"rate_decay", &rate_decay},
            {"track_regret", &track_regret}};
  }
  [[nodiscard]] NormalizedConstants checked() const {
    return {rate_scale("alpha", alpha), positive_fraction("rate_decay", rate_decay) * rate_decay,
            fit_intercept};
  }
};

constexpr LossSet kNormalizedLosses =
    kLossSet<losses::Logistic, losses::Squared, losses::Absolute, losses::Pinball>;

class NormalizedAlgorithm final : public Algorithm, public Certifier {
 public:
  NormalizedAlgorithm(const NormalizedSettings& settings, Layout& layout)
      : state_(layout.add_core<NormalizedState>()) {
    static_cast<NormalizedConstants&>(state_) = settings.checked();
    if (settings.track_regret) state_.sum = layout.add_state(layout.dim);
    state_.records = layout.add_state(kRecordSize * layout.dim);
    state_.scalars = layout.add_state(kNormalizedScalars);
    for (double** row : {&state_.weight, &state_.square, &state_.peak, &state_.step})
      layout.add_row_scratch(*row);
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kNormalizedKernels), {.losses = kNormalizedLosses, .direct_steps = true}};
  }

  [[nodiscard]] const Certifier* certifier() const override {
    return state_.sum == nullptr ? nullptr : this;
  }
  [[nodiscard]] bool covers_intercept() const override { return state_.fit_intercept; }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(state_, state_.sum, u, scratch);
    // The loss then falls without limit along the intercept, so there is no best action.
    if (state_.scalars[kInterceptSum] != 0) u[0] = kInfinity;
  }

  /// With v = m u, the regret is L - <G, u>, and its bound is Q - <G, u> plus the sum of
  /// r v (v / 2 - w) / alpha. The intercept is a coordinate whose m is 1.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const size_t dim = state_.region.dim;
    const auto bias_term = [&](double v, double w, double square) {
      return std::sqrt(square) * v * (0.5 * v - w) / state_.alpha;
    };
    double loss = comparator_loss(state_, state_.sum, u.first(dim));
    double bias = sum_over(u.first(dim), [&](size_t i) {
      const double* record = state_.records + kRecordSize * i;
      return bias_term(record[kRecordPeak] * u[i], record[kRecordWeight], record[kRecordSquare]);
    });
    if (u.size() > dim) {
      loss += state_.scalars[kInterceptSum] * u[dim];
      bias += bias_term(u[dim], state_.totals.intercept, state_.scalars[kInterceptSquare]);
    }
    const double bound = bias - loss + state_.totals.stability;
    // Terms of either sign can overflow, and then nothing finite is proven.
    return {state_.totals.linear - loss, std::isfinite(bound) ? bound : kInfinity};
  }

 private:
  NormalizedState& state_;
};

std::shared_ptr<SlotLearner> normalized_by_slots(const Settings& settings, size_t outputs) {
  return slot_learner(FTRL_KERNELS(kNormalizedSoftmax), own<NormalizedSettings>(settings).checked(),
                      settings.dim, outputs);
}

std::array<double, 2> normalized_state_of(const Core& core, size_t column) {
  const auto& m = static_cast<const NormalizedState&>(core);
  if (column == m.region.dim)
    return {m.scalars[kInterceptSquare], m.scalars[kInterceptSquare] > 0 ? 1.0 : 0.0};
  return {m.records[kRecordSize * column + kRecordSquare],
          m.records[kRecordSize * column + kRecordPeak]};
}

std::shared_ptr<TableLearner> normalized_in_tables(const Settings& settings, size_t outputs) {
  require_no_tracking(own<NormalizedSettings>(settings).track_regret);
  if (outputs > 1) return normalized_by_slots(settings, outputs);
  return std::make_shared<LinearLearner>(
      settings, LinearLearner::Softmax{normalized_by_slots, normalized_state_of});
}

}  // namespace

extern const Family kNormalizedFTRL = family_of<NormalizedSettings, NormalizedAlgorithm>(
    "NormalizedFTRL", 6, {normalized_in_tables, kNormalizedLosses});

}  // namespace detail

NormalizedFTRL::NormalizedFTRL(std::size_t dim, const NormalizedOptions& options)
    : Learner(
          detail::SettingsOf(detail::kNormalizedFTRL, dim, detail::NormalizedSettings{options})) {}

}  // namespace ftrl
