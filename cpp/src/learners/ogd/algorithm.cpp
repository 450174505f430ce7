// Online gradient descent with greedy projection.
//
// M. Zinkevich, "Online Convex Programming and Generalized Infinitesimal Gradient Ascent",
// ICML 2003.
#include "engine/algorithm.hpp"

#include <cmath>

#include "ftrl/learners.hpp"
#include "learners/ogd/state.hpp"
#include "parts/rates.hpp"

namespace ftrl {
namespace detail {
namespace {

struct OgdSettings {
  Domain domain = Reals();
  Rate eta = Adaptive();
  std::optional<Coordinates> start{};

  std::vector<Field> fields() { return {{"domain", &domain}, {"eta", &eta}, {"start", &start}}; }
};

class OgdAlgorithm final : public Algorithm, public Certifier {
 public:
  OgdAlgorithm(const OgdSettings& settings, Layout& layout)
      : eta_(settings.eta), core_(layout.add_core<Core>()) {
    require_combination(is_sequence(eta_) || is<Tuned, Adaptive>(eta_), "OGD", name_of(eta_),
                        "Adaptive, or FTRL");
    if (!is<double>(eta_))
      require_bounded(settings.domain, text("OGD with ", name_of(eta_)), "a constant eta or FTRL");
    core_.sum = layout.add_state(layout.dim);
    layout.set_chosen_start(settings.start);
    layout.keep_action_as_state();
    RateBasis basis = euclidean_basis(layout.geometry.radius_about(core_.start, core_.anchor));
    basis.default_scale = solo_scale(core_.region.diameter);
    core_.schedule = make_schedule(eta_, basis, layout.first_results);
    core_.may_diverge = !layout.geometry.bounded() || core_.region.kind != DomainKind::kBox;
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kOgdKernels),
            {.gradients = true,
             .losses = kEveryLoss,
             .eta = true,
             .squared_sum = true,
             .direct_steps = true}};
  }
  [[nodiscard]] std::vector<double> gradient_sum() const override { return sum_in(core_); }

  Stop play_chunk(Batch& batch, const Chunk& chunk) override {
    ask_for_rate(eta_, core_.totals.rounds + 1, core_);
    return batch.play(chunk);
  }

  [[nodiscard]] const Certifier* certifier() const override { return this; }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(core_, core_.sum, u, scratch);
  }

  /// The bound is sum eta_t |g_t|^2 / 2, plus |u - x_1|^2 / (2 eta) at a constant rate, or
  /// D^2 / (2 eta_T) at a falling one.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const double loss = comparator_loss(core_, core_.sum, u);
    const Totals& totals = core_.totals;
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

 private:
  const Rate& eta_;
  Core& core_;
};

}  // namespace

extern const Family kOGD = family_of<OgdSettings, OgdAlgorithm>("OGD", 2);

}  // namespace detail

OGD::OGD(std::size_t dim, Domain domain, Rate eta)
    : Learner(detail::SettingsOf(detail::kOGD, dim,
                                 detail::OgdSettings{std::move(domain), std::move(eta)})) {}

OGD::OGD(std::size_t dim, Domain domain, Rate eta, Coordinates start)
    : Learner(detail::SettingsOf(
          detail::kOGD, dim,
          detail::OgdSettings{std::move(domain), std::move(eta), std::move(start)})) {}

}  // namespace ftrl
