#include "model/tickets.hpp"

namespace ftrl::detail {

const std::string& Tickets::identity_of(KeyView id) {
  identity_.bytes.clear();
  write_identity(identity_, id);
  return identity_.bytes;
}

std::optional<Tickets::Place> Tickets::add(std::size_t series, KeyView id) {
  if (series >= indexes_.size()) indexes_.resize(series + 1);
  if (free_ == kNone) {
    records_.resize(records_.size() + width_);
    free_ = records_.size() - width_;
    std::memcpy(&records_[free_], &kNone, sizeof kNone);
  }
  const auto [entry, is_new] =
      indexes_[series].try_emplace(identity_of(id), Entry{free_, id.dates});
  if (!is_new) return std::nullopt;
  std::memcpy(&free_, &records_[free_], sizeof free_);
  ++size_;
  return Place{series, entry, entry->second.start};
}

std::optional<Tickets::Place> Tickets::find(std::size_t series, KeyView id) {
  if (series >= indexes_.size()) return std::nullopt;
  const auto entry = indexes_[series].find(identity_of(id));
  if (entry == indexes_[series].end()) return std::nullopt;
  return Place{series, entry, entry->second.start};
}

void Tickets::remove(Place place) noexcept {
  std::memcpy(record(place), &free_, sizeof free_);
  free_ = place.start;
  indexes_[place.series].erase(place.entry);
  --size_;
}

void Tickets::each(std::size_t series,
                   const std::function<void(KeyView, std::span<const double>)>& visit) const {
  if (series >= indexes_.size()) return;
  for (const auto& [identity, entry] : indexes_[series]) {
    ByteReader in(identity);
    KeyView id = read_identity(in);
    id.dates = entry.dates;
    visit(id, std::span(records_).subspan(entry.start, width_));
  }
}

std::vector<Key> Tickets::ids(std::size_t series) const {
  std::vector<Key> found;
  each(series, [&](KeyView id, std::span<const double> /*record*/) { found.push_back(id.copy()); });
  std::ranges::sort(found);
  return found;
}

}  // namespace ftrl::detail
