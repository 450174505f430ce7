// Regularisers as values. What each one does is in its folder of learners/.
#include "ftrl/regularizers.hpp"

#include <algorithm>
#include <utility>

#include "parts/part_list.hpp"
#include "support/checks.hpp"

namespace ftrl {

using detail::positive;
using detail::refuse;

L2::L2(std::optional<Coordinates> center) : center_(std::move(center)) {
  detail::require_finite_entries("center", center_);
}

ElasticNet::ElasticNet(double l1_per_round, double l2_per_round)
    : l1_(detail::penalty("l1_per_round", l1_per_round)),
      l2_(detail::penalty("l2_per_round", l2_per_round)) {}

Entropy::Entropy(std::optional<Coordinates> prior) : prior_(std::move(prior)) {
  detail::require_finite_entries("prior", prior_);
  if (prior_) positive("every entry of prior", std::ranges::min(prior_->values()));
}

MirrorMap::MirrorMap(Argmin argmin, Function value, double strong_convexity, Function dual_norm)
    : argmin_(std::move(argmin)),
      value_(std::move(value)),
      strong_convexity_(positive("strong_convexity", strong_convexity)),
      dual_norm_(std::move(dual_norm)) {
  if (!argmin_ || !value_) refuse("a MirrorMap needs both argmin and value");
}

namespace detail {

template <>
std::span<const PartType<Regularizer>> part_types() {
  using List = PartList<Regularizer>;
  const auto dual_norm = [](const MirrorMap& map) {
    return map.dual_norm() ? std::optional(map.dual_norm()) : std::nullopt;
  };
  const auto make_map = [](const auto& argmin, const auto& value, double strength,
                           const auto& dual) {
    return MirrorMap(argmin, value, strength, dual.value_or(nullptr));
  };
  static const auto& kTypes = List::of(
      List::part<L2>("L2", Argument{"center", &L2::center}),
      List::part<ElasticNet>("ElasticNet", Argument{"l1_per_round", &ElasticNet::l1_per_round},
                             Argument{"l2_per_round", &ElasticNet::l2_per_round}),
      List::part<Entropy>("Entropy", Argument{"prior", &Entropy::prior}),
      List::part_made_by<MirrorMap>(make_map, "MirrorMap", Argument{"argmin", &MirrorMap::argmin},
                                    Argument{"value", &MirrorMap::value},
                                    Argument{"strong_convexity", &MirrorMap::strong_convexity},
                                    Argument{"dual_norm", dual_norm}));
  return kTypes;
}

}  // namespace detail
}  // namespace ftrl
