#include "tables/label_summary.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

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
  for (std::vector<double>* array : {&out.y, &out.weights, &out.weight_units}) array->resize(count);
  out.constants.resize(count * outputs);
  for (size_t r = 0; r < count; ++r) {
    for (size_t c = 0; c < outputs; ++c) out.constants[r * outputs + c] = constants_[c];
    double y = given.y[r];
    double weight = given.weights == nullptr ? 1 : given.weights[r];
    out.weight_units[r] = 1;
    if (weight != 0) {
      seen_.rows += 1;
      if (weight != seen_.mean_weight)
        seen_.mean_weight += (weight - seen_.mean_weight) / seen_.rows;
      if (!is_plain_ && seen_.mean_weight != 1) weight /= out.weight_units[r] = seen_.mean_weight;
      if (given.loss == LossKind::kLogistic) {
        take_class(static_cast<size_t>(y), weight);
      } else {
        y = take_target(y, weight, given.loss);
        if (!is_plain_ && seen_.rows <= kFirstTargets) weight = 0;
      }
    }
    out.y[r] = y;
    out.weights[r] = weight;
  }
  return {true,         given.loss,         given.parameter,
          out.y.data(), out.weights.data(), out.constants.data()};
}

void LabelSummary::take_class(size_t place, double weight) {
  if (is_plain_) return;
  const double before = std::exchange(counts_[place], counts_[place] + weight);
  if (constants_.size() == 1) {
    constants_[0] = std::log(counts_[1] / counts_[0]);
    return;
  }
  // Each is the logarithm of its count, less the mean of those.
  const double rise = std::log(counts_[place] / before);
  const double shift = rise / static_cast<double>(constants_.size());
  for (double& constant : constants_) constant -= shift;
  constants_[place] += rise;
}

double LabelSummary::take_target(double y, double weight, LossKind loss) {
  auto& [rows, mean_weight, total, mean, largest, least] = seen_;
  if (rows == 1) {
    largest = {y, -kLimit};
    least = {y, kLimit};
  } else {
    largest = {std::max(largest[0], y), std::clamp(y, largest[1], largest[0])};
    least = {std::min(least[0], y), std::clamp(y, least[0], least[1])};
  }
  // Between the second least and the second largest lies a span that no one target can stretch.
  const double span = largest[1] - least[1];
  if (rows >= (is_plain_ ? kPlainFirstTargets : kFirstTargets) &&
      (y < least[1] - span || y > largest[1] + span))
    y = std::clamp(y, least[1], largest[1]);
  if (is_plain_) return y;
  // The third target is held to the median of the three, which replaces their mean.
  total = rows == kFirstTargets ? weight : total + weight;
  mean = weight == total ? y : mean + (y - mean) * (weight / total);
  constants_[0] =
      loss != LossKind::kPoisson ? mean : std::log(mean > 0 ? mean : kPriorCount / rows);
  return y;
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
  if (std::ranges::min(counts_) < kPriorCount || !is_count(seen_.rows) || seen_.total < 0 ||
      seen_.mean_weight < 0 || seen_.largest[0] < seen_.largest[1] ||
      seen_.least[0] > seen_.least[1] || (seen_.rows >= 1 && seen_.largest[0] < seen_.least[0]) ||
      (seen_.rows >= 2 &&
       (seen_.largest[1] < seen_.least[0] || seen_.least[1] > seen_.largest[0])) ||
      (seen_.rows >= kFirstTargets && seen_.largest[1] < seen_.least[1]))
    refuse("the totals of the labels are out of range");
}

}  // namespace ftrl::detail::tables
