#include "engine/state_store.hpp"

#include <algorithm>
#include <cmath>

#include "parts/geometry.hpp"

namespace ftrl::detail {

double* StateStore::add(size_t size, InitialValues initial) {
  size_t total = size;
  for (const Entry& entry : entries_) total += entry.live.size();
  require_memory(total);
  // A large backup waits for its first use, which most sparse calls never make.
  const Entry& added = entries_.emplace_back(
      Entry{Buffer::sparse(size), size < kLeastMappedEntries ? Buffer::scratch(size) : Buffer(),
            std::move(initial)});
  write_initial_values(added);
  return added.live.data();
}

/// Leaves the zeros alone, since a page that is never touched costs no memory.
void StateStore::write_initial_values(const Entry& entry) {
  const auto& [fill, exceptions] = entry.initial;
  for (const auto& [position, value] : exceptions) touch_entries(entry, position, position + 1);
  if (!is_zero(fill) || std::signbit(fill.first)) {
    touch_all();
    for (size_t i = 0; i < entry.live.size(); ++i) entry.live.data()[i] = at(fill, i);
  }
  choose_pages();
  for (const auto& [position, value] : exceptions) entry.live.data()[position] = value;
}

double* StateStore::add_hint(size_t size) {
  has_hint_ = true;
  return add(size, {});
}

std::span<const StateStore::Entry> StateStore::in_use(const Totals& totals) const {
  return std::span(entries_).first(entries_.size() - (has_hint_ && !totals.optimistic ? 1 : 0));
}

void StateStore::choose_pages() {
  if (touched_.all()) use_huge_pages();
}

void StateStore::use_huge_pages() {
  while (entries_in_huge_pages_ < entries_.size())
    entries_[entries_in_huge_pages_++].live.use_huge_pages();
}

void StateStore::touch(std::span<const std::int32_t> columns) {
  touched_.add(columns);
  choose_pages();
}

void StateStore::touch_entries(const Entry& entry, size_t first, size_t end) {
  if (const size_t width = touched_.all() ? 0 : width_of(entry); width > 0)
    touched_.add_run(first / width, (end + width - 1) / width);
  choose_pages();
}

void StateStore::touch_all() {
  touched_.add_all();
  choose_pages();
}

void StateStore::reset() {
  for (const Entry& entry : entries_) {
    each_touched_run(entry, [&](size_t first, size_t end) {
      if (end - first == entry.live.size()) return entry.live.clear();
      std::fill(entry.live.data() + first, entry.live.data() + end, 0.0);
    });
  }
  touched_.clear();
  entries_in_huge_pages_ = 0;
  for (const Entry& entry : entries_) write_initial_values(entry);
}

void StateStore::copy_from(const StateStore& other, const Totals& totals) {
  touched_ = other.touched_;
  choose_pages();
  for (size_t k = 0; k < in_use(totals).size(); ++k) {
    each_touched_run(entries_[k], [&](size_t first, size_t end) {
      std::copy_n(other.entries_[k].live.data() + first, end - first,
                  entries_[k].live.data() + first);
    });
  }
}

void StateStore::back_up(const Totals& totals) {
  for (Entry& entry : std::span(entries_).first(in_use(totals).size())) {
    if (entry.backup.size() == 0) entry.backup = Buffer::scratch(entry.live.size());
    std::ranges::copy(entry.live.span(), entry.backup.data());
  }
}

void StateStore::restore(const Totals& totals) {
  touch_all();
  for (const Entry& entry : in_use(totals))
    std::ranges::copy(entry.backup.span(), entry.live.data());
}

void StateStore::free_large_backups() {
  for (Entry& entry : entries_) {
    if (entry.backup.size() >= kLeastMappedEntries) entry.backup = Buffer();
  }
}

}  // namespace ftrl::detail
