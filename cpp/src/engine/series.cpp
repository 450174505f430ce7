// A learner's state as bytes, and packed for a Panel. The layout is in docs/checkpoints.md.
#include <algorithm>
#include <array>
#include <cmath>

#include "engine/saved_state.hpp"

namespace ftrl::detail {
namespace {

constexpr std::array kSavedTotals{&Totals::loss,        &Totals::linear,   &Totals::squares,
                                  &Totals::stability,   &Totals::rate_sum, &Totals::eta,
                                  &Totals::charged_eta, &Totals::norm,     &Totals::norm_low,
                                  &Totals::norm_error,  &Totals::penalty,  &Totals::intercept};
constexpr size_t kPackedTotals = sizeof(Totals) / sizeof(double);

/// With the array for hints, which any series may come to use.
std::span<const StateStore::Entry> packed_arrays(const Engine& engine) {
  Totals hinted{};
  hinted.optimistic = true;
  return engine.layout.store.in_use(hinted);
}

}  // namespace

size_t Engine::packed_size() const {
  size_t size = kPackedTotals;
  for (const StateStore::Entry& entry : packed_arrays(*this)) size += entry.live.size();
  return size;
}

void Engine::pack(double* packed) const {
  std::memcpy(packed, &core.totals, sizeof(Totals));
  packed += kPackedTotals;
  for (const StateStore::Entry& entry : packed_arrays(*this))
    packed = std::ranges::copy(entry.live.span(), packed).out;
}

void Engine::unpack(const double* packed) {
  prepare_dense_rounds();
  std::memcpy(&core.totals, packed, sizeof(Totals));
  packed += kPackedTotals;
  for (const StateStore::Entry& entry : packed_arrays(*this)) {
    std::copy_n(packed, entry.live.size(), entry.live.data());
    packed += entry.live.size();
  }
  resume();
}

void Engine::write_settings(ByteWriter& out) const { detail::write_settings(out, *settings); }

void Engine::write_series(ByteWriter& out) const {
  out.field(core.totals.rounds);
  out.field(core.totals.optimistic);
  for (const auto total : kSavedTotals) {
    if (std::isnan(core.totals.*total)) refuse("a total is NaN");
    out.field(core.totals.*total);
  }
  out.field(core.totals.learned);
  for (const StateStore::Entry& entry : layout.store.in_use(core.totals))
    write_changes(out, layout.store, entry);
}

void Engine::read_series(ByteReader& in) {
  Totals& totals = core.totals;
  in.field(totals.rounds);
  in.field(totals.optimistic);
  for (const auto total : kSavedTotals) {
    in.field(totals.*total);
    if (std::isnan(totals.*total)) refuse("a total is NaN");
  }
  if (totals.rounds >> 62U != 0 || totals.eta < 0 || totals.squares < 0 || totals.rate_sum < 0)
    refuse("a total is out of range");
  if (totals.optimistic) require_hints();
  if (in.version < 3) return read_old_state(in, *this);
  in.field(totals.learned);
  for (const StateStore::Entry& entry : layout.store.in_use(totals))
    read_changes(in, layout.store, entry);
  resume();
}

}  // namespace ftrl::detail
