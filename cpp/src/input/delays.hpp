// How long the outcomes of a call are held back.
#pragma once

#include "ftrl/trace.hpp"
#include "support/checks.hpp"

namespace ftrl::detail {

/// One for all rows, or one for each. They are doubles, as every other column of the input is.
using GivenDelays = std::variant<double, std::span<const double>>;

/// The result may point into `storage`.
inline GivenDelays as_doubles(const Delay& delay, std::vector<double>& storage) {
  const auto* each = std::get_if<std::span<const std::size_t>>(&delay);
  if (each == nullptr) return static_cast<double>(std::get<std::size_t>(delay));
  storage.assign(each->begin(), each->end());
  return storage;
}

struct Delays {
  /// Checks their number, and one that serves all rows.
  Delays(const GivenDelays& given, std::size_t count) {
    if (const auto* all = std::get_if<std::span<const double>>(&given)) {
      require_size("delay", all->size(), count);
      each = all->data();
    } else {
      shared = std::get<double>(given);
      require_valid({"delay", false}, {&shared, 1});
    }
  }
  Delays() = default;

  /// Refuses the first bad one among these rows.
  void check(std::size_t first, std::size_t end) const {
    if (each != nullptr) require_valid({"delay", true, first}, {each + first, end - first});
  }
  [[nodiscard]] bool any() const { return each != nullptr || shared > 0; }
  [[nodiscard]] std::uint64_t operator[](std::size_t row) const {
    return static_cast<std::uint64_t>(each != nullptr ? each[row] : shared);
  }
  /// Those of the rows from `first` on.
  [[nodiscard]] Delays from(std::size_t first) const {
    return with(each != nullptr ? each + first : nullptr);
  }
  /// Those of rows that were gathered, with their part of `each`.
  [[nodiscard]] Delays with(const double* gathered) const {
    Delays part = *this;
    part.each = gathered;
    return part;
  }

  const double* each = nullptr;
  double shared = 0;

 private:
  static void require_valid(Origin origin, std::span<const double> delays) {
    require_all(origin, delays, delays.size(), "a delay must be a whole number from 0 to 2^53",
                is_count);
  }
};

}  // namespace ftrl::detail
