// A mixture as bytes. The layout is in docs/checkpoints.md.
#include <cmath>

#include "kernels/host.hpp"
#include "mixture/model.hpp"

namespace ftrl::detail::mixing {
namespace {

/// The default rule of version 2 was its ensemble alone, which so starts with the whole weight.
void read_old_default(ByteReader& in, std::span<double> state, size_t dim) {
  in.doubles(state.first(kEnsembleNumbers));
  in.doubles(state.first(state.size() - kDefaultArrays * dim).subspan(kDefaultNumbers));
  if (state[kUpdates] == 0) return;
  state[kLead] = 3;
  state[kLeadSquares] = 1;
}

/// Version 2 had the members' forecasts under every rule, and nothing after them.
void read_old_ticket(ByteReader& in, const MixtureSettings& settings, std::span<double> ticket) {
  std::array<double, kWholeIssued> numbers{};
  in.doubles(std::span(numbers).first(kPlainIssued + kMembers));
  const std::span row = ticket.subspan(settings.kernels.issued);
  in.doubles(row);
  auto issued = load_bytes<Issued>(numbers.data());
  if (!std::isnan(issued.forecast)) {
    issued.ensemble = issued.simple = issued.forecast;
    issued.offered = {kInfinity, -kInfinity};
    for (size_t i = 0; i < settings.dim(); ++i) {
      if (row[settings.dim() + i] > 0)
        issued.offered = {std::min(issued.offered.low, row[i]),
                          std::max(issued.offered.high, row[i])};
    }
    issued.range = issued.offered.high - issued.offered.low;
  }
  std::memcpy(ticket.data(), &issued, settings.kernels.issued * sizeof(double));
}

std::shared_ptr<SeriesModel> read_untrained_mixture(const ModelClass& /*kind*/, ByteReader& in) {
  const size_t dim = in.get<std::uint32_t>();
  MixtureArguments given;
  if (in.version < 3 && in.get<bool>()) {
    while (given.names.size() < dim) given.names.emplace_back(in.text());
  }
  read_options(in, given.fields(), "loss rule");
  if (!given.names.empty()) require_size("experts", given.names.size(), dim);
  return std::make_shared<MixtureModel>(dim, given);
}

std::shared_ptr<Model> read_mixture(const ModelClass& kind, ByteReader& in) {
  auto model = std::static_pointer_cast<MixtureModel>(SeriesModel::read(kind, in));
  if (in.version < 3) model->read_issued(in);  // which a panel's series did not have
  return model;
}

}  // namespace

void MixtureModel::write_settings(ByteWriter& out) const {
  out.field(static_cast<std::uint32_t>(dim()));
  write_options(out, MixtureArguments(*settings).fields());
}

void MixtureModel::read_state(ByteReader& in) {
  in.version < 3 && !settings->rule ? read_old_default(in, state, dim()) : in.doubles(state);
  if (!is_count(state[kUpdates]) || state[kGain] <= 0 || state[kGain] > kFirstGain)
    refuse("a total is out of range");
  // Under a negative limit, no expert would be kept.
  if (!settings->rule && (state[kUsual] < 0 || state[kUsualError] < 0 || state[kLeadSquares] < 0))
    refuse("a total is out of range");
  if (settings->errors)
    Tracking::require_valid(load_bytes<TrackerState>(&state[settings->rule_state_size()]));
}

void MixtureModel::read_ticket(ByteReader& in, std::span<double> ticket) const {
  in.version < 3 ? read_old_ticket(in, *settings, ticket) : in.doubles(ticket);
  require_finite("a waiting round", ticket.subspan(std::isnan(ticket[0]) ? 1 : 0));
  const auto all_within = common_kernels().all_within64;
  const double* const forecasts = &ticket[settings->kernels.issued];
  if (!all_within(forecasts, dim(), {-kMostForecast, kMostForecast, false}) ||
      !all_within(forecasts + dim(), dim(), {0, 1, false}))
    refuse("a waiting round is out of range");
  if (settings->errors)
    Tracking::require_valid(load_bytes<Threshold>(&ticket[settings->rule_ticket_size()]));
}

}  // namespace ftrl::detail::mixing

const ftrl::detail::ModelClass ftrl::detail::kMixture{Mixture::kName, 133, mixing::read_mixture,
                                                      mixing::read_untrained_mixture};
