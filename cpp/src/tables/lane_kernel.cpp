#include "simd/exported.hpp"
#include "simd/loops.hpp"
#include "simd/singles.hpp"
#include "tables/lane_kernels.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

using LongWords = std::uint64_t __attribute__((vector_size(8 * kLanes)));
using HalfWords = std::uint32_t __attribute__((vector_size(4 * kLanes)));
using HalfIntegers = std::int32_t __attribute__((vector_size(4 * kLanes)));

/// With gaps past the end.
FTRL_INLINE inline Vec load_words_up_to(const std::uint64_t* words, size_t k, size_t count) {
  return lane_numbers() < static_cast<double>(count - k) ? load_as<Vec>(words + k)
                                                         : Vec(LongWords{} + kGapWord);
}

Survey survey_words(const std::uint64_t* words, size_t count, std::uint64_t zero,
                    std::uint64_t first) {
  Bits gaps{}, zeros{}, like_first{};  // less than 0 by their counts
  Vec least = splat(kInfinity), greatest = splat(-kInfinity);
  for (size_t k = 0; k < count; k += kLanes) {
    const Vec x = load_words_up_to(words, k, count);
    gaps += LongWords(x) == kGapWord;
    zeros += LongWords(x) == zero;
    like_first += LongWords(x) == first;
    least = min(x, least);
    greatest = max(x, greatest);
  }
  const auto counted = [](Bits counts) FTRL_INLINE {
    std::int64_t sum = 0;
    unrolled<kLanes>([&](size_t k) FTRL_INLINE { sum -= counts[k]; });
    return static_cast<size_t>(sum);
  };
  return {(count + kLanes - 1) / kLanes * kLanes - counted(gaps), counted(zeros),
          counted(like_first), lowest(least), highest(greatest)};
}

#if FTRL_LANES == 8
/// All the knots fit in registers, so a vector of numbers is searched at once.
class KnotSearch {
 public:
  explicit FTRL_INLINE KnotSearch(const NumberForm& form) {
    for (size_t k = 0; k < 32; ++k) {
      const Knot knot = k < form.knot_count ? form.knots[k] : Knot{kInfinity, 0, 0};
      xs_[k] = knot.x;
      ranks_[k] = knot.rank;
      slopes_[k] = knot.slope;
    }
  }
  [[nodiscard]] FTRL_INLINE Vec rank(Vec x) const {
    Bits place{};
    unrolled<5>([&](size_t k) FTRL_INLINE {
      const Bits next = place + static_cast<int>(16U >> k);
      place = look_up(xs_, next) <= x ? next : place;
    });
    const Vec start = look_up(xs_, place);
    return look_up(ranks_, place) + look_up(slopes_, place) * (max(x, start) - start);
  }

 private:
  static FTRL_INLINE Vec look_up(const double* table, Bits place) {
    const auto among = [&](const double* some) FTRL_INLINE -> Vec {
      return _mm512_permutex2var_pd(load(some), __m512i(place), load(some + 8));
    };
    return (place & 16) == 0 ? among(table) : among(table + 16);
  }
  alignas(64) double xs_[32], ranks_[32], slopes_[32];
};
#else
class KnotSearch {
 public:
  explicit FTRL_INLINE KnotSearch(const NumberForm& form) : form_(form) {}
  [[nodiscard]] FTRL_INLINE Vec rank(Vec x) const {
    Vec ranks{};
    unrolled<kLanes>([&](size_t k) FTRL_INLINE {
      ranks[k] = form_.knot_count == 32 ? form_.rank<32>(x[k]) : form_.rank(x[k]);
    });
    return ranks;
  }

 private:
  const NumberForm& form_;
};
#endif

bool fill_numbers(const NumberLanes& given, const std::uint64_t* words, size_t count) {
  const NumberLanes out = given;
  const NumberForm& form = out.form;
  const auto lane = [&](size_t number, size_t k)
                        FTRL_INLINE { return out.cells + number * out.stride + k; };
  const KnotSearch search(form);
  Bits ids{};
  // The indicators' lanes first take their words, with a top bit that says that there is one.
  constexpr std::uint64_t kIsGiven = 1U << 31U;
  for (size_t k = 0; k < count; k += kLanes) {
    const Vec read = load_words_up_to(words, k, count);
    const Bits is_gap = LongWords(read) == kGapWord;
    const Bits is_skipped = out.skips_gaps ? is_gap : Bits{};
    const Vec x = is_gap ? splat(form.median) : read;
    const Vec rank = search.rank(x);
    store_as(out.places + k, __builtin_convertvector((rank + 1) * kPlacesInUnit, HalfIntegers));
    store_as(lane(0, k),
             __builtin_convertvector(is_skipped ? Vec{} : rank - form.centre_rank, Floats) + 0.0F);
    store_as(lane(1, k),
             __builtin_convertvector(is_skipped ? Vec{} : form.amount(x), Floats) + 0.0F);
    const LongWords fine = LongWords(clip(x, splat(out.least), splat(out.greatest))) >> 48U;
    const Bits has_none = is_skipped | (form.skips_zeros ? fine == 0 : Bits{});
    store_as(lane(3, k),
             __builtin_convertvector(has_none ? LongWords{} : fine | kIsGiven, HalfWords));
    const LongWords id = is_gap ? LongWords{} : id_word(abs(x), LongWords(x));
    store_as(lane(4, k), __builtin_convertvector(id, HalfWords));
    ids |= Bits(id);
  }
  const auto cells = [&](ShortWords marks, ShortWords word) FTRL_INLINE {
    return marks == 0 ? ShortWords{} : high_product(scrambled(word), out.slots) + 1;
  };
  const bool has_ids = any(ids);
  for (size_t k = 0; k < count; k += kSingles) {
    const auto marks = load_as<ShortWords>(lane(3, k));
    const ShortWords fine = marks & 0xFFFFU;
    store_as(lane(2, k), cells(marks, out.keys[0] + (fine >> 3U)));
    store_as(lane(3, k), cells(marks, out.keys[1] + fine));
    if (!has_ids) continue;
    const auto id = load_as<ShortWords>(lane(4, k));
    store_as(lane(4, k), cells(id, out.keys[2] + id));
  }
  return has_ids;
}

void fill_categories(const CategoryLanes& given, size_t count) {
  const CategoryLanes out = given;
  for (size_t k = 0; k < count; k += kLanes) {
    const auto words = load_as<LongWords>(out.words + k);
    const Bits is_gap = words == kGapWord;
    const LongWords cells =
        words == out.skipped ? LongWords{}
                             : (LongWords(high_product(ShortWords(words), out.slots)) >> 32U) + 1;
    store_as(out.cells + k,
             __builtin_convertvector(is_gap ? LongWords{} + out.gap_cell : cells, HalfWords));
    store_as(out.places + k,
             __builtin_convertvector(is_gap ? LongWords{} + out.gap_place : words, HalfWords));
  }
}

void fill_tiles(const TileLanes& given, size_t count) {
  const TileLanes out = given;
  for (size_t k = 0; k < count; k += kSingles) {
    const TileCut* cut = out.cuts;
    for (size_t tile = 0; tile < out.count; ++tile) {
      ShortWords cell = ShortWords{} + out.grids[tile].key;
      for (const TileCut* const end = out.cuts + out.grids[tile].end; cut != end; ++cut)
        cell += (load_as<ShortWords>(out.places + cut->axis * out.stride + k) * cut->factor +
                 cut->shift) &
                cut->mask;
      const ShortWords slot = high_product(scrambled(cell & ~kNeighbourBits), out.slots) +
                              ((cell & kNeighbourBits) >> 8U);
      store_as(out.cells + tile * out.stride + k,
               (slot < out.slots ? slot : ShortWords{} + (out.slots - 1)) + (out.first_slot + 1));
    }
  }
}

void pack_lanes(const LaneGrid& given, size_t* offsets, std::int32_t* slots, double* values) {
  const LaneGrid grid = given;
  const size_t width = (grid.lanes + kSingles - 1) / kSingles * kSingles;
  size_t end = offsets[0];
  for (size_t first = 0; first < grid.rows; first += kSingles) {
    for (size_t lane = 0; lane < grid.lanes; lane += 4) {
      const auto of = [&](size_t k) FTRL_INLINE {
        return load_as<Singles>(grid.cells + (lane + k) * grid.stride + first);
      };
      FourFields{of(0), of(1), of(2), of(3)}.scatter(
          [&](size_t row) FTRL_INLINE { return grid.work + row * width + lane; });
    }
    for (size_t row = 0; row < kSingles && first + row < grid.rows; ++row) {
      for (size_t lane = 0; lane < grid.lanes; lane += kSingles) {
        const auto cells = load_as<SingleBits>(grid.work + row * width + lane);
        const auto of_amounts = load_as<SingleBits>(grid.slots + lane);
        SingleBits found = of_amounts < 0 ? SingleBits(ShortWords(cells) - 1) : of_amounts;
        Singles sizes = of_amounts < 0 ? singles(1) : Singles(cells);
        const size_t kept = compact(
            (cells != 0) & (single_numbers() < static_cast<std::int32_t>(grid.lanes - lane)), found,
            sizes);
        store_as(slots + end, found);
        store(values + end, widened<0>(sizes));
        store(values + end + kLanes, widened<1>(sizes));
        end += kept;
      }
      offsets[first + row + 1] = end;
    }
  }
}

}  // namespace

const LaneKernels kLaneKernels{exported<survey_words>, exported<fill_numbers>,
                               exported<fill_categories>, exported<fill_tiles>,
                               exported<pack_lanes>};

}  // namespace ftrl::detail::FTRL_ISA
