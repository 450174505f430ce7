#include "mixture/player.hpp"

#include <cmath>

#include "engine/trace.hpp"

namespace ftrl::detail::mixing {
namespace {

/// From row r on.
ForecastSinks sinks_of(const TraceView& out, size_t r, size_t dim) {
  return {entry_of(out.predictions, r), entry_of(out.losses, r), entry_of(out.actions, r * dim),
          nullptr};
}

/// Hands the input to `player` a chunk at a time, and calls after(rows done) between them.
template <class After>
void play_in_chunks(MixturePlayer& player, const MixInput& input, DelayedRounds* delayed,
                    const TraceView& out, After after) {
  input.each_chunk([&](const MixRows& rows, size_t first) {
    const size_t done = player.play(rows, delayed, rows_of(out, input.count(), first, rows.count));
    if (done < rows.count) input.check(first + done, first + done + 1);
    after(first + rows.count);
  });
}

}  // namespace

MixturePlayer::MixturePlayer(const MixtureSettings& settings)
    : settings_(settings),
      kernels_(settings.kernels),
      work_(Buffer::scratch(kNumberRoom +
                            (kernels_.arrays + kScratchArrays) * settings.mixing.stride)),
      tracking_(settings.errors ? &*settings.errors : nullptr) {}

void MixturePlayer::open(const double* state) {
  kernels_.open(settings_.mixing, state, work_.data());
  if (tracking_ != nullptr) errors_ = load_bytes<TrackerState>(state + settings_.rule_state_size());
}

void MixturePlayer::close(double* state) {
  kernels_.close(settings_.mixing, work_.data(), state);
  if (tracking_ != nullptr) pack_into(state + settings_.rule_state_size(), errors_);
}

size_t MixturePlayer::play(const MixRows& rows, DelayedRounds* delayed, const TraceView& out) {
  const Mixing& mixing = settings_.mixing;
  const bool tracks = tracking_ != nullptr && rows.y != nullptr;
  if (delayed == nullptr && out.regret.empty()) {
    const size_t done =
        kernels_.play(mixing, work_.data(), rows, sinks_of(out, 0, mixing.dim), rows.y != nullptr);
    for (size_t r = 0; tracks && r < done; ++r)
      track(publish(out, r), out.predictions[r], rows.y[r]);
    return done;
  }
  for (size_t r = 0; r < rows.count; ++r) {
    ForecastSinks sinks = sinks_of(out, r, mixing.dim);
    if (delayed != nullptr) {
      const std::span record = delayed->add(rows.delays[r], settings_.ticket_size() + 1);
      record.back() = rows.y[r];
      sinks.ticket = record.data();
    }
    if (kernels_.play(mixing, work_.data(), rows.row(r, mixing.dim), sinks, delayed == nullptr) ==
        0)
      return r;
    if (delayed != nullptr) {
      if (tracks) pack_into(sinks.ticket + settings_.rule_ticket_size(), publish(out, r));
      tick(*delayed);
    } else if (tracks) {
      track(publish(out, r), out.predictions[r], rows.y[r]);
    }
    if (!out.regret.empty()) certify(&out.regret[r * mixing.dim], &out.bound[r * mixing.dim]);
  }
  return rows.count;
}

void MixturePlayer::issue(double* state, DelayedRounds* delayed, const MixRows& row, double* ticket,
                          const TraceView& out) {
  open(state);
  kernels_.play(settings_.mixing, work_.data(), row,
                {out.predictions.data(), nullptr, nullptr, ticket}, false);
  if (tracking_ != nullptr) pack_into(ticket + settings_.rule_ticket_size(), publish(out, 0));
  if (delayed == nullptr || delayed->size() == 0) return;
  tick(*delayed);
  close(state);
}

double MixturePlayer::resolve(const double* ticket, double y) {
  if (std::isnan(ticket[0]) || std::isnan(y)) return std::nan("");
  if (tracking_ != nullptr)
    track(load_bytes<Threshold>(ticket + settings_.rule_ticket_size()), ticket[0], y);
  return kernels_.resolve(settings_.mixing, work_.data(), ticket, y);
}

Threshold MixturePlayer::publish(const TraceView& out, size_t r) const {
  const Threshold margin = tracking_->threshold(errors_);
  if (!out.lower.empty()) {
    out.lower[r] = mean_of(out.predictions[r]) - margin_of(margin);
    out.upper[r] = mean_of(out.predictions[r]) + margin_of(margin);
  }
  return margin;
}

void MixturePlayer::track(const Threshold& margin, double forecast, double y) {
  tracking_->use(errors_, margin, std::abs(y - mean_of(forecast)));
}

double MixturePlayer::mean_of(double forecast) const {
  return settings_.mixing.loss.loss == LossKind::kPoisson ? std::exp(forecast) : forecast;
}

void MixturePlayer::tick(DelayedRounds& delayed) {
  delayed.tick([&](const double* record) { resolve(record, record[settings_.ticket_size()]); });
}

void learn_rows(MixtureModel& model, const MixCall& call, const TraceView& out,
                const std::function<void(size_t)>& progress) {
  const AccessGuard::Writer pass(model.guard);
  const MixInput input(*model.settings, call);
  // A workspace can be dropped at a bad row, but the delayed rounds change in place.
  DelayedRounds* const held = in_use(&model.delayed, input.delays);
  const bool delays = held != nullptr;
  delays ? input.check(0, input.count()) : input.check_outcomes(0, input.count());
  MixturePlayer player(*model.settings);
  player.open(model.state.data());
  try {
    play_in_chunks(player, input, held, out, [&](size_t done) {
      try {
        if (progress) progress(done);
      } catch (...) {
        player.close(model.state.data());
        throw;
      }
    });
  } catch (const std::bad_alloc&) {
    if (delays) player.close(model.state.data());
    throw;
  }
  player.close(model.state.data());
}

void predict_rows(const MixtureModel& model, const MixCall& call, const TraceView& out) {
  const AccessGuard::Reader pass(model.guard);
  const MixInput input(*model.settings, call);
  MixturePlayer player(*model.settings);
  player.open(model.state.data());
  play_in_chunks(player, input, nullptr, out, [](size_t /*done*/) {});
}

}  // namespace ftrl::detail::mixing
