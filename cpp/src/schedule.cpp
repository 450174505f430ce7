#include "schedule.hpp"

#include <cmath>
#include <numbers>

#include "checks.hpp"
#include "ftrl/bounds.hpp"

namespace ftrl::detail {
namespace {

void require_within_limit(std::string_view name, const Coordinates& coordinates) {
  for (const double value : coordinates.values()) within_limit(name, value);
}

}  // namespace

Settings validated(Settings settings) {
  valid_dim(settings.dim);
  std::visit(Match{[](const Box& box) {
                     require_within_limit("a bound of the Box (inf means none)", box.lower());
                     require_within_limit("a bound of the Box (inf means none)", box.upper());
                   },
                   [](const NormBall& ball) { within_limit("radius", ball.radius()); },
                   [](const Reals&) {}},
             settings.domain);
  require_within_limit("center", center_of(settings.domain));
  if (const auto& center = std::get<L2>(settings.regularizer).center()) {
    require_fit("the center of L2", *center, settings.dim);
    require_within_limit("center", *center);
  }
  if (const double* eta = std::get_if<double>(&settings.eta)) positive("eta", *eta);
  return settings;
}

Schedule make_schedule(const Settings& settings, const Geometry& geometry, Spread start,
                       Spread anchor) {
  double radius = geometry.radius_about(start, anchor);
  if (radius == 0) radius = 1;  // a single point, on which every rate plays the same
  const auto of = [](RateKind kind, double scale) { return Schedule{kind, scale, nullptr, 0}; };
  return std::visit(
      Match{[&](double eta) { return of(RateKind::kConstant, eta); },
            [&](const Tuned& rate) {
              if (!geometry.bounded()) {
                refuse("Tuned needs a bounded domain; use a float or Adaptive instead");
              }
              return of(RateKind::kConstant,
                        bounds::tuned_eta(radius, rate.gradient_bound(), rate.horizon()));
            },
            [&](const Adaptive& rate) {
              return of(
                  RateKind::kSolo,
                  rate.scale().value_or(geometry.bounded() ? radius / std::numbers::sqrt2 : 1));
            }},
      settings.eta);
}

}  // namespace ftrl::detail
