// The kernels that belong to no learner.
#include "kernels/dense_loop.hpp"
#include "kernels/transpose.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Has the bits of the prediction in `play_rows`. A bad row gives NaN.
void predict(const Core& core, const double* action, const DenseBatch& batch, double* predictions) {
  const size_t dim = core.region.dim;
  with_shape_of<false, true>(core, [&](auto shape) {
    for (size_t r = 0; r < batch.count; ++r) {
      const double* row = batch.rows + r * dim;
      const auto sums = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
        prefetch(address_of(row + at.i) + kPrefetchBytes);
        const Vec v = at.read(row);
        into.add(0, v, at.get(action));
        into.add(1, v, v);
      });
      predictions[r] = sums[1] <= kMaxSquares ? sums[0] + core.totals.intercept : __builtin_nan("");
    }
  });
}

void project_point(const Region& region, double* point, double* work) {
  project(AnyShape(region.dim), region, Target{point}, work, reading(point));
}

void leader(const Region& region, Broadcast start, const double* sum, double* point, double* work) {
  lead(AnyShape(region.dim), region, start, Target{point}, work, reading(sum));
}

void widen(const float* from, size_t count, double* to) {
  AnyShape(count).each([&](auto at) FTRL_INLINE {
    prefetch(address_of(from + at.i) + kPrefetchBytes);
    at.set(to, at.read(from));
  });
}

bool all_finite(const double* values, size_t count) {
  // Zero times anything else is NaN.
  return AnyShape(count).sum_of_squares([&](auto at)
                                            FTRL_INLINE { return 0.0 * at.read(values); }) == 0;
}

template <class T>
bool all_in_range(const T* values, size_t count, Range range) {
  if (count == 0) return true;
  const Bits refuses_nan = splat(range.allows_nan ? 0 : 1) > 0;
  Bits outside{};
  AnyShape(count).each([&](auto at) FTRL_INLINE {
    prefetch(address_of(values + at.i) + kPrefetchBytes);
    const Vec v = at.read(values);
    outside |= (v > range.high) | (v < range.low) | (refuses_nan & ~(v <= range.high));
  });
  return !any(outside);
}

void evaluate_all(const Labels& labels, const double* p, size_t count, double* losses,
                  double* slopes) {
  for (size_t r = 0; r < count; ++r) {
    const bool is_ruin = labels.loss == LossKind::kLogWealth && p[r] <= 0;
    const LossPoint point = is_ruin ? LossPoint{kInfinity, 0}
                                    : evaluate(labels, p[r], labels.y == nullptr ? 0 : labels.y[r]);
    const double weight = labels.weights == nullptr ? 1 : labels.weights[r];
    losses[r] = weight == 0 ? 0 : weight * point.value;
    slopes[r] = weight == 0 ? 0 : weight * point.derivative;
  }
}

double rate(const Schedule& schedule, std::uint64_t round, double rate_sum) {
  return rate_at(schedule, round, rate_sum);
}

template <class Index>
IndexScan scan(const Index* indices, size_t count, size_t dim) {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
  typedef Index Indices __attribute__((vector_size(sizeof(Vec))));
  constexpr size_t kStep = sizeof(Indices) / sizeof(Index);
  const auto last = static_cast<Index>(dim - 1);
  Indices outside{};
  Indices rises{};
  size_t k = 1;
  for (; k + kStep <= count; k += kStep) {
    Indices now;
    Indices before;
    prefetch(address_of(indices + k) + kPrefetchBytes / 2);
    __builtin_memcpy(&now, indices + k, sizeof now);
    __builtin_memcpy(&before, indices + k - 1, sizeof before);
    outside |= (now < 0) | (now > last);
    rises -= now > before;
  }
  IndexScan found{indices[0] >= 0 && indices[0] <= last, 0};
  for (size_t j = 0; j < kStep; ++j) {
    found.in_range &= outside[j] == 0;
    found.rises += static_cast<size_t>(rises[j]);
  }
  for (; k < count; ++k) {
    found.in_range &= indices[k] >= 0 && indices[k] <= last;
    found.rises += indices[k] > indices[k - 1] ? 1 : 0;
  }
  return found;
}

template <class T>
double squared_norm(const T* values, size_t count) {
  return AnyShape(count).sum_of_squares([&](auto at) FTRL_INLINE {
    prefetch(address_of(values + at.i) + kPrefetchBytes / 2);
    return at.read(values);
  });
}

/// Compares the low 16 bits of every pair of lanes, for many rows in each instruction.
GridFlags inspect_grid(const std::int32_t* slots, size_t lanes, size_t stride) {
  constexpr size_t kRows = kLanes == 2 ? 8 : 16;
  using Tags = std::int16_t __attribute__((vector_size(2 * kRows)));
  using Slots = std::int32_t __attribute__((vector_size(4 * kRows)));
  GridFlags flags{{}, lanes > kLongestCompared};
  if (flags.has_gaps) {
    for (std::int16_t& flag : flags.may_repeat) flag = 1;
    return flags;
  }
  for (size_t first = 0; first < kGridStep; first += kRows) {
    Tags tags[kLongestCompared];
    Tags signs{};
    for (size_t lane = 0; lane < lanes; ++lane) {
      Slots some;
      __builtin_memcpy(&some, slots + lane * stride + first, sizeof some);
      signs |= __builtin_convertvector(some >> 16, Tags);
      tags[lane] = __builtin_convertvector(some, Tags);
    }
    Tags even{};
    Tags odd{};
    for (size_t lane = lanes % 2; lane < lanes; lane += 2) {
      const Tags a = tags[lane];
      const Tags b = tags[lane + 1];
      even |= a == b;
#pragma GCC unroll 2
      for (size_t other = 0; other < lane; ++other) {
        even |= a == tags[other];
        odd |= b == tags[other];
      }
    }
    even |= odd;
    __builtin_memcpy(flags.may_repeat + first, &even, sizeof even);
    for (size_t row = 0; row < kRows; ++row) flags.has_gaps |= signs[row] < 0;
  }
  return flags;
}

bool all_distinct(const std::int32_t* indices, size_t count) {
  using Indices = std::int32_t __attribute__((vector_size(sizeof(Vec))));
  constexpr size_t kStep = 2 * kLanes;
  static constexpr std::int32_t kPlaces[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  Indices places;
  __builtin_memcpy(&places, kPlaces, sizeof places);
  // Each vector meets its own entries and all before them. A lane should match only itself.
  Indices extra{};
  for (size_t first = 0; first < count; first += kStep) {
    Indices some;
    __builtin_memcpy(&some, indices + first, sizeof some);
    const size_t end = first + kStep < count ? first + kStep : count;
    Indices matches[2]{};
    const auto meet = [&](size_t k, Indices& found) FTRL_INLINE {
      // With mask registers the first form is one instruction less, and otherwise the second.
      found = kLanes == 8 ? (some == indices[k] ? found + 1 : found) : found - (some == indices[k]);
    };
    size_t k = 0;
    for (; k + 4 <= end; k += 4)
      unrolled<4>([&](size_t j) FTRL_INLINE { meet(k + j, matches[j % 2]); });
    for (; k < end; ++k) meet(k, matches[0]);
    extra |= (matches[0] + matches[1] - 1) & (places < static_cast<std::int32_t>(end - first));
  }
  return !any(__builtin_bit_cast(Bits, extra));
}

}  // namespace

const CommonKernels kCommonKernels{exported<predict>,
                                   exported<project_point>,
                                   exported<leader>,
                                   exported<rate>,
                                   exported<widen>,
                                   exported<transpose>,
                                   exported<all_finite>,
                                   exported<all_in_range<float>>,
                                   exported<all_in_range<double>>,
                                   exported<evaluate_all>,
                                   exported<scan<std::int32_t>>,
                                   exported<scan<std::int64_t>>,
                                   exported<squared_norm<float>>,
                                   exported<squared_norm<double>>,
                                   exported<all_distinct>,
                                   exported<inspect_grid>};

}  // namespace ftrl::detail::FTRL_ISA
