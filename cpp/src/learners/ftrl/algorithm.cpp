// The class FTRL: picks the algorithm for a regulariser and a rate.
//
// S. Shalev-Shwartz, "Online Learning and Online Convex Optimization", Foundations and Trends in
// Machine Learning 4(2), 2012, section 2.3.
#include <algorithm>

#include "engine/engine.hpp"
#include "ftrl/learners.hpp"
#include "learners/ftrl/regularized.hpp"

namespace ftrl {
namespace detail {
namespace {

std::unique_ptr<Algorithm> pick_algorithm(const FtrlSettings& settings, Layout& layout) {
  if (usable_discount(settings.discount) < 1) {
    require_combination(is<L2, Entropy>(settings.regularizer), "a discount in FTRL",
                        name_of(settings.regularizer), "L2 or Entropy");
    require_combination(is_constant(settings.eta) || is<Adaptive>(settings.eta),
                        "a discount in FTRL", name_of(settings.eta), "a constant eta or Adaptive");
  }
  const auto make = std::visit(
      Match{[&](const L2&) { return is<AdaGrad>(settings.eta) ? make_adagrad : make_l2; },
            [](const ElasticNet&) { return make_elastic_net; },
            [](const Entropy&) { return make_entropy; },
            [](const MirrorMap&) { return make_mirror_map; }},
      settings.regularizer);
  return make(settings, layout);
}

}  // namespace

const Family kFTRL = family_of<FtrlSettings, pick_algorithm>("FTRL", 0);

Coordinates l2_center(const FtrlSettings& settings, size_t dim) {
  Coordinates center =
      std::get<L2>(settings.regularizer).center().value_or(center_of(settings.domain));
  require_fit("the center of L2", center, dim);
  require_within_limit("center", center);
  return center;
}

Regularized::Regularized(const FtrlSettings& chosen, Layout& layout, Core& core)
    : settings(chosen), core_(core), first_results_(layout.first_results) {
  core.sum = layout.add_state(layout.dim);
  if (is<Doubling>(settings.eta)) epochs_.emplace(layout, core);
  if (settings.discount < 1) discount_.emplace(usable_discount(settings.discount), layout, core);
  if (!settings.average) return;
  action_sum_ = layout.add_state(layout.dim);
  played_rows_ = std::max<size_t>(kBlockEntries / layout.dim, 1);
  played_ = layout.add_scratch(played_rows_ * layout.dim);
}

void Regularized::set_rate(const RateBasis& basis) {
  core_.schedule = make_schedule(settings.eta, basis, first_results_);
  if (epochs_) epochs_->set_first_rate(core_.schedule.scale);
  if (discount_) discount_->divide_constant_rate();
}

Capabilities Regularized::capabilities() const {
  return {.gradients = true,
          .losses = kEveryLoss,
          .eta = true,
          .squared_sum = true,
          .direct_steps = !epochs_ && !settings.average};
}

Stop Regularized::play_chunk(Batch& batch, const Chunk& chunk) {
  // A round ends by forming the next action, so it needs the rate of the round after it.
  if (batch.engine.has_callbacks) ask_for_rate(settings.eta, core_.totals.rounds + 2, core_);
  return epochs_ || discount_ || settings.average ? play_with_options(batch, chunk)
                                                  : play_rounds(batch, chunk);
}

Stop Regularized::play_with_options(Batch& batch, const Chunk& given) {
  size_t until_break = SIZE_MAX;  // the end of an epoch, or of a discount's stretch
  if (epochs_) until_break = epochs_->rounds_left();
  if (discount_) until_break = discount_->rounds_left();
  const bool needs_room = settings.average && given.out.actions == nullptr;
  const Chunk chunk{
      given.first,
      std::min({given.count, until_break, played_rows_}),
      {given.out.losses, needs_room ? played_ : given.out.actions, given.out.predictions}};
  const Stop stop = play_rounds(batch, chunk);

  const size_t dim = core_.region.dim;
  for (size_t r = 0; action_sum_ != nullptr && r < stop.done; ++r) {
    for (size_t i = 0; i < dim; ++i) action_sum_[i] += chunk.out.actions[r * dim + i];
  }
  if (stop.done == until_break) {
    if (epochs_) epochs_->begin_next();
    if (discount_) discount_->begin_next();
    batch.engine.resume();
  }
  return stop;
}

void Regularized::resume() {
  if (epochs_) epochs_->resume();
  if (discount_) discount_->resume();
}

void Regularized::explain_refused_hint() const {
  require_combination(is<L2, Entropy>(settings.regularizer), "a hint",
                      name_of(settings.regularizer), "L2 or Entropy");
  require_combination(!discount_, "a hint", "a discount", "discount=1");
  require_combination(is<L2>(settings.regularizer), "a hint under Entropy", name_of(settings.eta),
                      "a constant eta, Tuned, InverseSqrt or Rates");
  require_combination(is<Adaptive>(settings.eta), "a hint", name_of(settings.eta),
                      "a constant eta, Tuned, InverseSqrt, Rates or Adaptive");
  require_bounded(settings.domain, "a hint under Adaptive", "a constant eta");
}

const double* Regularized::total_sum(QueryScratch& scratch) const {
  if (!epochs_) return core_.sum;
  if (scratch.spare.size() == 0) scratch.spare = Buffer::scratch(core_.region.dim);
  epochs_->write_total_sum(scratch.spare.data());
  return scratch.spare.data();
}

std::vector<double> Regularized::gradient_sum() const {
  QueryScratch scratch;
  const double* sum = total_sum(scratch);
  std::vector<double> shown(sum, sum + core_.region.dim);
  if (discount_) std::ranges::for_each(shown, [w = weight()](double& entry) { entry /= w; });
  return shown;
}

Totals Regularized::shown_totals(Totals totals) const {
  if (!discount_) return totals;
  totals.squares /= weight() * weight();
  totals.eta = is_constant(settings.eta) ? core_.schedule.scale : totals.eta * weight();
  return totals;
}

std::vector<double> Regularized::average_action() const {
  if (action_sum_ == nullptr) return Algorithm::average_action();
  if (core_.totals.rounds == 0) refuse("average_action needs at least one round");
  std::vector<double> mean(action_sum_, action_sum_ + core_.region.dim);
  for (double& entry : mean) entry /= static_cast<double>(core_.totals.rounds);
  return mean;
}

}  // namespace detail

FTRL::FTRL(std::size_t dim, Domain domain, FTRLOptions options)
    : Learner(detail::SettingsOf(detail::kFTRL, dim,
                                 detail::FtrlSettings{std::move(domain), std::move(options.eta),
                                                      std::move(options.regularizer),
                                                      options.average, options.discount})) {}

}  // namespace ftrl
