#pragma once

#include <map>

#include "input/keys.hpp"

namespace ftrl::detail {

/// The forecasts that wait for `resolve`, in any number of series. Each is a record of doubles, its
/// ticket, under an id that no other of its series has.
class Tickets {
  struct Entry {
    std::size_t start;  // of its record
    std::uint16_t dates;
    bool is_marked = false;
  };
  using Index = std::map<std::string, Entry>;  // by the identity of an id

 public:
  /// It lasts until its ticket is removed.
  struct Place {
    std::size_t series;
    Index::iterator entry;
    std::size_t start;  // the entry's, to be had without waiting for it
    /// For a call that must find out whether it has met this ticket before.
    [[nodiscard]] bool& mark() const { return entry->second.is_marked; }
  };

  explicit Tickets(std::size_t width) : width_(width) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Nothing, if that id is waiting already. The new record holds anything.
  std::optional<Place> add(std::size_t series, KeyView id);
  std::optional<Place> find(std::size_t series, KeyView id);
  void remove(Place place) noexcept;
  void clear() { *this = Tickets(width_); }
  /// Valid until a ticket is added.
  [[nodiscard]] double* record(Place place) { return &records_[place.start]; }

  // These ask for memory that will soon be needed: a series' index, then its first entry, which
  // that points to; and all that a ticket's use and removal will touch.
  void expect_index(std::size_t series) const {
    if (series < indexes_.size()) expect(&indexes_[series], sizeof(Index));
  }
  void expect_entry(std::size_t series) const {
    if (series < indexes_.size() && !indexes_[series].empty()) expect(*indexes_[series].begin());
  }
  void expect_ticket(const Place& place) const {
    expect_index(place.series);
    expect(*place.entry);
    expect(&records_[place.start], std::min<std::size_t>(width_, 32) * sizeof(double));
  }

  /// Calls visit(id, record) on those of a series.
  void each(std::size_t series,
            const std::function<void(KeyView, std::span<const double>)>& visit) const;
  /// In ascending order.
  [[nodiscard]] std::vector<Key> ids(std::size_t series) const;

 private:
  static void expect(const void* first, std::size_t bytes) {
    asm volatile("");  // or GCC may take this function to do nothing
    for (std::size_t k = 0; k < bytes; k += 64)
      __builtin_prefetch(static_cast<const char*>(first) + k);
    __builtin_prefetch(static_cast<const char*>(first) + bytes - 1);
  }
  static void expect(const Index::value_type& entry) { expect(&entry, sizeof entry); }
  const std::string& identity_of(KeyView id);

  std::size_t width_, size_ = 0;
  std::vector<Index> indexes_;  // by series, as far as any has had a ticket
  std::vector<double> records_;
  // The start of a record that is free. It holds that of the next, so a removal needs no memory.
  static constexpr std::size_t kNone = ~std::size_t{0};
  std::size_t free_ = kNone;
  ByteWriter identity_;
};

}  // namespace ftrl::detail
