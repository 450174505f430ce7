#include "engine/saved_state.hpp"

namespace ftrl::detail {
namespace {

size_t read_position(ByteReader& in) {
  return in.version == 1 ? in.get<std::uint32_t>() : in.get<std::uint64_t>();
}

void write_run(ByteWriter& out, size_t first, std::span<const double> run) {
  out.field(std::uint64_t{first});
  out.field(std::uint64_t{run.size()});
  out.doubles(run);
}

/// The runs of entries that differ from initial(i), then a run of length 0. It asks for i in order.
template <class Initial>
void write_runs(ByteWriter& out, const StateStore& store, const StateStore::Entry& entry,
                Initial initial) {
  const std::span<const double> array = entry.live.span();
  const auto changed = [&](size_t i) {
    return std::bit_cast<std::uint64_t>(array[i]) != std::bit_cast<std::uint64_t>(initial(i));
  };
  store.each_touched_run(entry, [&](size_t first, size_t last_end) {
    for (size_t end = first; end < last_end; first = end) {
      while (first < last_end && !changed(first)) ++first;
      for (end = first; end < last_end && changed(end);) ++end;
      if (end > first) write_run(out, first, array.subspan(first, end - first));
    }
  });
  write_run(out, array.size(), array.first(0));
}

/// Calls take(first, count) on each run, which must read its numbers.
template <class Take>
void read_runs(ByteReader& in, size_t size, Take take) {
  for (size_t end = 0;;) {
    const size_t first = read_position(in);
    const size_t count = read_position(in);
    if (first < end || first > size || count > size - first) refuse("an entry is out of place");
    if (count == 0) return;
    take(first, count);
    end = first + count;
  }
}

}  // namespace

void write_changes(ByteWriter& out, const StateStore& store, const StateStore::Entry& entry) {
  const Broadcast fill = entry.initial.fill;
  const auto& exceptions = entry.initial.exceptions;
  if (exceptions.empty() && is_scalar(fill))
    return write_runs(out, store, entry, [=](size_t) { return fill.first; });
  write_runs(out, store, entry, [&, next = exceptions.begin()](size_t i) mutable {
    while (next != exceptions.end() && next->first < i) ++next;
    return next != exceptions.end() && next->first == i ? next->second : at(fill, i);
  });
}

void read_changes(ByteReader& in, StateStore& store, const StateStore::Entry& entry) {
  const std::span<double> array = entry.live.span();
  if (!store.touched().all()) {
    // A first look settles the size of the pages, before any is written.
    ByteReader ahead = in;
    read_runs(ahead, array.size(), [&](size_t first, size_t count) {
      ahead.take(count * sizeof(double));
      store.touch_entries(entry, first, first + count);
    });
  }
  read_runs(in, array.size(), [&](size_t first, size_t count) {
    in.doubles(array.subspan(first, count));
    require_finite("the state", array.subspan(first, count));
  });
}

}  // namespace ftrl::detail
