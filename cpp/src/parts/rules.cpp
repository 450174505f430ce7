#include "ftrl/mixture.hpp"
#include "parts/part_list.hpp"
#include "support/checks.hpp"

namespace ftrl {

using namespace detail;

rules::FixedShare::FixedShare(double eta, double share)
    : eta_(rate_scale("eta", eta)), share_(share) {
  if (!(share == 0 || (share >= 1 / kLimit && share <= 1)))
    refuse("share must be 0, or from 1e-100 to 1, but is ", share);
}

template <>
std::span<const PartType<MixingRule>> detail::part_types() {
  using namespace rules;
  using List = PartList<MixingRule>;
  static const auto& kTypes =
      List::of(List::part<MLPoly>("MLPoly"), List::part<BOA>("BOA"),
               List::part<FixedShare>("FixedShare", Argument{"eta", &FixedShare::eta},
                                      Argument{"share", &FixedShare::share}));
  return kTypes;
}

}  // namespace ftrl
