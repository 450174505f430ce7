#include "mixture/player.hpp"

#include <cmath>

#include "engine/trace.hpp"

namespace ftrl::detail::mixing {
namespace {

MixRows one_of(const MixRows& rows, size_t r, size_t dim) {
  MixRows row = rows;
  row.forecasts += r * dim;
  if (row.awake != nullptr) row.awake += r * rows.awake_step;
  if (row.y != nullptr) row.y += r;
  row.delays += r * rows.delay_step;
  row.count = 1;
  return row;
}

/// From row r on.
ForecastSinks sinks_of(const TraceView& out, size_t r, size_t dim) {
  return {entry_of(out.predictions, r), entry_of(out.losses, r), entry_of(out.actions, r * dim),
          nullptr};
}

/// Hands the input to `player` a chunk at a time, and calls after(rows done) between them.
template <class After>
void play_in_chunks(MixturePlayer& player, const MixInput& input, DelayedRounds* delayed,
                    const TraceView& out, After after) {
  const size_t dim = input.forecasts.dense().dim;
  const bool in_place = input.forecasts.in_place() && (!input.awake || input.awake->in_place());
  const size_t most_rows =
      std::min(input.count(), std::max<size_t>((in_place ? 1U << 19U : 1U << 12U) / (dim + 16), 1));
  const Buffer forecasts = in_place ? Buffer() : Buffer::scratch(most_rows * dim);
  const Buffer awake = in_place ? Buffer() : Buffer::scratch(most_rows * dim);
  for (size_t first = 0; first < input.count(); first += most_rows) {
    const size_t count = std::min(most_rows, input.count() - first);
    const MixRows rows =
        input.rows(input.forecasts.doubles(first, count, forecasts),
                   input.awake ? input.awake->doubles(first, count, awake) : nullptr,
                   input.y == nullptr ? nullptr : input.y + first,
                   input.delays == nullptr ? nullptr : input.delays + first, count);
    const size_t done = player.play(rows, delayed, rows_of(out, input.count(), first, count));
    if (done < count) input.check(first + done, first + done + 1);
    after(first + count);
  }
}

}  // namespace

MixturePlayer::MixturePlayer(const MixtureSettings& settings)
    : settings_(settings),
      kernels_(settings.kernels),
      work_(Buffer::scratch(kNumberRoom +
                            (kernels_.arrays + kScratchArrays) * settings.mixing.stride)) {}

size_t MixturePlayer::play(const MixRows& rows, DelayedRounds* delayed, const TraceView& out) {
  const Mixing& mixing = settings_.mixing;
  if (delayed == nullptr && out.regret.empty())
    return kernels_.play(mixing, work_.data(), rows, sinks_of(out, 0, mixing.dim),
                         rows.y != nullptr);
  for (size_t r = 0; r < rows.count; ++r) {
    const MixRows row = one_of(rows, r, mixing.dim);
    ForecastSinks sinks = sinks_of(out, r, mixing.dim);
    if (delayed != nullptr) {
      const std::span record =
          delayed->add(static_cast<std::uint64_t>(*row.delays), settings_.ticket_size() + 1);
      record.back() = *row.y;
      sinks.ticket = record.data();
    }
    if (kernels_.play(mixing, work_.data(), row, sinks, delayed == nullptr) == 0) return r;
    if (delayed != nullptr) tick(*delayed);
    if (!out.regret.empty()) certify(&out.regret[r * mixing.dim], &out.bound[r * mixing.dim]);
  }
  return rows.count;
}

void MixturePlayer::issue(const MixRows& row, DelayedRounds& delayed, double* ticket) {
  kernels_.play(settings_.mixing, work_.data(), row, {nullptr, nullptr, nullptr, ticket}, false);
  tick(delayed);
}

double MixturePlayer::resolve(const double* ticket, double y) {
  return std::isnan(ticket[0]) ? ticket[0]
                               : kernels_.resolve(settings_.mixing, work_.data(), ticket, y);
}

void MixturePlayer::tick(DelayedRounds& delayed) {
  delayed.tick([&](const double* record) { resolve(record, record[settings_.ticket_size()]); });
}

void learn_rows(MixtureModel& model, const MixCall& call, const TraceView& out,
                const std::function<void(size_t)>& progress) {
  const AccessGuard::Writer pass(model.guard);
  const MixInput input(*model.settings, call);
  // A workspace can be dropped at a bad row, but the delayed rounds change in place.
  const bool delays = input.has_delays() || model.delayed.size() > 0;
  delays ? input.check(0, input.count()) : input.check_outcomes(0, input.count());
  MixturePlayer player(*model.settings);
  player.open(model.state.data());
  try {
    play_in_chunks(player, input, delays ? &model.delayed : nullptr, out, [&](size_t done) {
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
