// Projections and leaders on the simplex and the L1 ball.
#pragma once

#include "kernels/interface.hpp"
#include "simd/loops.hpp"

namespace ftrl::detail::FTRL_ISA {

/// v -> max(v - tau, 0). tau is in three parts, largest first, so that no digits are lost to it.
struct Threshold {
  double top, level, correction;
  FTRL_INLINE Vec operator()(Vec v) const { return max(v - top - level - correction, Vec{}); }
};

FTRL_INLINE inline size_t count_lanes(unsigned lanes) {
  // A nibble for each four bits holds their count; baseline x86 has no instruction for it.
  constexpr std::uint64_t kCounts = 0x4332322132212110;
  return kLanes > 2 ? static_cast<size_t>(__builtin_popcount(lanes))
                    : (kCounts >> (4 * lanes)) & 15U;
}

/// The threshold under which the entries of value(position) add up to `mass`.
///
/// Newton's method from below (Michelot's algorithm): a pass drops the entries under the level, and
/// raises it until the others fit. Long rows keep only the survivors, so the passes shrink.
template <class S, class Value>
FTRL_INLINE inline Threshold find_threshold(S shape, double mass, double* work, Value&& value) {
  Threshold t{shape.maximum(value), -mass, 0};
  size_t kept = 0;
  Vec excess{};
  const auto sift = [&](Vec v) FTRL_INLINE {
    const unsigned survivors = above(v, splat(t.level));
    if constexpr (S::kVectors == 0) store_lanes(work + kept, v, survivors);
    kept += count_lanes(survivors);
    excess += max(v - t.level, Vec{});
  };
  for (size_t before = 0;; before = kept, t.level += t.correction) {
    kept = 0;
    excess = Vec{};
    if (S::kVectors > 0 || before == 0) {
      shape.each([&](auto at) FTRL_INLINE { sift(at.pad(value(at) - t.top, -kInfinity)); });
    } else {
      AnyShape(before).each([&](auto at) FTRL_INLINE { sift(at.pad(at.get(work), -kInfinity)); });
    }
    t.correction = kept == 0 ? 0 : (total(excess) - mass) / static_cast<double>(kept);
    if (kept <= 1 || t.correction <= 0 || (before != 0 && kept >= before)) return t;
  }
}

template <class S>
FTRL_INLINE inline void project_in_place(S shape, DomainKind kind, Broadcast center, double radius,
                                         double* x, double* work) {
  if (kind == DomainKind::kSimplex) {
    const Threshold cut = find_threshold(shape, 1, work, reading(x));
    shape.each([&](auto at) FTRL_INLINE { at.set(x, at.pad(cut(at.get(x)), 0)); });
    return;
  }
  const auto offset = [&](auto at) FTRL_INLINE { return at.get(x) - at.get(center); };
  const auto size = [&](auto at) FTRL_INLINE { return abs(offset(at)); };
  if (shape.sum(size) <= radius) return;
  const Threshold cut = find_threshold(shape, radius, work, size);
  shape.each([&](auto at) FTRL_INLINE {
    at.set(x, at.pad(at.get(center) + with_sign(cut(size(at)), offset(at)), 0));
  });
}

/// Works in place on x. This and `lead_on_face` are too long to inline into every update.
[[gnu::noinline]] inline void project_on_polytope(size_t dim, DomainKind kind, Broadcast center,
                                                  double radius, double* x, double* work) {
  with_shape<kUnrolledVectors>(
      dim, [&](auto shape) FTRL_INLINE { project_in_place(shape, kind, center, radius, x, work); });
}

/// x holds G, and `best` is the largest of -G on the simplex, or of |G| on the L1 ball. The leader
/// is the projection of `start` on the face of the coordinates that reach it.
template <bool Simplex>
[[gnu::noinline]] void lead_on_face(size_t dim, Broadcast center, double radius, Broadcast start,
                                    double best, double* x, double* work) {
  const AnyShape shape(dim);
  const auto score = [&](auto at) FTRL_INLINE {
    return at.pad(Simplex ? -at.get(x) : abs(at.get(x)), -kInfinity);
  };
  const auto sign = [&](auto at) FTRL_INLINE {
    return Simplex ? splat(1) : with_sign(splat(1), -at.get(x));
  };
  const auto place = [&](auto&& weight) FTRL_INLINE {
    shape.each([&](auto at) FTRL_INLINE { at.set(x, at.get(center) + sign(at) * weight(at)); });
  };
  size_t behind = 0;
  size_t lanes = 0;
  shape.each([&](auto at) FTRL_INLINE {
    behind += count_lanes(above(splat(best), score(at)));
    lanes += kLanes;
  });
  if (lanes - behind == 1) {
    place([&](auto at) FTRL_INLINE { return score(at) == best ? splat(radius) : Vec{}; });
    return;
  }
  const auto value = [&](auto at) FTRL_INLINE {
    return score(at) == best ? sign(at) * (at.get(start) - at.get(center)) : splat(-kInfinity);
  };
  const Threshold cut = find_threshold(shape, radius, work, value);
  place([&](auto at) FTRL_INLINE { return cut(value(at)); });
}

}  // namespace ftrl::detail::FTRL_ISA
