// Counts and samples are pooled. What makes the features stays as most of the shards had it, since
// their weights were learned with that, and is renewed after the next row.
#include <map>

#include "tables/profiles.hpp"

namespace ftrl::detail::tables {
namespace {

/// What one shard knows of a column.
struct Share {
  const ColumnProfile* column;  // null if it has had none of it
  std::uint64_t rows;           // of its own
};

std::uint64_t growth(std::uint64_t after, std::uint64_t before) {
  return after - std::min(after, before);
}

void take_commonest_layout(ColumnProfile& column, std::span<const Share> shares) {
  const auto layout = [](const ColumnProfile& of) {
    return std::tuple(of.rarity, of.skips_gaps, of.skips_zeros);
  };
  std::map<decltype(layout(column)), std::uint64_t, std::greater<>>
      rows;  // a tie goes to the rarer
  for (const Share& share : shares)
    rows[layout(share.column != nullptr ? *share.column : ColumnProfile())] += share.rows;
  std::tie(column.rarity, column.skips_gaps, column.skips_zeros) =
      std::ranges::max_element(rows, {}, [](const auto& entry) { return entry.second; })->first;
}

void merge_column(ColumnProfile& column, const ColumnProfile& start,
                  std::span<const Share> shares) {
  std::vector<NumberSample::Counted> samples;
  const ColumnProfile* fullest = &start;
  for (const auto& [its, rows] : shares) {
    if (its == nullptr || its->count <= start.count) continue;
    const std::uint64_t added = its->count - start.count;
    column.count += added;
    column.zeros += std::min(growth(its->zeros, start.zeros), added);
    if (its->first_word == column.first_word)
      column.like_first += std::min(growth(its->like_first, start.like_first), added);
    column.least = std::min(column.least, its->least);
    column.greatest = std::max(column.greatest, its->greatest);
    samples.emplace_back(&its->sample, its->count);
    if (its->count >= fullest->count) fullest = its;
  }
  take_commonest_layout(column, shares);
  if (column.role != Role::kNumeric || samples.empty()) return;
  column.sample = start.sample.pooled(start.count, samples);
  column.scale = fullest->scale;
  const auto agrees = [&](const Share& share) {
    return share.column == nullptr || share.column->scale.is_near(column.scale);
  };
  if (!std::ranges::all_of(shares, agrees)) column.renew_scale();
}

}  // namespace

void Profiles::merge(const Schema& schema, std::span<const Shard> shards) {
  std::uint64_t rows = rows_;
  for (const auto& [shard, its_schema] : shards) rows += growth(shard->rows_, rows_);
  if (rows == rows_) return;
  columns_.resize(schema.size());
  std::vector<Share> shares;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    ColumnProfile& column = columns_[id];
    const ColumnProfile before = column;
    bool is_known = column.count != 0;
    std::uint64_t earlier = 0;  // the rows of the shards before this one
    shares.clear();
    for (const auto& [shard, its_schema] : shards) {
      const ColumnProfile* const its = shard->find(its_schema->find(schema[id].name));
      if (its != nullptr && !std::exchange(is_known, true)) {
        column = start(schema[id], its->first_word);
        column.first_row = earlier + its->first_row;
      }
      earlier += shares.emplace_back(Share{its, growth(shard->rows_, rows_)}).rows;
    }
    if (!is_known) continue;
    merge_column(column, before, shares);
    rows = std::max(rows, column.first_row + column.count);
  }
  rows_ = rows;
  next_review_ = rows_ + 1;
  scales_are_due_ = true;
  lay_out(schema);
}

}  // namespace ftrl::detail::tables
