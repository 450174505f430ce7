#include "tables/label_summary.hpp"

#include <algorithm>
#include <cmath>

#include "weights/weights.hpp"

namespace ftrl::detail::tables {
namespace {

/// Until there are this many targets, a wild one cannot be told from the others.
constexpr double kFirstTargets = 3;
/// A learner that is already trained is better off with its first targets as they are.
constexpr double kPlainFirstTargets = 100;
constexpr size_t kBlockTargets = 64;
/// A reach is this many times the lower quartile of the changes from one target to the next.
constexpr double kChangesInReach = 32;

double at_share(std::span<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace

LabelSummary::LabelSummary(size_t outputs, bool is_plain)
    : is_plain_(is_plain),
      constants_(outputs),
      counts_(std::max<size_t>(outputs, 2), kPriorCount),
      class_rows_(counts_) {}

Labels LabelSummary::take(const Labels& given, size_t count, Adjusted& out) {
  const size_t outputs = constants_.size();
  out.constants.resize((count + 1) * outputs);
  std::ranges::copy(constants_, out.constants.begin());
  take_weights(given.weights, count, out);
  out.step_weights.resize(count);
  out.held.resize(count);
  Labels labels{true,    given.loss,         given.parameter,
                given.y, out.weights.data(), out.constants.data()};
  // A row leaves the next one's constants.
  double* const next = out.constants.data() + outputs;
  if (given.loss != LossKind::kLogistic) {
    out.y.assign(given.y, given.y + count);
    labels.y = out.y.data();
    for (size_t r = 0; r < count; ++r) {
      if (out.weights[r] != 0) out.held[r] = take_target(out.y[r], out.weights[r], given.loss);
      out.step_weights[r] = out.weights[r];
      if (seen_.unevenness > 1) out.step_weights[r] /= seen_.unevenness;
      std::fill_n(next + r * outputs, outputs, constants_[0]);
    }
    std::ranges::fill(constants_, double{constants_[0]});  // quantiles share it
  } else if (is_plain_) {
    std::fill_n(next, count * outputs, 0);
  } else if (outputs > 1) {
    for (size_t r = 0; r < count; ++r) {
      out.step_weights[r] = take_class(static_cast<size_t>(given.y[r]), out.weights[r]);
      std::ranges::copy(constants_, next + r * outputs);
    }
  } else if (count > 0) {
    for (size_t r = 0; r < count; ++r) {
      out.step_weights[r] = count_class(given.y[r] != 0 ? 1 : 0, out.weights[r]);
      next[r] = counts_[1] / counts_[0];
    }
    serving_kernels().logarithms(next, count);
    constants_[0] = next[count - 1];
  }
  return labels;
}

void LabelSummary::take_weights(const double* weights, size_t count, Adjusted& out) {
  out.weights.assign(count, 1);
  out.weight_units.assign(count, 1);
  if (weights == nullptr && seen_.mean_weight == 1) {
    seen_.rows += static_cast<double>(count);
    return;
  }
  for (size_t r = 0; r < count; ++r) {
    const double weight = out.weights[r] = weights == nullptr ? 1 : weights[r];
    if (weight == 0) continue;
    seen_.rows += 1;
    seen_.mean_weight += (weight - seen_.mean_weight) / seen_.rows;
    if (!is_plain_) out.weights[r] /= out.weight_units[r] = seen_.mean_weight;
  }
}

double LabelSummary::count_class(size_t place, double weight) {
  if (weight == 0) return 0;
  // Rows with no weights are spared the division.
  const auto heaviness = [&count = counts_[place], &rows = class_rows_[place]] {
    return count == rows ? 0 : count * (count / rows - 1);
  };
  const double before = heaviness();
  counts_[place] += weight;
  class_rows_[place] += 1;
  seen_.heaviness += heaviness() - before;
  seen_.total += weight;
  // The divisor is Kish's design effect, if each row had the mean weight of its class.
  return seen_.heaviness > 0 ? weight / (1 + seen_.heaviness / seen_.total) : weight;
}

double LabelSummary::take_class(size_t place, double weight) {
  const double before = counts_[place];
  const double step_weight = count_class(place, weight);
  // Each is the logarithm of its count, less the mean of those.
  const double rise = std::log(counts_[place] / before);
  const double shift = rise / static_cast<double>(constants_.size());
  for (double& constant : constants_) constant -= shift;
  constants_[place] += rise;
  return step_weight;
}

void LabelSummary::guard(double& y) {
  auto& largest = seen_.largest;
  auto& least = seen_.least;
  if (seen_.targets == 1) {
    largest = {y, -kLimit};
    least = {y, kLimit};
  } else {
    largest = {std::max(largest[0], y), std::clamp(y, largest[1], largest[0])};
    least = {std::min(least[0], y), std::clamp(y, least[0], least[1])};
  }
  // Between the second least and the second largest lies a span that no one target can stretch.
  const double span = largest[1] - least[1];
  if (seen_.targets >= (is_plain_ ? kPlainFirstTargets : kFirstTargets) &&
      (y < least[1] - span || y > largest[1] + span))
    y = std::clamp(y, least[1], largest[1]);
}

double LabelSummary::hold(double y) {
  block_.push_back(y);
  if (block_.size() == kBlockTargets || seen_.targets < kBlockTargets || seen_.reach == 0) {
    std::array<double, kBlockTargets> work{};
    size_t changes = 0;  // ties are left out, so that targets that are nearly all 0 have a scale
    for (size_t k = 1; k < block_.size(); ++k) {
      work[changes] = std::abs(block_[k] - block_[k - 1]);
      changes += work[changes] != 0 ? 1 : 0;
    }
    if (changes > 0)
      seen_.reach = std::min(kChangesInReach * at_share({work.data(), changes}, 0.25), kLimit);
    std::ranges::copy(block_, work.begin());
    seen_.median = at_share({work.data(), block_.size()}, 0.5);
    if (block_.size() == kBlockTargets) block_.clear();
  }
  return std::clamp(y, seen_.median - seen_.reach, seen_.median + seen_.reach);
}

double LabelSummary::take_count(double y, double mean_before, double share) {
  if (seen_.mean <= 0) {
    seen_.unevenness = seen_.targets / kPriorCount;
    return -std::log(seen_.unevenness);
  }
  const auto squared_ratio = [&](double count) {
    return std::pow(std::min(count / seen_.mean, 1e12), 2);
  };
  const double earlier = seen_.unevenness * squared_ratio(mean_before);
  seen_.unevenness = std::min(std::lerp(earlier, squared_ratio(y), std::min(4 * share, 1.0)), 1e24);
  return std::log(seen_.mean);
}

double LabelSummary::take_target(double& y, double& weight, LossKind loss) {
  seen_.targets += 1;
  guard(y);
  if (is_plain_) return y;
  const bool is_robust = loss != LossKind::kSquared && loss != LossKind::kPoisson;
  const double first_targets = is_robust ? kRobustFirstTargets : kFirstTargets;
  const double held = is_robust ? hold(y) : y;
  // The median of the first targets replaces their mean. Of three, the guard leaves it in y.
  seen_.total = seen_.targets == first_targets ? weight : seen_.total + weight;
  const double share = weight / seen_.total;
  const double before = seen_.mean;
  seen_.mean = share == 1 ? held : before + (held - before) * share;
  if (is_robust && seen_.targets <= first_targets) seen_.mean = seen_.median;
  constants_[0] = loss == LossKind::kPoisson ? take_count(y, before, share) : seen_.mean;
  if (seen_.targets <= first_targets) weight = 0;
  return held;
}

void LabelSummary::add_outputs(size_t outputs) {
  if (constants_.size() == 1) constants_.insert(constants_.begin(), 0);
  constants_.resize(outputs, is_plain_ ? 0 : constants_[0] + std::log(kPriorCount / counts_[0]));
  counts_.resize(outputs, kPriorCount);
  class_rows_.resize(outputs, kPriorCount);
}

void LabelSummary::write(ByteWriter& out) const {
  out.field(is_plain_);
  out.doubles(constants_);
  out.doubles(counts_);
  out.doubles(class_rows_);
  out.doubles(std::bit_cast<std::array<double, sizeof seen_ / sizeof(double)>>(seen_));
  out.counted_doubles(block_);
}

void LabelSummary::read(ByteReader& in) {
  std::array<double, sizeof seen_ / sizeof(double)> numbers{};
  in.field(is_plain_);
  for (const std::span<double> array : {std::span(constants_), std::span(counts_),
                                        std::span(class_rows_), std::span<double>(numbers)}) {
    in.doubles(array);
    require_moderate("a total of the labels", array);
  }
  seen_ = std::bit_cast<Numbers>(numbers);
  if (std::ranges::min(counts_) < kPriorCount || std::ranges::min(class_rows_) < kPriorCount ||
      !is_count(seen_.rows) || seen_.reach < 0 || !is_count(seen_.targets) || seen_.total < 0 ||
      seen_.mean_weight < 0 || seen_.largest[0] < seen_.largest[1] ||
      seen_.least[0] > seen_.least[1] ||
      (seen_.targets >= 1 && seen_.largest[0] < seen_.least[0]) ||
      (seen_.targets >= 2 &&
       (seen_.largest[1] < seen_.least[0] || seen_.least[1] > seen_.largest[0])) ||
      (seen_.targets >= kFirstTargets && seen_.largest[1] < seen_.least[1]))
    refuse("the totals of the labels are out of range");
  block_ = in.counted_doubles(kBlockTargets - 1, "the block of targets");
}

}  // namespace ftrl::detail::tables
