// FTRL with the regulariser |x - x0|^2 / 2: plays the projection of x0 - eta G.
//
// The adaptive rate: F. Orabona and D. Pal, "Scale-Free Online Learning", arXiv:1601.01974.
// Hints: A. Rakhlin and K. Sridharan, "Online Learning with Predictable Sequences", COLT 2013.
#include <algorithm>

#include "learners/ftrl/regularized.hpp"
#include "learners/l2/blocks.hpp"
#include "learners/l2/state.hpp"

namespace ftrl::detail {
namespace {

class L2Algorithm final : public Regularized {
 public:
  L2Algorithm(const FtrlSettings& chosen, Layout& layout, L2State& state)
      : Regularized(chosen, layout, state) {
    layout.set_start(l2_center(settings, layout.dim));
    if (is<Tuned, Doubling>(settings.eta))
      require_bounded(settings.domain, name_of(settings.eta), "a constant eta or Adaptive");
    set_rate(euclidean_basis(layout.geometry.radius_about(state.start, state.anchor)));
    closed_form_ = layout.geometry.has_coordinate_bounds() || is_ball_about_start(state);
    state.may_diverge = !closed_form_ || !layout.geometry.bounded();
    if (closed_form_) layout.add_row_scratch(spare_);
    takes_hints_ = options_allow_hints(is_bounded(settings.domain));
    if (takes_hints_) state.hint = layout.store.add_hint(layout.dim);
  }

  [[nodiscard]] Binding binding() const override {
    const LearnerKernels& projected = core_.region.kind == DomainKind::kSimplex
                                          ? FTRL_KERNELS(kSimplexKernels)
                                          : FTRL_KERNELS(kProjectedKernels);
    return {closed_form_ ? FTRL_KERNELS(kClosedFormKernels) : projected, capabilities(),
            takes_hints_ ? &FTRL_KERNELS(kHintedKernels) : nullptr};
  }

  [[nodiscard]] size_t least_chunk_rows(const Batch& batch) const override {
    return fuses(batch) ? 32 : 1;  // the rows of a block share each pass over G
  }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(core_, total_sum(scratch), u, scratch);
  }

  [[nodiscard]] Certificate certify(Point u, QueryScratch& scratch) const override {
    const auto bias = [&](double eta) { return l2_bias(core_, u, eta); };
    Certificate result = certify_linear(u, scratch, bias);
    // A gradient whose square underflows passes for zero, and lets a discounted bound fade. The
    // next rate gives a bound that covers it.
    if (settings.discount < 1 && result.regret - result.bound > 1e-9 * std::abs(result.regret))
      result.bound = bound_at(std::max(core_.totals.eta, kLeastDouble), bias);
    return result;
  }

  [[nodiscard]] const CurveFormula* formula(bool has_comparator) const override {
    return has_plain_totals() ? linear_formula(core_, has_comparator) : nullptr;
  }
  [[nodiscard]] double divergence(Point u) const override { return l2_bias(core_, u, 1); }

 private:
  [[nodiscard]] bool fuses(const Batch& batch) const {
    return closed_form_ && !core_.totals.optimistic && !batch.hints && !batch.rows.sparse() &&
           !batch.labels.present;
  }

  Stop play_rounds(Batch& batch, const Chunk& chunk) override {
    return fuses(batch) ? play_fused(core_, batch, chunk, spare_) : batch.play(chunk);
  }

  bool closed_form_, takes_hints_;
  double* spare_ = nullptr;
};

}  // namespace

std::unique_ptr<Algorithm> make_l2(const FtrlSettings& settings, Layout& layout) {
  return std::make_unique<L2Algorithm>(settings, layout, layout.add_core<L2State>());
}

}  // namespace ftrl::detail
