// FTRL with the user's own regulariser. Every result of the user's functions is checked.
//
// S. Shalev-Shwartz, "Online Learning and Online Convex Optimization", Foundations and Trends in
// Machine Learning 4(2), 2012, sections 2.5 and 2.6.
#include <algorithm>
#include <cmath>
#include <utility>

#include "learners/ftrl/regularized.hpp"
#include "learners/mirror_map/state.hpp"

namespace ftrl::detail {
namespace {

class MirrorAlgorithm final : public Regularized {
 public:
  MirrorAlgorithm(const FtrlSettings& chosen, Layout& layout, MirrorMapState& state)
      : Regularized(chosen, layout, state),
        map_(std::get<MirrorMap>(settings.regularizer)),
        geometry_(layout.geometry),
        theta_(layout.add_scratch(layout.dim), layout.dim),
        candidate_(layout.add_scratch(layout.dim), layout.dim) {
    require_combination(is_sequence(settings.eta), "MirrorMap", name_of(settings.eta),
                        "a constant eta, InverseSqrt or Rates");
    std::vector<double> first(layout.dim);
    layout.first_results.fill(first, [&] { argmin(std::vector<double>(layout.dim), first); });
    first_value_ = layout.first_results.number([&] { return value(first); });
    core_.start = core_.anchor = layout.add_constant(first);
    core_.may_diverge = true;
    state.squares = &squares_;
    layout.keep_action_as_state();
    set_rate({});
  }

  [[nodiscard]] Binding binding() const override {
    Capabilities can = capabilities();
    can.direct_steps = false;  // the kernel plays only the first half of a round
    return {FTRL_KERNELS(kMirrorKernels), can};
  }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(core_, core_.sum, u, scratch);
  }

  [[nodiscard]] Certificate certify(Point u, QueryScratch& scratch) const override {
    return certify_linear(u, scratch, [&](double eta) { return (value(u) - first_value_) / eta; });
  }

 private:
  void argmin(Point theta, std::span<double> x) const {
    constexpr double kTolerance = 1e-6;  // argmin may come from an iterative solver
    map_.argmin()(theta, x);
    require_finite("the result of argmin", x);
    if (!geometry_.contains(x, kTolerance)) {
      refuse("the result of argmin is outside the domain; argmin must minimise over the domain");
    }
  }

  [[nodiscard]] double value(Point x) const {
    const double found = map_.value()(x);
    if (!(found > -kInfinity))
      refuse("the value of the MirrorMap must be a number or inf, but is ", found);
    return found;
  }

  /// With callbacks, a chunk is one row. If one of them fails, that round leaves no trace.
  Stop play_rounds(Batch& batch, const Chunk& chunk) override {
    const Totals before = core_.totals;
    const Stop stop = batch.play(chunk);
    if (stop.done == 0) return stop;
    Totals after = std::exchange(core_.totals, before);

    const Point g(core_.work, theta_.size());
    for (size_t i = 0; i < g.size(); ++i) theta_[i] = 0.0 - after.eta * (core_.sum[i] + g[i]);
    argmin(theta_, candidate_);
    const double squares =
        map_.dual_norm() ? std::pow(non_negative("the result of dual_norm", map_.dual_norm()(g)), 2)
                         : squares_;

    after.stability += after.charged_eta * squares / (2 * map_.strong_convexity());
    core_.totals = after;
    for (size_t i = 0; i < g.size(); ++i) core_.sum[i] += g[i];
    std::ranges::copy(candidate_, core_.action);
    return stop;
  }

  const MirrorMap& map_;
  const Geometry& geometry_;
  std::span<double> theta_, candidate_;
  double squares_ = 0;
  double first_value_;  // R(x_1)
};

}  // namespace

std::unique_ptr<Algorithm> make_mirror_map(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<MirrorAlgorithm>(settings, layout, layout.add_core<MirrorMapState>());
}

}  // namespace ftrl::detail
