#include "tables/readings.hpp"

namespace ftrl::detail::tables {

void Readings::fill(const MatchedBatch& batch, size_t first, size_t count) {
  rows_.clear();
  starts_.clear();
  if (batch.is_flat()) return fill_flat(batch, first, count);
  starts_.push_back(0);
  batch.each_row(first, count, scratch_, [&](size_t /*row*/, std::span<const Entry> entries) {
    const RowReadings found = scratch_.features.readings_of(batch.schema(), entries);
    rows_.insert(rows_.end(), found.begin(), found.end());
    starts_.push_back(rows_.size());
  });
}

RowReadings Readings::row(size_t number) {
  if (!is_flat()) return {rows_.data() + starts_[number], rows_.data() + starts_[number + 1]};
  rows_.clear();
  for (size_t lane = 0; lane < sources_.size(); ++lane) {
    if (const Hash word = words_[lane * stride_ + number]; word != kGapWord)
      rows_.push_back({word, 1, sources_[lane]});
  }
  return rows_;
}

void Readings::fill_flat(const MatchedBatch& batch, size_t first, size_t count) {
  const Schema& schema = batch.schema();
  stride_ = count + kGridStep;
  sources_.clear();
  words_.resize((batch.inputs().size() + schema.crosses().size()) * stride_);
  std::array<std::int32_t, kMostRunRows + kGridStep> slots;  // NOLINT(*-member-init): written first
  for (const MatchedBatch::Input& input : batch.inputs()) {
    const KnownColumn& known = schema[input.id];
    Hash* const words = words_.data() + sources_.size() * stride_;
    sources_.push_back(input.id);
    scratch_.arena.clear();
    if (known.role == Role::kCategorical) {
      input.hash_categories(first, {count, known.key, 1, words, slots.data()}, -1, scratch_.arena);
      for (size_t k = 0; k < count; ++k)
        words[k] |= static_cast<Hash>(slots[k]);  // which is 0 or -1
      continue;
    }
    if (known.role == Role::kTime) {
      input.column.scan(first, count, [=](size_t row, const Cell& cell) {
        words[row - first] = cell.is_null() ? kGapWord : std::bit_cast<Hash>(whole_seconds(cell));
        return true;
      });
    } else {
      input.column.each(first, count, scratch_.arena, [=](size_t k, const Cell& cell) FTRL_INLINE {
        words[k] = cell.is_null() ? kGapWord : std::bit_cast<Hash>(cell.number() + 0.0);
      });
    }
  }
  for (size_t number = 0; number < schema.crosses().size(); ++number)
    add_cross(schema, number, count);
}

void Readings::add_cross(const Schema& schema, size_t number, size_t count) {
  const std::vector<ColumnId>& members = schema.crosses()[number].members;
  std::array<size_t, 3> starts{};
  for (size_t m = 0; m < members.size(); ++m)
    starts[m] =
        stride_ * static_cast<size_t>(std::ranges::find(sources_, members[m]) - sources_.begin());
  const size_t own = stride_ * sources_.size();
  sources_.push_back(static_cast<std::uint32_t>(schema.size() + number));
  for (Hash* row = words_.data(); row != words_.data() + count; ++row) {
    row[own] = kGapWord;  // which is also the word of a member that the batch lacks
    std::array<Hash, 3> tokens{};
    size_t m = 0;
    for (; m < members.size() && row[starts[m]] != kGapWord; ++m) {
      const KnownColumn& column = schema[members[m]];
      const auto x = std::bit_cast<double>(tokens[m] = row[starts[m]]);
      if (column.role == Role::kNumeric) tokens[m] = indicator_token<CrossedFeature>(column, x);
      if (column.role == Role::kTime)
        tokens[m] = TimeFeatures(x).indicator_token(column.key, TimeFeatures::kCrossed);
    }
    if (m == members.size())
      row[own] =
          cross_token(schema.options().seed, tokens[0], tokens[1], m == 3 ? &tokens[2] : nullptr);
  }
}

}  // namespace ftrl::detail::tables
