#include "tables/label_summary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "weights/weights.hpp"

namespace ftrl::detail::tables {
namespace {

/// A class that has not come yet has this count.
constexpr double kPriorCount = 0.5;
/// Until there are this many targets, a wild one cannot be told from the others.
constexpr double kFirstTargets = 3;
/// A learner that is already trained is better off with its first targets as they are.
constexpr double kPlainFirstTargets = 100;

}  // namespace

LabelSummary::LabelSummary(size_t outputs, bool is_plain)
    : is_plain_(is_plain),
      constants_(outputs),
      counts_(std::max<size_t>(outputs, 2), kPriorCount) {}

Labels LabelSummary::take(const Labels& given, size_t count, Adjusted& out) {
  const size_t outputs = constants_.size();
  out.constants.resize((count + 1) * outputs);
  std::ranges::copy(constants_, out.constants.begin());
  take_weights(given.weights, count, out);
  Labels labels{true,    given.loss,         given.parameter,
                given.y, out.weights.data(), out.constants.data()};
  // A row leaves the next one's constants.
  double* const next = out.constants.data() + outputs;
  if (given.loss != LossKind::kLogistic) {
    out.y.assign(given.y, given.y + count);
    labels.y = out.y.data();
    for (size_t r = 0; r < count; ++r) {
      if (out.weights[r] != 0) take_target(out.y[r], out.weights[r], given.loss);
      next[r] = constants_[0];
    }
  } else if (is_plain_) {
    std::fill_n(next, count * outputs, 0);
  } else if (outputs > 1) {
    for (size_t r = 0; r < count; ++r) {
      take_class(static_cast<size_t>(given.y[r]), out.weights[r]);
      std::ranges::copy(constants_, next + r * outputs);
    }
  } else if (count > 0) {
    double first = counts_[0];
    double second = counts_[1];
    for (size_t r = 0; r < count; ++r) {
      first += out.weights[r] * (1 - given.y[r]);
      second += out.weights[r] * given.y[r];
      next[r] = second / first;
    }
    counts_ = {first, second};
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

void LabelSummary::take_class(size_t place, double weight) {
  const double before = std::exchange(counts_[place], counts_[place] + weight);
  // Each is the logarithm of its count, less the mean of those.
  const double rise = std::log(counts_[place] / before);
  const double shift = rise / static_cast<double>(constants_.size());
  for (double& constant : constants_) constant -= shift;
  constants_[place] += rise;
}

void LabelSummary::take_target(double& y, double& weight, LossKind loss) {
  auto& [rows, mean_weight, targets, total, mean, largest, least] = seen_;
  targets += 1;
  if (targets == 1) {
    largest = {y, -kLimit};
    least = {y, kLimit};
  } else {
    largest = {std::max(largest[0], y), std::clamp(y, largest[1], largest[0])};
    least = {std::min(least[0], y), std::clamp(y, least[0], least[1])};
  }
  // Between the second least and the second largest lies a span that no one target can stretch.
  const double span = largest[1] - least[1];
  if (targets >= (is_plain_ ? kPlainFirstTargets : kFirstTargets) &&
      (y < least[1] - span || y > largest[1] + span))
    y = std::clamp(y, least[1], largest[1]);
  if (is_plain_) return;
  // The third target is held to the median of the three, which replaces their mean.
  total = targets == kFirstTargets ? weight : total + weight;
  mean = weight == total ? y : mean + (y - mean) * (weight / total);
  constants_[0] =
      loss != LossKind::kPoisson ? mean : std::log(mean > 0 ? mean : kPriorCount / targets);
  if (targets <= kFirstTargets) weight = 0;
}

void LabelSummary::add_outputs(size_t outputs) {
  if (constants_.size() == 1) constants_.insert(constants_.begin(), 0);
  constants_.resize(outputs, is_plain_ ? 0 : constants_[0] + std::log(kPriorCount / counts_[0]));
  counts_.resize(outputs, kPriorCount);
}

void LabelSummary::write(ByteWriter& out) const {
  out.field(is_plain_);
  out.doubles(constants_);
  out.doubles(counts_);
  out.doubles(std::bit_cast<std::array<double, sizeof seen_ / sizeof(double)>>(seen_));
}

void LabelSummary::read(ByteReader& in) {
  std::array<double, sizeof seen_ / sizeof(double)> numbers{};
  in.field(is_plain_);
  for (const std::span<double> array :
       {std::span(constants_), std::span(counts_), std::span<double>(numbers)}) {
    in.doubles(array);
    require_moderate("a total of the labels", array);
  }
  seen_ = std::bit_cast<Numbers>(numbers);
  if (std::ranges::min(counts_) < kPriorCount || !is_count(seen_.rows) ||
      !is_count(seen_.targets) || seen_.total < 0 || seen_.mean_weight < 0 ||
      seen_.largest[0] < seen_.largest[1] || seen_.least[0] > seen_.least[1] ||
      (seen_.targets >= 1 && seen_.largest[0] < seen_.least[0]) ||
      (seen_.targets >= 2 &&
       (seen_.largest[1] < seen_.least[0] || seen_.least[1] > seen_.largest[0])) ||
      (seen_.targets >= kFirstTargets && seen_.largest[1] < seen_.least[1]))
    refuse("the totals of the labels are out of range");
}

}  // namespace ftrl::detail::tables
