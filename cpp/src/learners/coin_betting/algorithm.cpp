// Coin betting with the Krichevsky-Trofimov estimator.
//
// F. Orabona and D. Pal, "Coin Betting and Parameter-Free Online Learning", NIPS 2016.
#include "engine/algorithm.hpp"

#include <cmath>

#include "ftrl/coin_betting.hpp"
#include "learners/coin_betting/state.hpp"

namespace ftrl {
namespace detail {
namespace {

struct CoinSettings {
  double gradient_bound = 1;
  double wealth = 1;
  std::optional<Coordinates> center{};

  std::vector<Field> fields() {
    return {{"gradient_bound", &gradient_bound}, {"wealth", &wealth}, {"center", &center}};
  }
};

class CoinAlgorithm final : public Algorithm, public Certifier {
 public:
  CoinAlgorithm(const CoinSettings& settings, Layout& layout)
      : settings_(settings), state_(layout.add_core<CoinState>()) {
    const double bound = rate_scale("gradient_bound", settings.gradient_bound);
    state_.stake = bound * rate_scale("wealth", settings.wealth);
    state_.inverse = 1 / bound;
    state_.inverse_square = 1 / (bound * bound);
    state_.most_squares = most_squares();
    state_.sum = layout.add_state(layout.dim);
    layout.set_chosen_start("center", settings.center);
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kCoinKernels),
            {.gradients = true, .losses = kEveryLoss, .squared_sum = true, .direct_steps = true}};
  }
  [[nodiscard]] double gradient_bound() const override { return settings_.gradient_bound; }
  [[nodiscard]] std::vector<double> gradient_sum() const override { return sum_in(state_); }

  [[nodiscard]] const Certifier* certifier() const override { return this; }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(state_, state_.sum, u, scratch);
  }

  /// With the first wealth e and rho = |u - x0|, the bound is
  /// V (e + rho sqrt(T ln(1 + 24 T^2 rho^2 / e^2))).
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const double distance =
        length(u.size(), false, [&](size_t i) { return u[i] - at(state_.start, i); });
    const auto rounds = static_cast<double>(state_.totals.rounds);
    const double root = std::sqrt(24.0) * rounds * distance;
    const double ratio = root / settings_.wealth;  // whose square may overflow
    const double logarithm = ratio < 1e100 ? std::log1p(ratio * ratio)
                                           : 2 * (std::log(root) - std::log(settings_.wealth));
    return {state_.totals.linear - comparator_loss(state_, state_.sum, u),
            state_.stake + settings_.gradient_bound * distance * std::sqrt(rounds * logarithm)};
  }

 private:
  const CoinSettings& settings_;
  CoinState& state_;
};

}  // namespace

extern const Family kCoinBetting = family_of<CoinSettings, CoinAlgorithm>("CoinBetting", 8);

}  // namespace detail

CoinBetting::CoinBetting(std::size_t dim, const CoinBettingOptions& options)
    : Learner(detail::SettingsOf(
          detail::kCoinBetting, dim,
          detail::CoinSettings{options.gradient_bound, options.wealth, options.center})) {}

}  // namespace ftrl
