#include "saving/payload.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace ftrl::detail {
namespace {

template <class Archive, class T>
void totals_fields(Archive& archive, T& t) {
  archive.field(t.rounds);
  archive.field(t.optimistic);
  for (auto* value :
       {&t.loss, &t.linear, &t.squares, &t.stability, &t.rate_sum, &t.eta, &t.charged_eta, &t.norm,
        &t.norm_low, &t.norm_error, &t.penalty, &t.intercept, &t.intercept_z, &t.intercept_root}) {
    archive.field(*value);
    if (std::isnan(*value)) refuse("a total is NaN");
  }
}

/// Where a run starts, and its length, take 32 bits each in version 1 and 64 bits later.
size_t read_position(ByteReader& in, std::uint32_t version) {
  return version == 1 ? in.get<std::uint32_t>() : in.get<std::uint64_t>();
}

void write_run(ByteWriter& out, size_t first, std::span<const double> run, std::uint32_t version) {
  if (version == 1) {
    out.field(std::uint64_t{first} | std::uint64_t{run.size()} << 32U);
  } else {
    out.field(std::uint64_t{first});
    out.field(std::uint64_t{run.size()});
  }
  out.doubles(run);
}

/// The runs of entries that differ from initial(i), then a run of length 0. It asks for i in order.
template <class Initial>
void write_runs(ByteWriter& out, const StateStore& store, const StateStore::Entry& entry,
                std::uint32_t version, Initial initial) {
  const std::span<const double> array = entry.live.span();
  const auto changed = [&](size_t i) {
    return std::bit_cast<std::uint64_t>(array[i]) != std::bit_cast<std::uint64_t>(initial(i));
  };
  store.each_touched_run(entry, [&](size_t first, size_t last_end) {
    for (size_t end = first; end < last_end; first = end) {
      while (first < last_end && !changed(first)) ++first;
      for (end = first; end < last_end && changed(end);) ++end;
      if (end > first) write_run(out, first, array.subspan(first, end - first), version);
    }
  });
  write_run(out, array.size(), array.first(0), version);
}

void write_changes(ByteWriter& out, const StateStore& store, const StateStore::Entry& entry,
                   std::uint32_t version) {
  const Spread fill = entry.initial.fill;
  const auto& exceptions = entry.initial.exceptions;
  if (exceptions.empty() && is_scalar(fill))
    return write_runs(out, store, entry, version, [=](size_t) { return fill.first; });
  write_runs(out, store, entry, version, [&, next = exceptions.begin()](size_t i) mutable {
    while (next != exceptions.end() && next->first < i) ++next;
    return next != exceptions.end() && next->first == i ? next->second : at(fill, i);
  });
}

/// Calls take(first, count) on each run, which must read its numbers.
template <class Take>
void read_runs(ByteReader& in, size_t size, std::uint32_t version, Take take) {
  for (size_t end = 0;;) {
    const size_t first = read_position(in, version);
    const size_t count = read_position(in, version);
    if (first < end || first > size || count > size - first) refuse("an entry is out of place");
    if (count == 0) return;
    take(first, count);
    end = first + count;
  }
}

void read_changes(ByteReader& in, StateStore& store, const StateStore::Entry& entry,
                  std::uint32_t version) {
  const std::span<double> array = entry.live.span();
  if (!store.touched().all()) {
    // A first look settles the size of the pages, before any is written.
    ByteReader ahead = in;
    read_runs(ahead, array.size(), version, [&](size_t first, size_t count) {
      ahead.take(count * sizeof(double));
      store.touch_entries(entry, first, first + count);
    });
  }
  read_runs(in, array.size(), version, [&](size_t first, size_t count) {
    in.doubles(array.subspan(first, count));
    require_finite("the state", array.subspan(first, count));
  });
}

}  // namespace

void write_state(ByteWriter& out, const Engine& engine, std::uint32_t version) {
  totals_fields(out, engine.core.totals);
  for (const StateStore::Entry& entry : engine.layout.store.in_use(engine.core.totals))
    write_changes(out, engine.layout.store, entry, version);
}

Totals read_totals(ByteReader& in) {
  Totals totals{};
  totals_fields(in, totals);
  if (totals.rounds >> 62U != 0 || totals.eta < 0 || totals.squares < 0 || totals.rate_sum < 0)
    refuse("a total is out of range");
  return totals;
}

void read_state(ByteReader& in, const Totals& totals, Engine& engine, std::uint32_t version) {
  if (totals.optimistic) engine.require_hints();
  engine.core.totals = totals;
  if (totals.rounds > 0) engine.has_learned.reset();
  for (const StateStore::Entry& entry : engine.layout.store.in_use(totals))
    read_changes(in, engine.layout.store, entry, version);
  engine.resume();
}

Learner read_learner(ByteReader& in, std::uint32_t version, const Functions& functions) {
  const std::unique_ptr<Settings> settings = read_settings(in, version, functions.supply);
  settings->first_results = functions.first_results;
  const Totals totals = read_totals(in);
  Learner learner = Access::make(*settings);
  read_state(in, totals, Access::engine(learner), version);
  return learner;
}

void write_column_names(ByteWriter& out, std::string_view names) {
  if (!names.empty()) out.text(names);
}

std::string read_column_names(ByteReader& in, size_t dim) {
  if (in.left() == 0) return {};
  const std::string_view names = in.text();
  if (static_cast<size_t>(std::ranges::count(names, '\0')) + 1 != dim)
    refuse("the names are not those of its columns");
  return std::string(names);
}

std::string encode(const Engine& engine) {
  const AccessGuard::Reader pass(engine.guard);
  ByteWriter out = begin_frame();
  const std::uint32_t version =
      write_settings(out, *engine.settings,
                     engine.column_names.empty() && !engine.algorithm->has_later_state() ? 1 : 2);
  write_state(out, engine, version);
  write_column_names(out, engine.column_names);
  return seal_frame(std::move(out), version);
}

std::uint8_t model_tag_in(const Payload& payload) {
  if (payload.version == 1 || payload.bytes.empty()) return 0;
  return static_cast<std::uint8_t>(payload.bytes[0]);
}

const char* class_in(const Payload& payload) {
  static constexpr std::array kNames{"TableClassifier",   "TableRegressor", "ClassifierSnapshot",
                                     "RegressorSnapshot", "Snapshot",       "Mixture",
                                     "QuantileTracker",   "Panel"};
  const size_t place = model_tag_in(payload) - size_t{kFirstModelTag};
  return place < kNames.size() ? kNames[place] : nullptr;
}

void require_class(const Payload& payload, std::string_view wanted) {
  const char* found = class_in(payload);
  if (found != nullptr && found != wanted) {
    refuse("the checkpoint holds a ", found, ", and not a ", wanted, "; open it with load_as<",
           found, ">");
  }
  if (found == nullptr && wanted != "Learner")
    refuse("the checkpoint holds no ", wanted, "; ftrl::load opens a learner");
}

Learner decode(const Payload& payload, const Functions& functions) {
  require_class(payload, "Learner");
  return read_payload(payload, [&](ByteReader& in) {
    Learner learner = read_learner(in, payload.version, functions);
    if (payload.version > 1)
      Access::engine(learner).column_names = read_column_names(in, learner.dim());
    return learner;
  });
}

}  // namespace ftrl::detail
