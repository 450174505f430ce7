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
  if (!rule) return FTRL_KERNELS(kEnsembleKernels);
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

auto find_issued(MixtureModel& model, const Key& key) {
  const auto found = model.issued.find(KeyView::of(key).copy());
  if (found == model.issued.end()) {
    throw UnknownKey(text("the key ", describe(KeyView::of(key)),
                          " is unknown: it was never issued, or is already resolved or cancelled"));
  }
  return found;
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
}

std::vector<double> MixtureSettings::first_state() const {
  std::vector<double> state(state_size());
  kernels.start(dim(), state.data());
  return state;
}

MixtureModel::MixtureModel(size_t dim, const MixtureArguments& given)
    : SeriesModel(kMixture), settings(std::make_shared<MixtureSettings>(dim, given)) {}

void MixtureModel::reset() {
  state = settings->first_state();
  delayed = {};
  issued.clear();
}

}  // namespace detail::mixing

Mixture::Mixture(size_t experts, const Loss& loss, const std::optional<MixingRule>& rule)
    : Handle({std::make_shared<MixtureModel>(experts, MixtureArguments{{}, loss, rule})}) {}

Mixture::Mixture(const std::vector<std::string>& experts, const Loss& loss,
                 const std::optional<MixingRule>& rule)
    : Handle(
          {std::make_shared<MixtureModel>(experts.size(), MixtureArguments{experts, loss, rule})}) {
}

size_t Mixture::dim() const { return model().dim(); }
const std::vector<std::string>& Mixture::names() const {
  return model<MixtureModel>().settings->names;
}
std::vector<double> Mixture::regret() const { return certificate_of(model<MixtureModel>())[0]; }
std::vector<double> Mixture::regret_bound() const {
  return certificate_of(model<MixtureModel>())[1];
}

double Mixture::cumulative_loss() const {
  const AccessGuard::Reader pass(model().guard);
  return model<MixtureModel>().state[kLoss];
}

std::vector<double> Mixture::weights() const {
  const std::vector<double> any_row(dim());
  std::vector<double> found(dim());
  predict_rows(model<MixtureModel>(), {any_row}, {.actions = found});
  return found;
}

Trace Mixture::learn(const Rows& forecasts, std::span<const double> y, const MixOptions& options) {
  Trace trace =
      make_trace(y.size(), {true, options.actions ? dim() : 0, options.regret ? dim() : 0});
  learn_rows(model<MixtureModel>(), MixArguments(forecasts, y, options).call, view_of(trace),
             options.progress);
  return trace;
}

std::vector<double> Mixture::predict(const Rows& forecasts,
                                     const std::optional<Rows>& awake) const {
  std::vector<double> found(Input(dim(), {"forecasts", true}, forecasts).count());
  predict_rows(model<MixtureModel>(), {forecasts, awake}, {.predictions = found});
  return found;
}

double Mixture::issue(const Key& key, std::span<const double> forecasts,
                      std::optional<std::span<const double>> awake) {
  auto& model = Handle::model<MixtureModel>();
  const AccessGuard::Writer pass(model.guard);
  const MixInput input(*model.settings,
                       {.forecasts = forecasts, .awake = awake, .is_batch = false});
  input.check(0, 1);
  MixturePlayer player(*model.settings);
  const auto [entry, is_new] =
      model.issued.try_emplace(KeyView::of(key).copy(), model.settings->ticket_size());
  if (!is_new) {
    refuse("the key ", describe(KeyView::of(key)),
           " is repeated: it was already issued, and waits for resolve or cancel");
  }
  player.open(model.state.data());
  player.issue(input.rows(forecasts.data(), awake ? awake->data() : nullptr, nullptr, nullptr, 1),
               model.delayed, entry->second.data());
  player.close(model.state.data());
  return entry->second[0];
}

double Mixture::resolve(const Key& key, double y) {
  auto& model = Handle::model<MixtureModel>();
  const AccessGuard::Writer pass(model.guard);
  const auto entry = find_issued(model, key);
  checked_labels(model.settings->loss, {&y, 1}, {}, 1, false);
  MixturePlayer player(*model.settings);
  player.open(model.state.data());
  const double loss = player.resolve(entry->second.data(), y);
  player.close(model.state.data());
  model.state[kRounds] += 1;
  if (!std::isnan(loss)) model.state[kLoss] += loss;
  model.issued.erase(entry);
  return loss;
}

void Mixture::cancel(const Key& key) {
  const AccessGuard::Writer pass(model().guard);
  model<MixtureModel>().issued.erase(find_issued(model<MixtureModel>(), key));
}

std::vector<Key> Mixture::waiting() const {
  const AccessGuard::Reader pass(model().guard);
  std::vector<Key> keys;
  keys.reserve(model<MixtureModel>().issued.size());
  for (const auto& entry : model<MixtureModel>().issued) keys.push_back(entry.first);
  return keys;
}

}  // namespace ftrl
