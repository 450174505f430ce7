// L2 FTRL with an adaptive rate for each coordinate.
//
// J. Duchi, E. Hazan and Y. Singer, "Adaptive Subgradient Methods for Online Learning and
// Stochastic Optimization", JMLR 12, 2011.
#include <algorithm>
#include <cmath>

#include "learners/adagrad/state.hpp"
#include "learners/ftrl/regularized.hpp"

namespace ftrl::detail {
namespace {

void require_adagrad_domain(const Domain& domain, const Coordinates& center) {
  require_combination(is<Reals, Box, Ball>(domain), "AdaGrad", name_of(domain), "Adaptive");
  const Coordinates own = center_of(domain);
  const size_t entries = std::max(own.values().size(), center.values().size());
  for (size_t i = 0; is<Ball>(domain) && i < entries; ++i) {
    require_combination(center[i] == own[i], "AdaGrad", "a Ball whose center is not that of L2",
                        "Adaptive, or L2()");
  }
}

/// On a box, each coordinate has the default scale of its own interval.
Coordinates default_scales(const Core& core, const Geometry& geometry) {
  const Region& region = core.region;
  if (region.kind == DomainKind::kBall) return solo_scale(region.radius);
  const auto scale_at = [&](size_t i) {
    return solo_scale(std::sqrt(geometry.squared_radius_about(core.start, core.anchor, i)));
  };
  if (is_scalar(core.start) && is_scalar(region.lower) && is_scalar(region.upper))
    return scale_at(0);
  std::vector<double> scales(region.dim);
  for (size_t i = 0; i < region.dim; ++i) scales[i] = scale_at(i);
  return scales;
}

class AdaGradAlgorithm final : public Regularized {
 public:
  AdaGradAlgorithm(const FtrlSettings& chosen, Layout& layout, AdaGradState& state)
      : Regularized(chosen, layout, state), state_(state), layout_(layout) {
    const Coordinates center = l2_center(settings, layout.dim);
    require_adagrad_domain(settings.domain, center);
    layout.set_start(center);
    set_rate({});
    const std::optional<double> scale = std::get<AdaGrad>(settings.eta).scale();
    state.scale = layout.add_constant(scale ? *scale : default_scales(state, layout.geometry));
    state.squares = layout.add_state(layout.dim);
    state.rate = layout.add_state(layout.dim);
    state.charged_rate = layout.add_state(layout.dim);
    layout.add_row_scratch(state.behind);
    state.behind_count = &behind_count_;
  }

  [[nodiscard]] Binding binding() const override {
    return {is<Ball>(settings.domain) ? FTRL_KERNELS(kAdaGradBallKernels)
                                      : FTRL_KERNELS(kAdaGradBoxKernels),
            capabilities()};
  }

  /// Lists the coordinates that are behind, where few enough are touched for that to be cheap.
  void resume() override {
    const TouchedColumns& touched = layout_.store.touched();
    behind_count_ = state_.totals.rounds > 0 && touched.all() ? kAllBehind : 0;
    if (touched.all()) return;
    touched.each_run([&](size_t first, size_t end) {
      for (size_t i = first; i < end && behind_count_ != kAllBehind; ++i) {
        if (state_.charged_rate[i] == state_.rate[i]) continue;
        state_.behind[behind_count_++] = static_cast<std::int32_t>(i);
        if (behind_count_ == layout_.row_room()) behind_count_ = kAllBehind;
      }
    });
  }
  [[nodiscard]] const double* coordinate_rates() const override { return state_.rate; }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(state_, state_.sum, u, scratch);
  }

  /// The bound is the sum of psi_i(u_i) / eta_{T,i}, plus Q.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    const double bias = sum_over(u, [&](size_t i) {
      double rate = state_.charged_rate[i];
      if (rate == 0) {
        if (state_.rate[i] > 0) return 0.0;  // Q has the whole of its first round
        // Gradients whose squares underflow leave it at p.
        if (state_.squares[i] == 0) return std::abs(state_.sum[i] * (u[i] - at(state_.anchor, i)));
        rate = kLeastDouble;
      }
      return square_over_rate(rate, [&](double unit) { return l2_divergence(state_, u, i, unit); });
    });
    return {state_.totals.linear - comparator_loss(state_, state_.sum, u),
            bias + state_.totals.stability};
  }
  [[nodiscard]] double largest_rate() const override { return kLimit * kMostSoloGain; }

 private:
  const AdaGradState& state_;
  const Layout& layout_;
  size_t behind_count_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> make_adagrad(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<AdaGradAlgorithm>(settings, layout, layout.add_core<AdaGradState>());
}

}  // namespace ftrl::detail
