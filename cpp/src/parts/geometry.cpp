#include "parts/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/host.hpp"
#include "support/checks.hpp"

namespace ftrl {
namespace detail {
namespace {

/// Many equal entries all round the same way, so each addition's error is kept. A long double would
/// not do: on Apple's Arm it is a double.
double excess_over_one(std::span<const double> point) {
  double sum = -1;
  double lost = 0;
  for (const double entry : point) {
    const double next = sum + entry;
    const double taken = next - sum;
    lost += (sum - (next - taken)) + (entry - taken);
    sum = next;
  }
  return sum + lost;
}

DomainKind kind_of(const Domain& domain) {
  using enum DomainKind;
  if (cap_of(domain)) return kCappedSimplex;
  return std::visit(Match{[](const Reals&) { return kReals; }, [](const Box&) { return kBox; },
                          [](const Ball&) { return kBall; }, [](const L1Ball&) { return kL1Ball; },
                          [](const Simplex&) { return kSimplex; }},
                    domain);
}

double largest_size(const Coordinates& coordinates) {
  return std::abs(std::ranges::max(coordinates.values(), {}, [](double v) { return std::abs(v); }));
}

/// The farthest point is the vertex that fills the entries where `start` is least.
double capped_radius_about(const Region& region, Broadcast start, Broadcast anchor) {
  std::vector<size_t> order(region.dim);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return at(start, i); });
  const double cap = region.upper.first;
  const double gain = sum_over(region.dim, false, [&](size_t rank) {
    const double u = std::clamp(1 - static_cast<double>(rank) * cap, 0.0, cap);
    const double p = at(anchor, order[rank]);
    return (u - p) * (u + p - 2 * (at(start, order[rank]) - at(start, order[0])));
  });
  // A single point leaves only rounding.
  return static_cast<double>(region.dim) * cap <= 1 ? 0 : std::sqrt(std::max(gain, 0.0));
}

}  // namespace

BroadcastBuffer::BroadcastBuffer(const Coordinates& coordinates) {
  const auto values = coordinates.values();
  if (std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end()) {
    values_ = Buffer(kPadding);
    mask_ = 0;
    std::ranges::fill(values_.span(), values[0]);
  } else {
    values_ = Buffer(values.size());
    mask_ = ~size_t{0};
    std::ranges::copy(values, values_.data());
  }
}

Geometry::Geometry(const Domain& domain, size_t dim, double scale) {
  region_.kind = kind_of(domain);
  region_.dim = dim;
  region_.diameter = kInfinity;
  if (const auto* box = std::get_if<Box>(&domain)) {
    require_fit("the Box's lower", box->lower(), dim);
    require_fit("the Box's upper", box->upper(), dim);
    lower_ = BroadcastBuffer(box->lower());
    upper_ = BroadcastBuffer(box->upper());
    region_.diameter = length(dim, box->lower().is_scalar() && box->upper().is_scalar(),
                              [&](size_t i) { return box->upper()[i] - box->lower()[i]; });
  } else if (const NormBall* ball = as_ball(domain)) {
    const Coordinates center = center_of(domain);
    require_fit("the ball's center", center, dim);
    std::vector<double> scaled(center.values().begin(), center.values().end());
    for (double& entry : scaled) entry *= scale;
    center_ = BroadcastBuffer(scaled);
    region_.radius = ball->radius() * scale;
    region_.diameter = 2 * region_.radius;
  } else if (const auto cap = cap_of(domain)) {
    // dim * (1 / dim) may round to just under 1.
    if (static_cast<double>(dim) * *cap < 1 - 2 * std::numeric_limits<double>::epsilon()) {
      refuse("a Simplex needs upper >= 1 / dim, or its entries cannot add up to 1, but upper is ",
             *cap, " and dim is ", dim);
    }
    upper_ = BroadcastBuffer(*cap);
    region_.diameter = std::sqrt(2 * *cap);  // or less: |u - v|^2 <= |u|^2 + |v|^2
  } else if (region_.kind == DomainKind::kSimplex) {
    region_.diameter = std::sqrt(2.0);
  }
  region_.lower = lower_.broadcast();
  region_.upper = upper_.broadcast();
  region_.center = center_.broadcast();
}

bool Geometry::contains(std::span<const double> point, double tolerance) const {
  const Region& r = region_;
  for (size_t i = 0; i < r.dim; ++i) {
    if (!std::isfinite(point[i])) return false;
    if (point[i] < at(r.lower, i) - tolerance || point[i] > at(r.upper, i) + tolerance)
      return false;
  }
  // A point that `project` returned may be off by the rounding of its entries and of a sum.
  const double rounding =
      4 * std::numeric_limits<double>::epsilon() * std::sqrt(static_cast<double>(r.dim));
  const auto offset = [&](size_t i) { return point[i] - at(r.center, i); };
  const auto blur = [&](size_t i) { return rounding * at(r.center, i); };
  const double reach = r.radius + (tolerance + rounding * r.radius);
  if (r.kind == DomainKind::kBall) {
    return length(r.dim, false, offset) - length(r.dim, is_scalar(r.center), blur) <= reach;
  }
  if (r.kind == DomainKind::kL1Ball) {
    return sum_over(r.dim, false,
                    [&](size_t i) { return std::abs(offset(i)) - std::abs(blur(i)); }) <= reach;
  }
  if (r.kind == DomainKind::kSimplex || r.kind == DomainKind::kCappedSimplex) {
    return std::ranges::min(point) >= -tolerance &&
           std::abs(excess_over_one(point)) <= tolerance + rounding;
  }
  return true;
}

Coordinates Geometry::nearest(const Coordinates& point) const {
  const Region& r = region_;
  if (point.is_scalar() && is_scalar(r.lower) && is_scalar(r.upper) && is_scalar(r.center)) {
    if (has_coordinate_bounds()) return std::clamp(point[0], at(r.lower, 0), at(r.upper, 0));
    if (r.radius > 0 && point[0] == at(r.center, 0)) return point;
  }
  const Buffer x(r.dim);
  const Buffer work(r.dim);
  for (size_t i = 0; i < r.dim; ++i) x.data()[i] = point[i];
  common_kernels().project(r, x.data(), work.data());
  return std::vector<double>(x.data(), x.data() + r.dim);
}

double Geometry::squared_radius_about(Broadcast start, Broadcast anchor, size_t i) const {
  const double p = at(anchor, i);
  const auto gain = [&](double u) { return (u - p) * ((u - at(start, i)) + (p - at(start, i))); };
  return std::max(gain(at(region_.lower, i)), gain(at(region_.upper, i)));
}

double Geometry::radius_about(Broadcast start, Broadcast anchor) const {
  const Region& r = region_;
  if (!bounded()) return kInfinity;
  if (r.kind == DomainKind::kBox) {
    const bool equal = is_scalar(start) && is_scalar(r.lower) && is_scalar(r.upper);
    return std::sqrt(
        sum_over(r.dim, equal, [&](size_t i) { return squared_radius_about(start, anchor, i); }));
  }
  if (r.kind == DomainKind::kCappedSimplex) return capped_radius_about(r, start, anchor);
  if (r.kind != DomainKind::kBall) {
    // The farthest point is a vertex, center + v. With a = start - center and b = anchor - center,
    // its gain is |v|^2 - 2 <v, a> + <b, 2 a - b>.
    const bool simplex = r.kind == DomainKind::kSimplex;
    const double size = simplex ? 1 : r.radius;
    double reach = -kInfinity;
    const double common = sum_over(r.dim, false, [&](size_t i) {
      const double a = at(start, i) - at(r.center, i);
      const double b = at(anchor, i) - at(r.center, i);
      reach = std::max(reach, simplex ? -a : std::abs(a));
      return b * (2 * a - b);
    });
    return std::sqrt(std::max(size * (size + 2 * reach) + common, 0.0));
  }
  const double distance = length(r.dim, is_scalar(start) && is_scalar(r.center),
                                 [&](size_t i) { return at(start, i) - at(r.center, i); });
  // From outside, (distance + r)^2 - (distance - r)^2.
  return distance <= r.radius ? distance + r.radius : 2 * std::sqrt(distance * r.radius);
}

}  // namespace detail

void project(const Domain& domain, const Doubles& points, std::size_t dim, std::span<double> out) {
  using namespace detail;
  if (dim == 0 || points.size() % dim != 0) refuse("x must hold whole points, none of them empty");
  require_size("out", out.size(), points.size());
  const size_t count = points.size() / dim;
  // Near the top of the range x - center could overflow, so such a ball is shrunk first, exactly.
  const NormBall* ball = as_ball(domain);
  const bool huge =
      ball != nullptr && std::max(ball->radius(), largest_size(center_of(domain))) > 1e280;
  const double scale = huge ? 0x1p-100 : 1;
  const Geometry geometry(domain, dim, scale);

  const CommonKernels& kernel = common_kernels();
  for (size_t r = 0; r < count; ++r) {
    if (!kernel.all_finite(points.data() + r * dim, dim)) {
      refuse_row(count == 1 ? "x" : where("x", r), points.subspan(r * dim, dim));
    }
  }
  const Buffer x(dim);
  const Buffer work(dim);
  for (size_t r = 0; r < count; ++r) {
    std::copy_n(points.data() + r * dim, dim, x.data());
    if (huge) std::ranges::for_each(x.span(), [&](double& entry) { entry *= scale; });
    kernel.project(geometry.region(), x.data(), work.data());
    if (huge) std::ranges::for_each(x.span(), [&](double& entry) { entry /= scale; });
    std::copy_n(x.data(), dim, out.data() + r * dim);
  }
}

std::vector<double> project(const Domain& domain, const Doubles& point) {
  std::vector<double> out(point.size());
  project(domain, point, point.size(), out);
  return out;
}

bool contains(const Domain& domain, const Doubles& point, double tolerance) {
  if (point.empty()) detail::refuse("x must not be empty");
  return detail::Geometry(domain, point.size())
      .contains(point, detail::non_negative("tolerance", tolerance));
}

}  // namespace ftrl
