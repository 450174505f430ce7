// Projections and leaders. Each takes its argument as a function of the position, called once
// per vector, so that an update can update its state in the same pass.
#pragma once

#include "kernels/capped_simplex.hpp"
#include "kernels/lookahead.hpp"
#include "kernels/polytopes.hpp"

namespace ftrl::detail::FTRL_ISA {

/// -soft(v, threshold): exactly 0 within the threshold.
template <class V>
FTRL_INLINE inline V shrunk_negative(V v, V threshold) {
  return clip(v, -threshold, threshold) - v;
}

/// Whether the region constrains each coordinate apart from the others, or not at all.
FTRL_INLINE inline bool has_coordinate_bounds(const Region& region) {
  return region.kind == DomainKind::kReals || region.kind == DomainKind::kBox;
}

FTRL_INLINE inline bool is_simplex(const Region& region) {
  return region.kind == DomainKind::kSimplex || region.kind == DomainKind::kCappedSimplex;
}

/// Whether a sum of squares has all its digits, and so has its product with a radius.
FTRL_INLINE inline bool in_range(double squares) { return squares > 1e-200 && squares < 1e200; }

/// Moves x to centre + radius * v / |v|, v = x - from, unless |v| <= reach. Right at any scale.
[[gnu::noinline, gnu::cold]] inline bool to_sphere(size_t dim, Broadcast center, double radius,
                                                   Broadcast from, double reach, double* x) {
  const AnyShape shape(dim);
  const auto offset = [&](auto at) FTRL_INLINE { return at.get(x) - at.get(from); };
  const double largest = shape.maximum([&](auto at) FTRL_INLINE { return abs(offset(at)); });
  if (largest == 0) return false;
  const auto scaled = [&](auto at) FTRL_INLINE { return offset(at) / largest; };
  const double length = sqrt(shape.sum_of_squares(scaled));
  if (length <= reach / largest) return false;
  shape.each([&](auto at)
                 FTRL_INLINE { at.set(x, at.get(center) + scaled(at) / length * radius); });
  return true;
}

/// The same about a region's centre. A short row goes through a copy, so that it can stay in
/// registers.
template <class S>
FTRL_INLINE inline bool to_sphere(S shape, const Region& region, Broadcast from, double reach,
                                  double* x) {
  if constexpr (S::kVectors == 0) {
    return to_sphere(region.dim, region.center, region.radius, from, reach, x);
  } else {
    double copy[S::kVectors * kLanes];
    shape.each([&](auto at) FTRL_INLINE { at.set(copy, at.get(x)); });
    const bool moved = to_sphere(region.dim, region.center, region.radius, from, reach, copy);
    shape.each([&](auto at) FTRL_INLINE { at.set(x, at.get(copy)); });
    return moved;
  }
}

template <class S, class Point>
FTRL_INLINE inline void project_on_ball(S shape, const Region& region, auto&& target,
                                        Point&& point) {
  double* x = target.array;
  const double squares = shape.sum_of_squares([&](auto at) FTRL_INLINE {
    const Vec v = point(at);
    at.set(x, v);
    return v - at.get(region.center);
  });
  const double limit = region.radius * region.radius;
  if (!in_range(limit) || !(squares < 1e200)) {
    to_sphere(shape, region, region.center, region.radius, x);
  } else if (squares > limit) {
    const Vec shrink = splat(region.radius / sqrt(squares));
    target.finish(shape, [&](auto at) FTRL_INLINE {
      const Vec center = at.get(region.center);
      return fma(at.get(x) - center, shrink, center);
    });
  }
}

/// x = the point of the region nearest to point(position).
template <class S, class Point>
FTRL_INLINE inline void project(S shape, const Region& region, auto&& target, double* work,
                                Point&& point) {
  double* x = target.array;
  switch (region.kind) {
    case DomainKind::kReals:
    case DomainKind::kBox:
      return target.finish(shape, [&](auto at) FTRL_INLINE {
        return clip(point(at), at.get(region.lower), at.get(region.upper));
      });
    case DomainKind::kBall:
      return project_on_ball(shape, region, target, point);
    case DomainKind::kL1Ball:
    case DomainKind::kSimplex:
    case DomainKind::kCappedSimplex:
      shape.each(storing(x, point));
      if (region.kind == DomainKind::kCappedSimplex)
        return project_on_capped_simplex(region.dim, region.upper.first, x, work);
      return project_on_polytope(region.dim, region.kind, region.center, region.radius, x, work);
  }
  __builtin_unreachable();
}

template <class S, class Sum>
FTRL_INLINE inline void lead_on_ball(S shape, const Region& region, Broadcast start, auto&& target,
                                     Sum&& sum) {
  double* x = target.array;
  const double squares = shape.sum_of_squares(storing(x, sum));
  if (in_range(squares)) {
    const Vec stretch = splat(-region.radius / sqrt(squares));
    target.finish(
        shape, [&](auto at) FTRL_INLINE { return fma(at.get(x), stretch, at.get(region.center)); });
    return;
  }
  shape.each([&](auto at) FTRL_INLINE { at.set(x, -at.get(x)); });
  if (!to_sphere(shape, region, kZeros, 0, x)) {
    project_on_ball(shape, region, Target{x}, [&](auto at) FTRL_INLINE { return at.get(start); });
  }
}

/// x = the minimiser of <sum(position), u> over the region that is nearest to `start`.
template <class S, class Sum>
FTRL_INLINE inline void lead(S shape, const Region& region, Broadcast start, auto&& target,
                             double* work, Sum&& sum) {
  double* x = target.array;
  switch (region.kind) {
    case DomainKind::kReals:
    case DomainKind::kBox:
      return target.finish(shape, [&](auto at) FTRL_INLINE {
        const Vec g = sum(at);
        const Vec lower = at.get(region.lower);
        const Vec upper = at.get(region.upper);
        return g > 0 ? lower : (g < 0 ? upper : clip(at.get(start), lower, upper));
      });
    case DomainKind::kBall:
      return lead_on_ball(shape, region, start, target, sum);
    case DomainKind::kSimplex:
      return lead_on_face<true>(region.dim, region.center, 1, start,
                                -shape.minimum(storing(x, sum)), x, work);
    case DomainKind::kCappedSimplex:
      shape.each([&](auto at) FTRL_INLINE { at.set(x, -sum(at)); });
      return lead_on_capped_simplex(region.dim, region.upper.first, start, x, work);
    case DomainKind::kL1Ball: {
      const double best =
          shape.maximum([&](auto at) FTRL_INLINE { return abs(storing(x, sum)(at)); });
      if (best > 0)
        return lead_on_face<false>(region.dim, region.center, region.radius, start, best, x, work);
      shape.each([&](auto at) FTRL_INLINE { at.set(x, at.get(start)); });
      return project_on_polytope(region.dim, region.kind, region.center, region.radius, x, work);
    }
  }
  __builtin_unreachable();
}

}  // namespace ftrl::detail::FTRL_ISA
