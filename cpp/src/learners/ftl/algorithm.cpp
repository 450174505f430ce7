// Follow the leader: plays the minimiser of <G, x>.
//
// S. Shalev-Shwartz, "Online Learning and Online Convex Optimization", Foundations and Trends in
// Machine Learning 4(2), 2012, section 2.2.
#include "engine/algorithm.hpp"

#include "ftrl/learners.hpp"
#include "learners/ftl/state.hpp"

namespace ftrl {
namespace detail {
namespace {

struct FtlSettings {
  Domain domain = Reals();
  std::optional<Coordinates> start{};

  std::vector<Field> fields() { return {{"domain", &domain}, {"start", &start}}; }
};

class FtlAlgorithm final : public Algorithm, public Certifier {
 public:
  FtlAlgorithm(const FtlSettings& settings, Layout& layout) : core_(layout.add_core<Core>()) {
    require_bounded(settings.domain, "FTL", "FTRL");
    layout.set_chosen_start("start", settings.start);
    core_.sum = layout.add_state(layout.dim);
  }

  [[nodiscard]] Binding binding() const override {
    return {FTRL_KERNELS(kFtlKernels),
            {.gradients = true,
             .losses = kEveryLoss,
             .eta = true,
             .squared_sum = true,
             .direct_steps = true}};
  }
  [[nodiscard]] std::vector<double> gradient_sum() const override { return sum_in(core_); }

  [[nodiscard]] const Certifier* certifier() const override { return this; }

  void best_action(std::span<double> u, QueryScratch& scratch) const override {
    linear_leader(core_, core_.sum, u, scratch);
  }

  /// The bound is D sum |g_t|, whatever u is.
  [[nodiscard]] Certificate certify(Point u, QueryScratch& /*scratch*/) const override {
    return {core_.totals.linear - comparator_loss(core_, core_.sum, u), core_.totals.stability};
  }
  /// Its rate is infinite, so psi drops out.
  [[nodiscard]] const CurveFormula* formula(bool has_comparator) const override {
    return linear_formula(core_, has_comparator);
  }

 private:
  Core& core_;
};

}  // namespace

extern const Family kFTL = family_of<FtlSettings, FtlAlgorithm>("FTL", 1);

}  // namespace detail

FTL::FTL(std::size_t dim, Domain domain)
    : Learner(detail::SettingsOf(detail::kFTL, dim, detail::FtlSettings{std::move(domain)})) {}

FTL::FTL(std::size_t dim, Domain domain, Coordinates start)
    : Learner(detail::SettingsOf(detail::kFTL, dim,
                                 detail::FtlSettings{std::move(domain), std::move(start)})) {}

}  // namespace ftrl
