// The features of a flat block of rows, hashed a column at a time.
#pragma once

#include "tables/matching.hpp"

namespace ftrl::detail::tables {

/// It has a lane for each feature that a row may have, in the order in which they are summed.
class Grid {
 public:
  void fill(const MatchedBatch& batch, size_t first, size_t rows, size_t dim);

  [[nodiscard]] size_t lanes() const { return lanes_; }
  /// Lane l of row r is entry l * stride() + r.
  [[nodiscard]] size_t stride() const { return stride_; }
  /// Negative where the row lacks the feature.
  [[nodiscard]] const std::int32_t* slots() const { return slots_.data(); }
  /// Null if they are all 1.
  [[nodiscard]] const double* values() const { return values_.empty() ? nullptr : values_.data(); }

 private:
  /// What a column gives to its crosses.
  struct Tokens {
    std::vector<Hash> hashes;
    const std::int32_t* slots = nullptr;  // negative for a null; null if the column is absent
    std::vector<std::int32_t> own_slots;  // for tokens that are no feature themselves
  };

  void lay_out(const MatchedBatch& batch);
  // Each fills its lanes, and moves on past them.
  void add_categories(const MatchedBatch::Input& input, Hash key, Tokens& tokens);
  void add_numbers(const Column& column, const KnownColumn& known, const FeatureOptions& options,
                   Tokens& tokens);
  void add_times(const Column& column, Hash key, Tokens& tokens);
  void add_cross(const Cross& cross, Hash seed);
  template <class Indicator>
  void hash_indicator(const KnownColumn& known, Hash* hashes, std::int32_t* slots,
                      std::int32_t absent);

  [[nodiscard]] std::int32_t* next_lane() { return &slots_[lane_++ * stride_]; }
  /// It differs by lane, so that two gaps do not look like a repeat.
  [[nodiscard]] std::int32_t gap() const { return -1 - static_cast<std::int32_t>(lane_); }

  size_t first_ = 0, rows_ = 0, dim_ = 0, lanes_ = 0, stride_ = 0, lane_ = 0;
  std::vector<std::int32_t> slots_;
  std::vector<double> values_;
  std::vector<double> numbers_;  // of the column at hand, with NaN for a null
  std::vector<Tokens> crossed_;  // by column
  Tokens unused_;
  Arena arena_;
};

}  // namespace ftrl::detail::tables
