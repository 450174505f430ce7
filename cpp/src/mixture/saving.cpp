// A mixture as bytes. The layout is in docs/checkpoints.md.
#include <cmath>

#include "kernels/host.hpp"
#include "mixture/model.hpp"

namespace ftrl::detail::mixing {
namespace {

/// With or without an outcome after it.
void read_ticket(ByteReader& in, size_t dim, std::span<double> ticket) {
  in.doubles(ticket);
  require_finite("a waiting round", ticket.subspan(std::isnan(ticket[0]) ? 1 : 0));
  const auto all_within = common_kernels().all_within64;
  if (!all_within(&ticket[kIssuedNumbers], ticket.size() - kIssuedNumbers,
                  {-kMostForecast, kMostForecast, false}) ||
      !all_within(&ticket[kIssuedNumbers + dim], dim, {0, 1, false}))
    refuse("a waiting round is out of range");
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
  const size_t width = model->settings->ticket_size();
  for (size_t left = in.count(width * sizeof(double)); left > 0; --left) {
    const auto [entry, is_new] = model->issued.try_emplace(read_key(in).copy(), width);
    if (!is_new) refuse("a key is repeated");
    read_ticket(in, model->dim(), entry->second);
  }
  return model;
}

}  // namespace

void MixtureModel::write_settings(ByteWriter& out) const {
  out.field(static_cast<std::uint32_t>(dim()));
  write_options(out, MixtureArguments(*settings).fields());
}

void MixtureModel::write_series(ByteWriter& out) const {
  out.doubles(state);
  out.field(static_cast<std::uint32_t>(delayed.size()));
  delayed.each([&](std::uint64_t delay, const double* record) {
    out.field(delay);
    out.doubles({record, settings->ticket_size() + 1});
  });
}

void MixtureModel::read_series(ByteReader& in) {
  in.doubles(state);
  require_finite("the state", std::span(state));
  if (!is_count(state[kRounds]) || !is_count(state[kUpdates]) || state[kGain] <= 0 ||
      state[kGain] > kFirstGain)
    refuse("a total is out of range");
  const size_t width = settings->ticket_size() + 1;
  for (size_t left = in.count(width * sizeof(double)); left > 0; --left) {
    const auto delay = in.get<std::uint64_t>();
    if (!is_count(static_cast<double>(delay))) refuse("a delay is out of range");
    read_ticket(in, dim(), delayed.add(delay, width));
  }
}

void MixtureModel::write(ByteWriter& out) const {
  SeriesModel::write(out);
  out.field(static_cast<std::uint32_t>(issued.size()));
  for (const auto& [key, ticket] : issued) {
    write_key(out, KeyView::of(key));
    out.doubles(ticket);
  }
}

}  // namespace ftrl::detail::mixing

const ftrl::detail::ModelClass ftrl::detail::kMixture{Mixture::kName, 133, mixing::read_mixture,
                                                      mixing::read_untrained_mixture};
