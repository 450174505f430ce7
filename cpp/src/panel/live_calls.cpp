// A live call has about one row for each series, so it takes its rows as they come, with no
// windows.
#include "panel/live_calls.hpp"

#include "mixture/player.hpp"
#include "tracker/model.hpp"

namespace ftrl::detail::panel {
namespace {

using Places = std::vector<Tickets::Place>;

/// A place for each row, with only its series, which is number(key).
template <class Number>
Places series_of_rows(const PanelModel& model, const LiveRows& rows, Number number) {
  require_size("ids", rows.ids.count, rows.keys.count);
  Places places;
  places.reserve(rows.keys.count);
  read_keys(rows.keys, 0, rows.keys.count, [&](std::span<const KeyView> keys) {
    for (const KeyView& key : keys) model.keys.expect(key);
    for (const KeyView& key : keys) places.push_back({number(key, places.size()), {}, 0});
  });
  return places;
}

/// Completes each place with locate(row, series, id). If that throws, it calls undo(place) on those
/// before.
template <class Locate, class Undo>
void locate_ids(const Tickets& tickets, const LiveRows& rows, Places& places, Locate locate,
                Undo undo) {
  size_t row = 0;
  try {
    read_keys(rows.ids, 0, rows.ids.count, [&](std::span<const KeyView> ids) {
      for (const KeyView& id : ids) {
        if (row + 16 < places.size()) {
          tickets.expect_index(places[row + 16].series);
          tickets.expect_entry(places[row + 8].series);
        }
        places[row] = locate(row, places[row].series, id);
        ++row;
      }
    });
  } catch (...) {
    std::ranges::for_each(std::span(places).first(row), undo);
    throw;
  }
}

std::string bad_id(const PanelModel& model, size_t row, size_t series, KeyView id,
                   const char* fault, const char* reason) {
  return text(where("ids", row), " is ", describe(id), ", which is ", fault, " in the series ",
              describe(model.keys[series]), ": ", reason);
}

/// Starts a series for each new key.
Places add_tickets(PanelModel& model, const LiveRows& rows) {
  const size_t known = model.keys.size();
  try {
    Places places = series_of_rows(
        model, rows, [&](const KeyView& key, size_t /*row*/) { return model.keys.add(key); });
    model.fit_keys(false);
    for (size_t series = known; series < model.keys.size(); ++series)
      std::ranges::copy(model.first_state, model.states[series]);
    const auto add = [&](size_t row, size_t series, KeyView id) {
      if (const auto place = model.issued.add(series, id)) return *place;
      refuse(bad_id(model, row, series, id, "repeated",
                    "an earlier row has it, or it waits for resolve or cancel"));
    };
    locate_ids(model.issued, rows, places, add,
               [&](Tickets::Place place) { model.issued.remove(place); });
    return places;
  } catch (...) {
    model.truncate(known);
    throw;
  }
}

/// The caller must remove them all.
Places find_tickets(PanelModel& model, const LiveRows& rows) {
  Places places = series_of_rows(model, rows, [&](const KeyView& key, size_t row) {
    const std::uint32_t series = model.keys.find(key);
    if (series == KeyTable::kAbsent)
      throw UnknownKey(text(where("keys", row), " is the unknown key ", describe(key)));
    return series;
  });
  const auto find = [&](size_t row, size_t series, KeyView id) {
    const auto place = model.issued.find(series, id);
    if (!place) throw UnknownKey(bad_id(model, row, series, id, "unknown", kDoesNotWait));
    if (std::exchange(place->mark(), true))
      refuse(bad_id(model, row, series, id, "repeated", "an earlier row has it"));
    return *place;
  };
  locate_ids(model.issued, rows, places, find, [](Tickets::Place place) { place.mark() = false; });
  return places;
}

/// The state of that row's series. It asks for the memory of a later row.
double* state_at(PanelModel& model, const Places& places, size_t row) {
  constexpr size_t kRowsAhead = 4;
  if (row + kRowsAhead < places.size()) {
    const Tickets::Place later = places[row + kRowsAhead];
    model.expect_series(later.series);
    model.issued.expect_ticket(later);
  }
  return model.states[places[row].series];
}

const LiveModel& live_learner(const PanelModel& model) {
  return learner_as<LiveModel>(model, "mixtures or trackers");
}

}  // namespace

void issue_forecasts(PanelModel& model, const LiveRows& rows, const mixing::MixCall& call,
                     const TraceView& out) {
  using namespace mixing;
  const AccessGuard::Writer pass(model.guard);
  const MixtureSettings& settings = mixture_of(model);
  const MixInput input(settings, call);
  require_size("keys", rows.keys.count, input.count());
  input.check(0, input.count());
  MixturePlayer player(settings);
  Places places;
  input.each_chunk([&](const MixRows& chunk, size_t first) {
    if (first == 0) places = add_tickets(model, rows);  // after all else that may run out of memory
    for (size_t r = 0; r < chunk.count; ++r) {
      const size_t row = first + r;
      const size_t intervals = out.lower.empty() ? 0 : 1;
      player.issue(state_at(model, places, row), model.delayed_of(places[row].series),
                   chunk.row(r, settings.dim()), model.issued.record(places[row]),
                   {.predictions = out.predictions.subspan(row, 1),
                    .lower = {entry_of(out.lower, row), intervals},
                    .upper = {entry_of(out.upper, row), intervals}});
    }
  });
}

void issue_thresholds(PanelModel& model, const LiveRows& rows, std::span<double> out) {
  const AccessGuard::Writer pass(model.guard);
  const auto& tracker = learner_as<TrackerModel>(model, "trackers");
  const Places places = add_tickets(model, rows);
  for (size_t row = 0; row < places.size(); ++row) {
    out[row] = tracker.issue(state_at(model, places, row), model.delayed_of(places[row].series),
                             model.issued.record(places[row]));
  }
}

void resolve_series(PanelModel& model, const LiveRows& rows, std::span<const double> outcomes,
                    std::span<double> losses) {
  const AccessGuard::Writer pass(model.guard);
  require_size("y", outcomes.size(), rows.ids.count);
  require_size("keys", rows.keys.count, rows.ids.count);
  const LiveModel& learner = live_learner(model);
  learner.check_outcomes(outcomes, 0);
  const LiveModel::Resolver resolver = learner.resolver();
  const Places places = find_tickets(model, rows);
  for (size_t row = 0; row < places.size(); ++row) {
    losses[row] = resolve_round(resolver, state_at(model, places, row),
                                model.issued.record(places[row]), outcomes[row]);
    model.issued.remove(places[row]);
  }
  model.rows_learned += places.size();
}

void cancel_series(PanelModel& model, const LiveRows& rows) {
  const AccessGuard::Writer pass(model.guard);
  live_learner(model);
  for (const Tickets::Place place : find_tickets(model, rows)) model.issued.remove(place);
}

}  // namespace ftrl::detail::panel
