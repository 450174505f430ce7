// The features that a time gives, for every kind of table model.
#pragma once

#include <array>

#include "tables/schema.hpp"
#include "tables/times.hpp"
#include "tables/tokens.hpp"

namespace ftrl::detail::tables {

/// Indicators of the hour, the weekday, the month, and the hour with the weekday; and the sine and
/// the cosine of the day's turn and of the year's.
struct TimeFeatures {
  static constexpr size_t kIndicators = 4, kWaves = 4, kWidth = kIndicators + kWaves;
  /// The indicator that stands for a time in a cross.
  static constexpr size_t kCrossed = 3;

  /// `seconds` is whole.
  explicit TimeFeatures(double seconds);

  [[nodiscard]] Hash indicator_token(Hash key, size_t k) const {
    return xxh64_of_words(key + kTimeSalt, 256 * k + parts[k]);
  }
  static Hash wave_token(Hash key, size_t k) {
    return xxh64_of_words(key + kTimeSalt, 256 * (kIndicators + k));
  }
  [[nodiscard]] std::string indicator_name(const KnownColumn& column, size_t k) const;
  static std::string wave_name(const KnownColumn& column, size_t k);

  std::array<unsigned, kIndicators> parts{};
  std::array<double, kWaves> waves{};
};

/// What TimeFeatures takes of a cell that fits a column of times.
FTRL_INLINE inline double whole_seconds(const Cell& cell) {
  return static_cast<double>(cell.kind == Cell::Kind::kTime ? cell.as.integer
                                                            : time_in(cell).as.integer);
}

}  // namespace ftrl::detail::tables
