// Reading a learner of format version 1 or 2. Those are frozen, so this knows their learners.
#include <array>

#include "engine/saved_state.hpp"

namespace ftrl::detail {
namespace {

/// By tag: the settings that were written without their names.
constexpr std::array kOldSettings{"domain eta regularizer average",
                                  "domain",
                                  "domain eta",
                                  "domain mu",
                                  "domain eta",
                                  "alpha beta l1 l2 fit_intercept track_regret",
                                  "alpha fit_intercept rate_decay track_regret",
                                  "l2 discount vaw fit_intercept"};
constexpr std::uint8_t kProximalTag = 5;

/// Totals::learned, which was not saved. On gradients alone, loss = linear + <G, p> up to rounding.
bool shows_labels(const Engine& engine) {
  const Core& core = engine.core;
  const Totals& totals = core.totals;
  if (totals.rounds == 0 || engine.binding.can.losses == 0) return false;
  if (!engine.binding.can.gradients) return true;
  double gap = totals.loss - totals.linear;
  double sizes = std::abs(totals.loss) + std::abs(totals.linear);
  if (!is_zero(core.anchor)) {
    const std::vector<double> sum = engine.algorithm->gradient_sum();
    const double at_anchor = sum_over(sum, [&](size_t i) { return sum[i] * at(core.anchor, i); });
    const double reach = sum_over(sum, [&](size_t i) { return std::abs(at(core.anchor, i)); }) +
                         (engine.layout.geometry.bounded() ? core.region.diameter : 0);
    gap -= at_anchor;
    sizes += totals.stability + std::abs(at_anchor) +
             std::sqrt(static_cast<double>(totals.rounds) * totals.squares) * reach;
  }
  return std::abs(gap) > 1e-9 * sizes;
}

}  // namespace

void read_old_settings(ByteReader& in, Settings& settings) {
  if (settings.family.tag >= kOldSettings.size()) refuse("its learner is unknown");
  const std::vector<Field> fields = settings.fields();
  read_options(in, fields, kOldSettings[settings.family.tag]);
  for (size_t named = in.version == 1 ? 0 : in.get<std::uint8_t>(); named > 0; --named)
    read_options(in, fields, in.name());
}

void read_old_state(ByteReader& in, Engine& engine) {
  Totals& totals = engine.core.totals;
  StateStore& store = engine.layout.store;
  std::span<const StateStore::Entry> arrays = store.in_use(totals);
  // Two more totals held what is now FTRLProximal's last array.
  std::array<double, 2> intercept{};
  in.doubles(intercept);
  require_finite("the state", intercept);
  if (engine.kind.tag == kProximalTag) {
    std::ranges::copy(intercept, arrays.back().live.data());
    arrays = arrays.first(arrays.size() - 1);
  }
  // Under a discount, the second array was the flag.
  const bool has_flag = engine.core.discounting.weights != nullptr;
  StateStore flag(1);
  const double* const learned = flag.add(1, {});
  for (const StateStore::Entry& entry : arrays) {
    read_changes(in, store, entry);
    if (has_flag && &entry == arrays.data()) read_changes(in, flag, flag.in_use(totals)[0]);
  }
  engine.resume();
  totals.learned = has_flag ? *learned != 0 : shows_labels(engine);
}

}  // namespace ftrl::detail
