// Pooling what several shards have seen of the labels.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tables/label_summary.hpp"

namespace ftrl::detail::tables {

LabelSummary LabelSummary::merged(std::span<const LabelSummary* const> shards,
                                  LossKind loss) const {
  // What cannot be pooled is taken from the shard with the most rows.
  LabelSummary out =
      **std::ranges::max_element(shards, {}, [](auto* one) { return one->seen_.rows; });
  if (out.seen_.rows == seen_.rows) return *this;
  out.seen_.rows = seen_.rows;
  double weight = 0;  // beyond the start's mean
  for (const LabelSummary* shard : shards) {
    out.seen_.rows += shard->seen_.rows - seen_.rows;
    weight += shard->seen_.rows * (shard->seen_.mean_weight - seen_.mean_weight);
  }
  out.seen_.mean_weight = std::max(seen_.mean_weight + weight / out.seen_.rows, 0.0);
  loss == LossKind::kLogistic ? out.merge_classes(*this, shards)
                              : out.merge_targets(*this, shards, loss);
  return out;
}

void LabelSummary::merge_classes(const LabelSummary& start,
                                 std::span<const LabelSummary* const> shards) {
  seen_.total = seen_.heaviness = 0;
  for (size_t c = 0; c < counts_.size(); ++c) {
    counts_[c] = start.counts_[c];
    class_rows_[c] = start.class_rows_[c];
    for (const LabelSummary* shard : shards) {
      counts_[c] += std::max(shard->counts_[c] - start.counts_[c], 0.0);
      class_rows_[c] += std::max(shard->class_rows_[c] - start.class_rows_[c], 0.0);
    }
    seen_.total += counts_[c] - kPriorCount;
    seen_.heaviness += counts_[c] * (counts_[c] / class_rows_[c] - 1);
  }
  const size_t first = counts_.size() - constants_.size();
  for (size_t c = 0; c < constants_.size(); ++c)
    constants_[c] = std::log(counts_[first + c] / counts_[0]);
  if (constants_.size() == 1) return;
  // Only their differences count, so they keep the mean that they had.
  const double excess = (std::accumulate(constants_.begin(), constants_.end(), 0.0) -
                         std::accumulate(start.constants_.begin(), start.constants_.end(), 0.0)) /
                        static_cast<double>(constants_.size());
  for (double& constant : constants_) constant -= excess;
}

void LabelSummary::merge_targets(const LabelSummary& start,
                                 std::span<const LabelSummary* const> shards, LossKind loss) {
  const Numbers& before = start.seen_;
  // The first targets are dropped from the mean later, so they are no common part of it.
  const double shared = before.targets < kRobustFirstTargets ? 0 : before.total;
  const double centre = shared == 0 ? seen_.mean : before.mean;
  double excess = 0;
  seen_.total = shared;
  seen_.targets = before.targets;
  std::vector<double> largest(before.largest.begin(), before.largest.end());
  std::vector<double> least(before.least.begin(), before.least.end());
  if (before.targets == 0) largest = least = {};
  const auto add_new = [&](std::vector<double>& all, std::vector<double> found,
                           std::span<const double> old) {
    for (const double y : old) {
      if (const auto same = std::ranges::find(found, y); same != found.end() && before.targets > 0)
        found.erase(same);
    }
    all.insert(all.end(), found.begin(), found.end());
  };
  for (const LabelSummary* shard : shards) {
    const Numbers& its = shard->seen_;
    if (its.targets <= before.targets) continue;
    seen_.targets += its.targets - before.targets;
    seen_.total += std::max(its.total - shared, 0.0);
    excess += its.total * (its.mean - centre);
    add_new(largest, {its.largest[0], its.largest[1]}, before.largest);
    add_new(least, {its.least[0], its.least[1]}, before.least);
  }
  std::ranges::partial_sort_copy(largest, seen_.largest, std::greater());
  std::ranges::partial_sort_copy(least, seen_.least);
  if (seen_.total > 0)
    seen_.mean = std::clamp(centre + excess / seen_.total, seen_.least[0], seen_.largest[0]);
  std::ranges::fill(constants_,
                    loss == LossKind::kPoisson ? take_count(0, seen_.mean, 0) : seen_.mean);
}

}  // namespace ftrl::detail::tables
