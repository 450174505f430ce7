// A mixture's settings, and the members of Mixture. Each rule's paper is named beside its kernel.
#include <cmath>
#include <set>

#include "engine/trace.hpp"
#include "kernels/host.hpp"
#include "mixture/player.hpp"
#include "parts/losses.hpp"

namespace ftrl {

using namespace detail;
using namespace detail::mixing;

namespace detail::mixing {
namespace {

const MixtureKernels& kernels_of(const std::optional<MixingRule>& rule) {
  if (!rule) return FTRL_KERNELS(kDefaultRuleKernels);
  return *std::visit(Match{[](rules::MLPoly) { return &FTRL_KERNELS(kMLPolyKernels); },
                           [](rules::BOA) { return &FTRL_KERNELS(kBoaKernels); },
                           [](rules::FixedShare) { return &FTRL_KERNELS(kFixedShareKernels); }},
                     *rule);
}

/// The regret, and its bound.
std::array<std::vector<double>, 2> certificate_of(const MixtureModel& model) {
  const AccessGuard::Reader pass(model.guard);
  std::vector<double> regret(model.settings->dim());
  std::vector<double> bound = regret;
  MixturePlayer player(*model.settings);
  player.open(model.state.data());
  player.certify(regret.data(), bound.data());
  return {std::move(regret), std::move(bound)};
}

/// Nothing, if it has no coverage.
template <class Measure>
std::optional<double> measure_errors(const MixtureModel& model, Measure measure) {
  const AccessGuard::Reader pass(model.guard);
  if (!model.settings->errors) return std::nullopt;
  return measure(load_bytes<TrackerState>(&model.state[model.settings->rule_state_size()]));
}

}  // namespace

MixtureSettings::MixtureSettings(size_t dim, MixtureArguments given)
    : MixtureArguments(std::move(given)), kernels(kernels_of(rule)) {
  if (dim < 1 || dim > kMostExperts) {
    refuse("experts must number from 1 to 2^20, but there are ", static_cast<std::ptrdiff_t>(dim));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) refuse("experts has the name ", in_quotes(name), " twice");
  }
  if (!has(kRegressionLosses, loss)) {
    refuse("the loss ", name_of(loss), " does not go with Mixture; use ",
           names_in(kRegressionLosses), " instead");
  }
  const auto* fixed = rule ? std::get_if<rules::FixedShare>(&*rule) : nullptr;
  mixing = {dim, (dim + kPadding - 1) / kPadding * kPadding, checked_labels(loss, {}, {}, 0, true),
            fixed != nullptr ? fixed->eta() : 0, fixed != nullptr ? fixed->share() : 0};
  if (!coverage) return;
  if (!(*coverage > 0 && *coverage < 1))
    refuse("coverage must be between 0 and 1, such as 0.9, but is ", *coverage);
  errors.emplace(TrackerArguments{*coverage, std::nullopt, kLimit}, true);
}

std::vector<double> MixtureSettings::first_state() const {
  std::vector<double> state(rule_state_size() + (errors ? kDoublesIn<TrackerState> : 0));
  kernels.start(dim(), state.data());
  return state;
}

void MixtureSettings::check_outcomes(std::span<const double> y,
                                     std::optional<size_t> first_row) const {
  const bool is_poisson = mixing.loss.loss == LossKind::kPoisson;
  const Range range{is_poisson ? 0 : -kLimit, kLimit, true};
  if (common_kernels().all_within64(y.data(), y.size(), range)) return;
  require_all({"y", first_row.has_value(), first_row.value_or(0)}, y, y.size(),
              is_poisson ? "a Poisson outcome must be from 0 to 1e100; NaN marks a gap"
                         : "an outcome must be finite, and at most 1e100 in size; NaN marks a gap",
              [&](double value) { return common_kernels().all_within64(&value, 1, range); });
}

LiveModel::Resolver MixtureModel::resolver() const {
  return [player = std::make_shared<MixturePlayer>(*settings)](double* packed, const double* ticket,
                                                               double y) {
    player->open(packed);
    const double loss = player->resolve(ticket, y);
    player->close(packed);
    return loss;
  };
}

}  // namespace detail::mixing

Mixture::Mixture(size_t experts, const Loss& loss, const std::optional<MixingRule>& rule,
                 std::optional<double> coverage)
    : Handle(
          {std::make_shared<MixtureModel>(experts, MixtureArguments{{}, loss, rule, coverage})}) {}

Mixture::Mixture(const std::vector<std::string>& experts, const Loss& loss,
                 const std::optional<MixingRule>& rule, std::optional<double> coverage)
    : Handle({std::make_shared<MixtureModel>(experts.size(),
                                             MixtureArguments{experts, loss, rule, coverage})}) {}

size_t Mixture::dim() const { return model().dim(); }
const std::vector<std::string>& Mixture::names() const {
  return model<MixtureModel>().settings->names;
}
std::vector<double> Mixture::regret() const { return certificate_of(model<MixtureModel>())[0]; }
std::vector<double> Mixture::regret_bound() const {
  return certificate_of(model<MixtureModel>())[1];
}

double Mixture::cumulative_loss() const { return model<LiveModel>().cumulative_loss(); }

std::optional<double> Mixture::margin() const {
  const auto& mixture = model<MixtureModel>();
  return measure_errors(mixture, [&](const TrackerState& state) {
    return margin_of(mixture.settings->errors->threshold(state));
  });
}
std::optional<double> Mixture::coverage() const {
  return measure_errors(model<MixtureModel>(), Tracking::coverage);
}
std::optional<double> Mixture::coverage_bound() const {
  return measure_errors(model<MixtureModel>(), Tracking::coverage_bound);
}

std::vector<double> Mixture::weights() const {
  const std::vector<double> any_row(dim());
  std::vector<double> found(dim());
  predict_rows(model<MixtureModel>(), {any_row}, {.actions = found});
  return found;
}

Trace Mixture::learn(const Rows& forecasts, const Doubles& y, const MixOptions& options) {
  auto& mixture = model<MixtureModel>();
  Trace trace =
      make_trace(y.size(), mixture.settings->trace_shape(options.actions, options.regret));
  std::vector<double> delays;
  learn_rows(mixture, {forecasts, options.awake, y, as_doubles(options.delay, delays)},
             view_of(trace), options.progress);
  return trace;
}

std::vector<double> Mixture::predict(const Rows& forecasts,
                                     const std::optional<Rows>& awake) const {
  std::vector<double> found(Input(dim(), {"forecasts", true}, forecasts).count());
  predict_rows(model<MixtureModel>(), {forecasts, awake}, {.predictions = found});
  return found;
}

double Mixture::issue(const Key& key, const Doubles& forecasts, const OptionalDoubles& awake) {
  auto& model = Handle::model<MixtureModel>();
  const AccessGuard::Writer pass(model.guard);
  const MixInput input(*model.settings,
                       {.forecasts = forecasts, .awake = awake, .is_batch = false});
  input.check(0, 1);
  MixturePlayer player(*model.settings);
  double forecast = 0;
  player.issue(model.state.data(), &model.delayed,
               input.rows(forecasts.data(), awake ? awake->data() : nullptr, nullptr, nullptr, 1),
               model.new_ticket(key), {.predictions = {&forecast, 1}});
  return forecast;
}

double Mixture::resolve(const Key& key, double y) { return model<LiveModel>().resolve(key, y); }
void Mixture::cancel(const Key& key) { model<LiveModel>().cancel(key); }
std::vector<Key> Mixture::waiting() const { return model<LiveModel>().waiting(); }

}  // namespace ftrl
