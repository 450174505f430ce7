// Domains: all that can be said without a dimension.
#include "parts/domains.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "parts/part_list.hpp"
#include "support/checks.hpp"

namespace ftrl {

using detail::positive;
using detail::refuse;

Box::Box(Coordinates lower, Coordinates upper)
    : lower_(std::move(lower)), upper_(std::move(upper)) {
  const std::size_t size = (lower_.is_scalar() ? upper_ : lower_).values().size();
  if (size == 0) refuse("lower and upper must not be empty");
  if (!upper_.is_scalar()) detail::require_size("upper, like lower,", upper_.values().size(), size);
  for (std::size_t i = 0; i < size; ++i) {
    // The difference is NaN for a NaN, and for two infinities of one sign.
    if (!(upper_[i] - lower_[i] >= 0)) {
      refuse("a Box needs lower <= upper with a finite point between them, but coordinate ", i,
             " has lower = ", lower_[i], " and upper = ", upper_[i]);
    }
  }
}

detail::NormBall::NormBall(double radius, std::optional<Coordinates> center)
    : radius_(positive("radius", radius)), center_(std::move(center)) {
  require_finite_entries("center", center_);
}

Simplex::Simplex(std::optional<double> upper) : upper_(upper) {
  if (upper && !(*upper > 0)) refuse("upper must be positive, but is ", *upper);
}

namespace detail {

template <>
std::span<const PartType<Domain>> part_types() {
  using List = PartList<Domain>;
  const Argument radius{"radius", &NormBall::radius};
  const Argument center{"center", &NormBall::center};
  static const auto& kTypes = List::of(
      List::part<Reals>("Reals"),
      List::part<Box>("Box", Argument{"lower", &Box::lower}, Argument{"upper", &Box::upper}),
      List::part<Ball>("Ball", radius, center), List::part<L1Ball>("L1Ball", radius, center),
      List::part<Simplex>("Simplex", Argument{"upper", &Simplex::upper}));
  return kTypes;
}

const NormBall* as_ball(const Domain& domain) {
  if (const auto* ball = std::get_if<Ball>(&domain)) return ball;
  return std::get_if<L1Ball>(&domain);
}

std::optional<double> cap_of(const Domain& domain) {
  const auto* simplex = std::get_if<Simplex>(&domain);
  return simplex != nullptr && simplex->upper().value_or(1) < 1 ? simplex->upper() : std::nullopt;
}

Coordinates center_of(const Domain& domain) {
  const NormBall* ball = as_ball(domain);
  return ball == nullptr ? Coordinates(0.0) : ball->center().value_or(0.0);
}

bool is_bounded(const Domain& domain) {
  const auto finite = [](const Coordinates& bounds) {
    return std::ranges::none_of(bounds.values(), [](double bound) { return std::isinf(bound); });
  };
  return std::visit(
      Match{[](const Reals&) { return false; },
            [&](const Box& box) { return finite(box.lower()) && finite(box.upper()); },
            [](const NormBall&) { return true; }, [](const Simplex&) { return true; }},
      domain);
}

void require_bounded(const Domain& domain, std::string_view what, std::string_view instead) {
  if (is_bounded(domain)) return;
  refuse(what, " does not go with the unbounded domain ", name_of(domain),
         "; use a bounded domain, or ", instead, " instead");
}

void require_within_limits(const Domain& domain) {
  std::visit(Match{[](const Box& box) {
                     require_within_limit("a bound of the Box (inf means none)", box.lower());
                     require_within_limit("a bound of the Box (inf means none)", box.upper());
                   },
                   [](const NormBall& ball) { within_limit("radius", ball.radius()); },
                   [](const Reals&) {}, [](const Simplex&) {}},
             domain);
  require_within_limit("center", center_of(domain));
}

}  // namespace detail
}  // namespace ftrl
