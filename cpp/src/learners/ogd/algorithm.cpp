// Online gradient descent with greedy projection.
//
// M. Zinkevich, "Online Convex Programming and Generalized Infinitesimal Gradient Ascent",
// ICML 2003.
#include <cmath>

#include "ftrl/learners.hpp"
#include "learners/ogd/descent.hpp"
#include "learners/ogd/state.hpp"
#include "parts/rates.hpp"

namespace ftrl {
namespace detail {

Descent::Descent(const OgdSettings& settings, Layout& layout, Core& core)
    : eta_(settings.eta), core_(core) {
  require_combination(is_sequence(eta_) || is<Tuned, Adaptive>(eta_), "OGD", name_of(eta_),
                      "Adaptive, or FTRL");
  core.sum = layout.add_state(layout.dim);
}

Stop Descent::play_chunk(Batch& batch, const Chunk& chunk) {
  ask_for_rate(eta_, core_.totals.rounds + 1, core_);
  return batch.play(chunk);
}

namespace {

class OgdAlgorithm final : public Descent {
 public:
  OgdAlgorithm(const OgdSettings& settings, Layout& layout)
      : Descent(settings, layout, layout.add_core<Core>()) {
    if (is<Tuned>(eta_))
      require_bounded(settings.domain, "OGD with Tuned", "a constant eta or Adaptive");
    const auto& center = std::get<L2>(settings.regularizer).center();
    require_combination(!center || !settings.start, "OGD with a start", "the center of L2",
                        "one of them");
    layout.set_chosen_start("center", center);
    layout.set_chosen_start("start", settings.start);
    layout.keep_action_as_state();
    RateBasis basis = euclidean_basis(layout.geometry.radius_about(core_.start, core_.anchor));
    basis.default_scale = solo_scale(core_.region.diameter);
    core_.schedule = make_schedule(eta_, basis, layout.first_results);
    core_.may_diverge = !layout.geometry.bounded() || core_.region.kind != DomainKind::kBox;
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kOgdKernels), kCapabilities};
  }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(core_, core_.sum, u, scratch);
  }

  /// The bound is sum eta_t |g_t|^2 / 2, plus |u - x_1|^2 / (2 eta) at a constant rate, or
  /// D^2 / (2 eta_T) at a falling one.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const double loss = comparator_loss(core_, core_.sum, u);
    const Totals& totals = core_.totals;
    if (!is_constant(eta_) && std::isinf(core_.region.diameter))
      return {totals.linear - loss, kInfinity};
    const double bias = square_over_rate(last_rate(core_, loss), [&](double unit) {
      const auto square = [&](size_t i) {
        return std::pow((u[i] - at(core_.anchor, i)) * unit, 2);
      };
      return (is_constant(eta_) ? sum_over(u, square) : std::pow(core_.region.diameter * unit, 2)) /
             2;
    });
    double bound = bias + totals.stability;
    if (std::isinf(bound) && !std::isinf(core_.region.diameter))  // this holds for any actions
      bound =
          core_.region.diameter * std::sqrt(static_cast<double>(totals.rounds) * totals.squares);
    return {totals.linear - loss, bound};
  }
};

std::unique_ptr<Algorithm> pick_descent(const OgdSettings& settings, Layout& layout) {
  require_combination(is<L2, Entropy>(settings.regularizer), "OGD", name_of(settings.regularizer),
                      "L2 or Entropy, or FTRL");
  if (is<Entropy>(settings.regularizer)) return make_mirror_descent(settings, layout);
  return std::make_unique<OgdAlgorithm>(settings, layout);
}

}  // namespace

extern const Family kOGD = family_of<OgdSettings, pick_descent>("OGD", 2);

}  // namespace detail

OGD::OGD(std::size_t dim, Domain domain, Rate eta)
    : Learner(detail::SettingsOf(detail::kOGD, dim,
                                 detail::OgdSettings{std::move(domain), std::move(eta)})) {}

OGD::OGD(std::size_t dim, Domain domain, Rate eta, Coordinates start)
    : Learner(detail::SettingsOf(
          detail::kOGD, dim,
          detail::OgdSettings{std::move(domain), std::move(eta), std::move(start)})) {}

OGD::OGD(std::size_t dim, Domain domain, Rate eta, Regularizer regularizer)
    : Learner(detail::SettingsOf(
          detail::kOGD, dim,
          detail::OgdSettings{std::move(domain), std::move(eta), {}, std::move(regularizer)})) {}

}  // namespace ftrl
