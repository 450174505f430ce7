#include "saving/payload.hpp"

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

/// The runs of entries that differ from initial(i), then a run of length 0. It asks for i in order.
template <class Initial>
void write_runs(ByteWriter& out, std::span<const double> array, std::uint32_t version,
                Initial initial) {
  const auto changed = [&](size_t i) {
    return std::bit_cast<std::uint64_t>(array[i]) != std::bit_cast<std::uint64_t>(initial(i));
  };
  for (size_t first = 0, end = 0;; first = end) {
    while (first < array.size() && !changed(first)) ++first;
    for (end = first; end < array.size() && changed(end);) ++end;
    if (version == 1) {
      out.field(std::uint64_t{first} | std::uint64_t{end - first} << 32U);
    } else {
      out.field(std::uint64_t{first});
      out.field(std::uint64_t{end - first});
    }
    if (end == first) return;
    out.doubles(array.subspan(first, end - first));
  }
}

void write_changes(ByteWriter& out, const StateStore::Entry& entry, std::uint32_t version) {
  const Spread fill = entry.initial.fill;
  const auto& exceptions = entry.initial.exceptions;
  if (exceptions.empty() && is_scalar(fill))
    return write_runs(out, entry.live.span(), version, [=](size_t) { return fill.first; });
  write_runs(out, entry.live.span(), version, [&, next = exceptions.begin()](size_t i) mutable {
    if (next != exceptions.end() && next->first < i) ++next;
    return next != exceptions.end() && next->first == i ? next->second : at(fill, i);
  });
}

void read_changes(ByteReader& in, std::span<double> array, std::uint32_t version) {
  for (size_t end = 0;;) {
    const size_t first = read_position(in, version);
    const size_t count = read_position(in, version);
    if (first < end || first > array.size() || count > array.size() - first)
      refuse("an entry is out of place");
    if (count == 0) return;
    in.doubles(array.subspan(first, count));
    require_finite("the state", array.subspan(first, count));
    end = first + count;
  }
}

}  // namespace

void write_state(ByteWriter& out, const Engine& engine, std::uint32_t version) {
  totals_fields(out, engine.core.totals);
  for (const StateStore::Entry& entry : engine.layout.store.in_use(engine.core.totals))
    write_changes(out, entry, version);
}

Learner read_learner(ByteReader& in, std::uint32_t version, const FieldVisitor& supply) {
  const std::unique_ptr<Settings> settings = read_settings(in, version, supply);
  Totals totals{};
  totals_fields(in, totals);
  if (totals.rounds >> 62U != 0 || totals.eta < 0 || totals.squares < 0 || totals.rate_sum < 0)
    refuse("a total is out of range");

  Learner learner = Access::make(*settings);
  Engine& engine = Access::engine(learner);
  if (totals.optimistic) engine.require_hints();
  engine.core.totals = totals;
  for (const StateStore::Entry& entry : engine.layout.store.in_use(totals))
    read_changes(in, entry.live.span(), version);
  engine.resume();
  return learner;
}

std::string encode(const Engine& engine) {
  const AccessGuard::Reader pass(engine.guard);
  ByteWriter out = begin_frame();
  const std::uint32_t version = write_settings(out, *engine.settings);
  write_state(out, engine, version);
  return seal_frame(std::move(out), version);
}

const char* class_in(const Payload& payload) {
  static constexpr std::array kNames{"TableClassifier", "TableRegressor", "ClassifierSnapshot",
                                     "RegressorSnapshot", "Snapshot"};
  if (payload.version == 1 || payload.bytes.empty()) return nullptr;
  const size_t place = static_cast<std::uint8_t>(payload.bytes[0]) - size_t{kFirstModelTag};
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

Learner decode(const Payload& payload, const FieldVisitor& supply) {
  require_class(payload, "Learner");
  return read_payload(payload,
                      [&](ByteReader& in) { return read_learner(in, payload.version, supply); });
}

}  // namespace ftrl::detail
