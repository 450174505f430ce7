// The features of one row, whatever its cells hold.
#pragma once

#include "tables/number_features.hpp"
#include "tables/time_features.hpp"
#include "tables/words.hpp"

namespace ftrl::detail::tables {

/// A cell that is not null, in a column that has a role. A row's come in the order of their names.
struct Entry {
  ColumnId column;
  Cell cell;
};

/// The most features that a cell with one value gives.
inline size_t cell_width(const Schema& schema, ColumnId id) {
  if (schema[id].role == Role::kTime) return TimeFeatures::kWidth;
  return schema[id].role == Role::kNumeric ? number_width(schema.options()) : 1;
}

class RowFeatures {
 public:
  struct Feature {
    Hash token;
    double value;
    size_t source;  // a column, or the schema's size plus the number of a cross
  };

  /// In the order in which they are summed. With `names`, it appends a readable one for each.
  std::span<const Feature> of(const Schema& schema, std::span<const Entry> row,
                              std::vector<std::string>* names = nullptr);
  /// The same for the self-tuning model, which makes its own features of numbers and times. So each
  /// of those has one entry, whose token is the bits of its value or of its seconds.
  std::span<const Feature> readings_of(const Schema& schema, std::span<const Entry> row,
                                       std::vector<std::string>* names = nullptr);
  /// Refuses a row with too many features. Returns at least their number.
  size_t require_few(const Schema& schema, std::span<const Entry> row,
                     std::optional<size_t> number);

 private:
  struct Range {
    size_t first, count;
  };
  /// Appends what the entry gives to a cross, which is all its features unless it is a number or a
  /// time.
  Range add_tokens(const Schema& schema, const Entry& entry, std::vector<std::string>* names);
  Feature* add_cross(const Schema& schema, size_t number, Feature* next,
                     std::vector<std::string>* names);
  /// add_own(entry, next) writes what a number or a time gives, and returns the end.
  template <class AddOwn>
  std::span<const Feature> gather(const Schema& schema, std::span<const Entry> row,
                                  std::vector<std::string>* names, AddOwn&& add_own);
  void forget_row(const Schema& schema);
  template <class Count>
  double count_features(const Schema& schema, std::span<const Entry> row, Count&& count_of);

  /// Where `next` is, once there is room for `count` more features.
  Feature* room_after(const Feature* next, size_t count) {
    const auto used = static_cast<size_t>(next - features_.data());
    if (used + count > features_.size()) features_.resize(used + count);
    return features_.data() + used;
  }

  std::vector<Feature> features_;
  std::vector<Hash> tokens_;
  std::vector<std::string> token_names_;
  std::vector<Range> ranges_;  // of each crossed column's tokens
  WordRuns words_;
};

}  // namespace ftrl::detail::tables
