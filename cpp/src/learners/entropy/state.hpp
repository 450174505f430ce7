#pragma once

#include "kernels/replay.hpp"

namespace ftrl::detail {

constexpr size_t kSeriesTerms = 9;
constexpr double kLeastSlowDiscount = 0.99;

struct EntropyState : Core {
  Broadcast log_prior;  // less its largest entry
  double* hint;         // the guess that the action was made with
  double log_mass;      // ln of the sum of exp(log_prior)

  // For a constant rate under a discount gamma: see DiscountedEntropyUpdate.
  double discount;
  bool fades_slowly;            // the prior is uniform, and `series` is accurate
  double series[kSeriesTerms];  // of exp((1 / gamma - 1) x)
  // For each round of the stretch. The sums lack factors, which take `shift` from the logarithms.
  double *mass_before, *mass_after, *shift;
};

FTRL_DECLARE_KERNELS(LearnerKernels, kConstantHedgeKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kDiscountedHedgeKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kHedgeKernels)
FTRL_DECLARE_KERNELS(LearnerKernels, kHintedHedgeKernels)

FTRL_DECLARE_KERNELS(CurveFormula, kLeaderCurves)
FTRL_DECLARE_KERNELS(CurveFormula, kTelescopedLeaderCurves)
FTRL_DECLARE_KERNELS(CurveFormula, kTelescopedComparatorCurves)

}  // namespace ftrl::detail
