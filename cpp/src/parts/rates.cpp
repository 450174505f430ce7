#include "parts/rates.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "ftrl/bounds.hpp"
#include "parts/part_list.hpp"
#include "support/checks.hpp"

namespace ftrl {

using detail::positive;
using detail::refuse;

namespace detail {
namespace {

/// eta_t of the user's Rates, which follows `previous`.
double next_rate(std::uint64_t t, double eta, double previous) {
  if (!std::isfinite(eta) || eta <= 0) {
    refuse("the values of Rates must be positive and finite, but at t = ", t, " it is ", eta);
  }
  if (eta > previous) {
    refuse("the values of Rates must be non-increasing, but at t = ", t, " they rise from ",
           previous, " to ", eta);
  }
  return eta;
}

/// On a single point every rate plays the same, so any positive size will do.
double or_one(double size) { return size > 0 ? size : 1; }

Schedule scheduled(RateKind kind, double scale) {
  return {kind, positive("the rate that these settings give", scale), nullptr, 0};
}

}  // namespace
}  // namespace detail

Tuned::Tuned(std::int64_t horizon, double gradient_bound)
    : horizon_(horizon), gradient_bound_(positive("gradient_bound", gradient_bound)) {
  if (horizon < 1) refuse("horizon must be at least 1, but is ", horizon);
}

InverseSqrt::InverseSqrt(double scale) : scale_(positive("scale", scale)) {}

Doubling::Doubling(double gradient_bound)
    : gradient_bound_(positive("gradient_bound", gradient_bound)) {}

detail::ScaleFreeRate::ScaleFreeRate(std::optional<double> scale) : scale_(scale) {
  if (scale) within_limit("scale", positive("scale", *scale));
}

Rates::Rates(std::vector<double> values) : values_(std::move(values)) {
  if (values_.empty()) refuse("values must not be empty");
  for (std::size_t i = 0; i < values_.size(); ++i) {
    detail::next_rate(i + 1, values_[i], values_[i == 0 ? 0 : i - 1]);
  }
}

Rates::Rates(Function function) : function_(std::move(function)) {
  if (!function_) refuse("the function of Rates must not be empty");
}

namespace detail {

template <>
std::span<const PartType<Rate>> part_types() {
  using List = PartList<Rate>;
  const Argument scale{"scale", &ScaleFreeRate::scale};
  const auto values = [](const Rates& rates) {
    return rates.function() ? RateValues(rates.function()) : RateValues(rates.values());
  };
  const auto make_rates = [](const RateValues& given) {
    return std::visit([](const auto& either) { return Rates(either); }, given);
  };
  static const auto& kTypes = List::of(
      List::part<double>("float", Argument{"eta", std::identity{}}),
      List::part<Tuned>("Tuned", Argument{"horizon", &Tuned::horizon},
                        Argument{"gradient_bound", &Tuned::gradient_bound}),
      List::part<InverseSqrt>("InverseSqrt", Argument{"scale", &InverseSqrt::scale}),
      List::part<Doubling>("Doubling", Argument{"gradient_bound", &Doubling::gradient_bound}),
      List::part<Adaptive>("Adaptive", scale), List::part<AdaGrad>("AdaGrad", scale),
      List::part_made_by<Rates>(make_rates, "Rates", Argument{"values", values}));
  return kTypes;
}

bool is_constant(const Rate& rate) { return is<double, Tuned>(rate); }
bool is_sequence(const Rate& rate) { return is<double, InverseSqrt, Rates>(rate); }

double solo_scale(double radius) {
  return radius < kInfinity ? or_one(radius) / std::numbers::sqrt2 : 1;
}

RateBasis euclidean_basis(double radius) {
  return {or_one(radius), or_one(radius), RateKind::kSolo, solo_scale(radius), 1};
}

Schedule make_schedule(const Rate& rate, const RateBasis& basis, FirstResults& results) {
  using enum RateKind;
  return std::visit(
      Match{[](double eta) {
              if (eta == kInfinity)
                refuse("eta must be finite; to follow the leader with no regulariser, use FTL");
              return scheduled(kConstant, positive("eta", eta));
            },
            [&](const Tuned& tuned) {
              return scheduled(kConstant,
                               bounds::tuned_eta(basis.tuned_radius, tuned.gradient_bound(),
                                                 static_cast<double>(tuned.horizon())));
            },
            [](const InverseSqrt& falling) { return scheduled(kInverseSqrt, falling.scale()); },
            [&](const Doubling& doubling) {
              return scheduled(kConstant, basis.doubling_radius / doubling.gradient_bound());
            },
            [&](const Adaptive& adaptive) {
              return scheduled(basis.adaptive_kind,
                               adaptive.scale().value_or(basis.default_scale) * basis.scale_unit);
            },
            [](const AdaGrad&) { return scheduled(kConstant, 1); },
            [&](const Rates& rates) {
              if (!rates.function())
                return Schedule{kTable, 1, rates.values().data(), rates.values().size()};
              const double first = results.number([&] { return rates.function()(1); });
              return scheduled(kConstant, next_rate(1, first, kInfinity));
            }},
      rate);
}

void ask_for_rate(const Rate& rate, std::uint64_t t, Core& core) {
  if (holds_function(rate))
    core.schedule.scale = next_rate(t, std::get<Rates>(rate).function()(t), core.totals.eta);
}

}  // namespace detail
}  // namespace ftrl
