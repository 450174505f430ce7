#include "tables/number_summary.hpp"

#include <cmath>
#include <numeric>

#include "support/xxh64.hpp"

namespace ftrl::detail::tables {
namespace {

constexpr size_t kMostKnots = 32;
constexpr size_t kMostPoints = 128;
constexpr size_t kMostTaken = 64;  // of each stretch
/// A smaller difference has an inverse that may overflow.
constexpr double kLeastDifference = 1e-290;
constexpr std::string_view kSummary = "a column's summary";

struct Moments {
  double mean, deviation;
};

/// Of the points held between two of them.
Moments moments_within(std::span<const double> points, double low, double high) {
  if (high - low < kLeastDifference) return {low, 0};
  const double per_width = 1 / (high - low);
  double sum = 0;
  double squares = 0;
  for (const double x : points) {
    const double share = (std::min(std::max(x, low), high) - low) * per_width;
    sum += share;
    squares += share * share;
  }
  const auto count = static_cast<double>(points.size());
  const double mean = sum / count;
  return {low + mean * (high - low),
          std::sqrt(std::max(squares / count - mean * mean, 0.0)) * (high - low)};
}

}  // namespace

NumberScale NumberScale::of(std::span<const double> points, bool skipped_zeros) {
  const size_t count = points.size();
  NumberScale scale;
  scale.knots_.clear();
  scale.knots_.reserve(kMostKnots);
  for (size_t k = 0; k < kMostKnots; ++k) {
    const size_t place = (k * (count - 1) + kMostKnots / 2 - 1) / (kMostKnots - 1);
    const double x = points[place];
    if (k > 0 && x - scale.knots_.back().x < kLeastDifference) continue;
    size_t first = place;
    size_t end = place + 1;
    while (first > 0 && points[first - 1] == x) --first;
    while (end < count && points[end] == x) ++end;
    const size_t twice_place = first + end;
    scale.knots_.push_back(
        {x, static_cast<double>(twice_place) / static_cast<double>(count) - 1, 0});
  }
  // The two thresholds keep a column that is half zeros from switching to and fro.
  const double zeros =
      static_cast<double>(std::ranges::count(points, 0.0)) / static_cast<double>(count);
  scale.skips_zeros_ = zeros > (skipped_zeros ? 0.5 : 0.75);
  scale.median_ = points[(count - 1) / 2];
  Moments moments = moments_within(points, points[count / 100], points[count - 1 - count / 100]);
  if (moments.deviation == 0) moments = moments_within(points, points.front(), points.back());
  scale.centre_ = scale.skips_zeros_ ? 0 : moments.mean;
  scale.per_unit_ = moments.deviation > 0 ? 1 / (2 * moments.deviation) : 0;
  scale.finish();
  return scale;
}

void NumberScale::finish() {
  count_ = knots_.size();
  for (size_t k = 0; k + 1 < count_; ++k)
    knots_[k].slope = (knots_[k + 1].rank - knots_[k].rank) / (knots_[k + 1].x - knots_[k].x);
  knots_.resize(std::bit_ceil(count_), {kInfinity, 0, 0});
  centre_rank_ = skips_zeros_ ? form().rank(0) : 0;
}

bool NumberScale::is_near(const NumberScale& other) const {
  constexpr double kTolerance = 0.15;
  const auto agrees = [](const NumberScale& one, const NumberForm& with) {
    return std::ranges::all_of(std::span(one.knots_).first(one.count_), [&](const Knot& knot) {
      return std::abs(with.rank(knot.x) - knot.rank) <= kTolerance;
    });
  };
  const auto amounts_agree = [&](size_t knot) {
    const double x = other.knots_[knot].x;
    return std::abs(form().amount(x) - other.form().amount(x)) <= kTolerance;
  };
  return skips_zeros_ == other.skips_zeros_ && amounts_agree(other.count_ / 8) &&
         amounts_agree(other.count_ - 1 - other.count_ / 8) && agrees(other, form()) &&
         agrees(*this, other.form());
}

void NumberScale::write(ByteWriter& out) const {
  std::vector<double> numbers{median_, centre_};
  for (const Knot& knot : std::span(knots_).first(count_))
    numbers.insert(numbers.end(), {knot.x, knot.rank});
  out.counted_doubles(numbers);
  out.field(per_unit_);
  out.field(skips_zeros_);
}

NumberScale NumberScale::read(ByteReader& in) {
  const std::vector<double> numbers = in.counted_doubles(2 + 2 * kMostKnots, kSummary);
  NumberScale scale;
  in.field(scale.per_unit_);
  in.field(scale.skips_zeros_);
  bool is_valid = numbers.size() >= 4 && numbers.size() % 2 == 0 && std::isfinite(scale.per_unit_);
  scale.knots_.clear();
  for (size_t k = 2; is_valid && k < numbers.size(); k += 2) {
    is_valid = std::abs(numbers[k + 1]) <= 1 &&
               (k == 2 || numbers[k] - numbers[k - 2] >= kLeastDifference);
    scale.knots_.push_back({numbers[k], numbers[k + 1], 0});
  }
  if (!is_valid) refuse("a column's knots are malformed");
  scale.median_ = numbers[0];
  scale.centre_ = numbers[1];
  scale.finish();
  return scale;
}

/// One from each of equal parts of the stretch, and then its end. A hash picks within the part,
/// since a fixed stride would meet periodic data.
std::uint64_t NumberSample::next_taken() const {
  const std::uint64_t length = stretch();
  const std::uint64_t part = taken_.size();
  if (length <= kMostTaken) return merged_ + std::min(part, length - 1);
  if (part >= kMostTaken) return merged_ + length - 1;
  const std::uint64_t first = length * part / kMostTaken;
  const std::uint64_t size = length * (part + 1) / kMostTaken - first;
  return merged_ + first +
         static_cast<std::uint64_t>(
             static_cast<__uint128_t>(xxh64_of_words(0, merged_ + first)) * size >> 64U);
}

bool NumberSample::take_due(double x, std::uint64_t count) {
  if (taken_.size() < kMostTaken) taken_.push_back(x);
  const bool ends = count + 1 >= merged_ + stretch();
  if (ends) end_stretch();
  next_ = next_taken();
  return ends;
}

void NumberSample::weigh(double sign, std::vector<Point>& out) const {
  const auto add = [&](std::span<const double> values, std::uint64_t all, std::uint64_t kept) {
    for (const double x : values)
      out.push_back({x, sign * static_cast<double>(all) / static_cast<double>(kept)});
  };
  add(points_, merged_, points_.size());
  add(taken_, stretch(), std::min<std::uint64_t>(stretch(), kMostTaken));
}

void NumberSample::summarise(std::span<const Point> weighed, std::uint64_t count) {
  double total = 0;
  for (const Point& point : weighed) total += point.worth;
  points_.resize(weighed.empty() ? 0 : std::min<std::uint64_t>(count, kMostPoints));
  const double step = total / static_cast<double>(points_.size());
  // Each point is the value at the middle of its share of them all.
  double passed = 0;
  size_t next = 0;
  for (size_t k = 0; k < points_.size(); ++k) {
    while (next == 0 || (passed < (static_cast<double>(k) + 0.5) * step && next < weighed.size()))
      passed += weighed[next++].worth;
    points_[k] = weighed[next - 1].x;
  }
  taken_.clear();
  merged_ = count;
}

void NumberSample::end_stretch() {
  std::ranges::sort(taken_);
  std::vector<Point> weighed;
  weigh(1, weighed);
  std::ranges::inplace_merge(weighed, weighed.begin() + std::ssize(points_), {}, &Point::x);
  summarise(weighed, stretch_end());
}

NumberSample NumberSample::pooled(std::uint64_t count, std::span<const Counted> shards) const {
  std::vector<Point> all;
  weigh(1, all);
  std::uint64_t total = count;
  for (const auto& [shard, its_count] : shards) {
    total += its_count - count;
    // A shard's own values are where its distribution has risen above this one.
    std::vector<Point> difference;
    shard->weigh(1, difference);
    weigh(-1, difference);
    std::ranges::sort(difference);
    const size_t first = all.size();
    double sum = 0;
    double highest = 0;
    for (const auto [x, worth] : difference) {
      sum += worth;
      if (sum < highest + 0.5) continue;
      all.push_back({x, sum - highest});
      highest = sum;
    }
    for (Point& point : std::span(all).subspan(first))
      point.worth *= static_cast<double>(its_count - count) / highest;
  }
  std::ranges::sort(all);
  NumberSample out;
  out.summarise(all, total);
  out.next_ = total;  // so that even a short shard takes a value
  return out;
}

void NumberSample::write(ByteWriter& out) const {
  out.field(merged_);
  out.field(next_);
  out.counted_doubles(points_);
  out.counted_doubles(taken_);
}

NumberSample NumberSample::read(ByteReader& in, std::uint64_t count) {
  NumberSample sample;
  in.field(sample.merged_);
  in.field(sample.next_);
  sample.points_ = in.counted_doubles(kMostPoints, kSummary);
  sample.taken_ = in.counted_doubles(kMostTaken, kSummary);
  if (sample.merged_ > count || count >= sample.stretch_end() ||
      !std::ranges::is_sorted(sample.points_))
    refuse("a column's sample is malformed");
  if (sample.next_ < count || sample.next_ > sample.next_taken())
    refuse("a column's sample is too short");
  return sample;
}

}  // namespace ftrl::detail::tables
