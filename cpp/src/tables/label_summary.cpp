#include "tables/label_summary.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "weights/weights.hpp"

namespace ftrl::detail::tables {
namespace {

/// A class that has not come yet has this count.
constexpr double kPriorCount = 0.5;
/// Until there are this many targets, a wild one cannot be told from the others.
constexpr double kFirstTargets = 3;
/// A learner that is already trained is better off with its first targets as they are.
constexpr double kPlainFirstTargets = 100;
/// A reach is this many times the distance between the quartiles of the distinct targets.
constexpr double kQuartileRangesInReach = 5;
/// Past this many reaches only a target's side matters, and its size would waste float32's digits.
constexpr double kMostReaches = 0x1p16;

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
  out.reaches.resize(count);
  Labels labels{true,    given.loss,         given.parameter,
                given.y, out.weights.data(), out.constants.data()};
  // A row leaves the next one's constants.
  double* const next = out.constants.data() + outputs;
  if (given.loss != LossKind::kLogistic) {
    out.y.assign(given.y, given.y + count);
    labels.y = out.y.data();
    for (size_t r = 0; r < count; ++r) {
      const double share = given.loss == LossKind::kPoisson ? evenness_of_counts() : 1;
      if (out.weights[r] != 0) take_target(out.y[r], out.weights[r], given.loss);
      out.step_weights[r] = share * out.weights[r];
      out.reaches[r] = reach_;
      next[r] = constants_[0];
    }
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
  const auto heaviness = [&] { return counts_[place] * (counts_[place] / class_rows_[place] - 1); };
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

void LabelSummary::take_target(double& y, double& weight, LossKind loss) {
  auto& [rows, mean_weight, targets, sampled, total, mean, heavy_mean, heaviness, largest, least] =
      seen_;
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
  if (loss != LossKind::kSquared && loss != LossKind::kPoisson) {
    if (sample_.take(y, static_cast<std::uint64_t>(sampled++))) find_reach();
    if (targets > kFirstTargets)
      y = std::clamp(y, mean - kMostReaches * reach_, mean + kMostReaches * reach_);
  }
  // The third target is held to the median of the three, which replaces their mean.
  total = targets == kFirstTargets ? weight : total + weight;
  mean = weight == total ? y : mean + std::clamp(y - mean, -reach_, reach_) * (weight / total);
  if (loss == LossKind::kPoisson && mean > 0)
    heavy_mean += (y - heavy_mean) * std::min(y / mean * (weight / total), 1.0);
  constants_[0] =
      loss != LossKind::kPoisson ? mean : std::log(mean > 0 ? mean : kPriorCount / targets);
  if (targets <= kFirstTargets) weight = 0;
}

/// Ties count once, so that targets that are nearly all 0 still have a scale.
void LabelSummary::find_reach() {
  std::vector<double> distinct;
  std::ranges::unique_copy(sample_.points(), std::back_inserter(distinct));
  const size_t quarter = distinct.size() / 4;
  reach_ = distinct.size() < 2 ? kInfinity
                               : kQuartileRangesInReach *
                                     (distinct[distinct.size() - 1 - quarter] - distinct[quarter]);
}

double LabelSummary::evenness_of_counts() const {
  return seen_.mean > 0 ? seen_.mean / std::max(seen_.heavy_mean, seen_.mean)
                        : kPriorCount / (seen_.targets + 1);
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
  sample_.write(out);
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
      !is_count(seen_.rows) || !is_count(seen_.sampled) || !is_count(seen_.targets) ||
      seen_.total < 0 || seen_.mean_weight < 0 || seen_.largest[0] < seen_.largest[1] ||
      seen_.least[0] > seen_.least[1] ||
      (seen_.targets >= 1 && seen_.largest[0] < seen_.least[0]) ||
      (seen_.targets >= 2 &&
       (seen_.largest[1] < seen_.least[0] || seen_.least[1] > seen_.largest[0])) ||
      (seen_.targets >= kFirstTargets && seen_.largest[1] < seen_.least[1]))
    refuse("the totals of the labels are out of range");
  sample_ = NumberSample::read(in, static_cast<std::uint64_t>(seen_.sampled));
  find_reach();
}

}  // namespace ftrl::detail::tables
