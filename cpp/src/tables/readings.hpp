// Rows as words, which need no state to make: the first stage of the self-tuning model's features.
#pragma once

#include "tables/lane_kernels.hpp"
#include "tables/matching.hpp"

namespace ftrl::detail::tables {

/// The features of RowFeatures::readings_of.
using RowReadings = std::span<const RowFeatures::Feature>;

/// Rows [first, first + count) of a flat block, by columns. Each has kGridStep words to spare.
struct ColumnReadings {
  const Hash* words;  // of the first source, with kGapWord for a gap
  std::span<const std::uint32_t> sources;
  size_t stride, count;

  [[nodiscard]] const Hash* operator[](size_t lane) const { return words + lane * stride; }
};

/// What it returns is valid until it is filled again, and a row until the next is asked for.
class Readings {
 public:
  void fill(const MatchedBatch& batch, size_t first, size_t count);

  [[nodiscard]] bool is_flat() const { return starts_.empty(); }
  RowReadings row(size_t number);
  [[nodiscard]] ColumnReadings columns(size_t first, size_t count) const {
    return {words_.data() + first, sources_, stride_, count};
  }

 private:
  void fill_flat(const MatchedBatch& batch, size_t first, size_t count);
  void add_cross(const Schema& schema, size_t number, size_t count);

  std::vector<RowFeatures::Feature> rows_;
  std::vector<size_t> starts_;
  std::vector<Hash> words_;
  std::vector<std::uint32_t> sources_;
  size_t stride_ = 0;
  RowScratch scratch_;
};

}  // namespace ftrl::detail::tables
