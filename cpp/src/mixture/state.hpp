// A mixture as its kernels see it.
//
// At rest its state is packed: some numbers, then arrays with an entry for each expert, and no
// padding. That is what a Panel keeps for each series, and what is saved. Kernels open it into a
// workspace, play there, and close it again, so a call that is not closed changes nothing.
#pragma once

#include "kernels/interface.hpp"

namespace ftrl::detail::mixing {

/// The places of the numbers that every rule has. Counts are held as doubles too.
enum Number : std::uint8_t {
  kRounds,
  kLoss,
  kUpdates,  // the outcomes used
  kGain,     // what a scale-free rule multiplies regrets by, so that their squares fit a double
  kSharedNumbers
};
constexpr double kFirstGain = 0x1p700, kMostGain = 0x1p800;

/// The default rule's ensemble has this many forms of ML-Poly.
constexpr size_t kMembers = 5;

/// The default rule's numbers, after those of its ensemble.
enum DefaultNumber : std::uint8_t {
  kEnsembleNumbers = 16,
  kLead = kEnsembleNumbers,  // the sum of the ensemble's gains over the simple weights
  kLeadSquares,
  kLeadUnit,    // a fading maximum of the experts' range
  kSimpleLoss,  // the mixture's own, over the rounds that the simple weights counted
  kSimpleRounds,
  kUsual,        // a fading maximum of the errors, and of the experts' range
  kUsualError,   // one of the errors alone, which takes in a wild one much sooner
  kWidest,       // the experts' widest disagreement so far, or kNoPast
  kLastOutcome,  // unless it was wild
  kDisputed,     // 1 if that outcome's round had a wild range
  kDefaultNumbers
};
/// It has so many arrays after its ensemble's.
constexpr size_t kDefaultArrays = 3;
constexpr double kNoPast = -1;
/// A forecast is wild if it is this many times as far out as the experts ever disagreed.
constexpr double kWildForecast = 10;

/// Sets the confidence of each expert that is wild to 0. `numbers` are the default rule's. In a
/// dispute, `borne_out` is 1 for each expert that was near the last outcome. `scratch` has room for
/// an entry for each expert.
void leave_out_wild(const double* numbers, const double* borne_out, size_t dim,
                    const double* forecasts, double* confidences, double* scratch);

/// A workspace has this room for the numbers, and for two short arrays with an entry for each
/// member. Then come padded arrays: the state's, and scratch.
constexpr size_t kNumberRoom = 6 * kPadding;
constexpr size_t kScratchArrays = 4;

struct Mixing {
  size_t dim;
  size_t stride;  // from one array of a workspace to the next
  Labels loss;    // with no arrays
  double eta, share;
};

struct Hull {
  double low, high;
};

/// What was forecast in one round. A ticket is as much of this as its rule needs, the experts'
/// forecasts with 0 for the absent, and their confidences, with 0 for the wild too.
struct Issued {
  double forecast;  // NaN if no expert was awake
  double squares;   // of the experts' forecasts
  double updates;   // kUpdates at the time
  // For the default rule:
  double members[kMembers];
  double ensemble, simple;  // the two forecasts that it blends
  double range;             // of the forecasts that it kept
  Hull offered;             // the wild ones too
};
constexpr size_t kPlainIssued = 3, kWholeIssued = sizeof(Issued) / sizeof(double);

struct ForecastRows {
  const double* forecasts;
  const double* awake;  // may be null
  size_t awake_step;    // dim, or 0 if one row serves all
  const double* y;      // may be null
  size_t count;
};

/// Where a call writes. Any may be null.
struct ForecastSinks {
  double *predictions, *losses, *weights;
  double* ticket;  // for one row
};

struct MixtureKernels {
  size_t numbers, arrays;  // in a packed state
  size_t issued;           // the numbers at the head of a ticket
  /// Writes what is not 0 at round 0.
  void (*start)(size_t dim, double* packed);
  void (*open)(const Mixing&, const double* packed, double* work);
  void (*close)(const Mixing&, double* work, double* packed);
  /// Forecasts each row, and with `learns` uses its outcome at once. A row with an outcome counts
  /// as a round, even if that is NaN. Returns the number of rows done, and stops before one that is
  /// bad.
  size_t (*play)(const Mixing&, double* work, const ForecastRows&, const ForecastSinks&,
                 bool learns);
  /// Uses the outcome of a ticket on which some expert was awake, and returns its loss.
  double (*resolve)(const Mixing&, double* work, const double* ticket, double y);
  void (*certify)(const Mixing&, double* work, double* regret, double* bound);
};

/// A confidence above 0 counts as at least this, so that its products keep their digits.
constexpr double kLeastConfidence = 1e-30;
constexpr double kMostForecast = 1e100;
/// Under the Poisson loss a forecast is the logarithm of a mean, and that must not pass 1e100.
constexpr double kMostLogMean = 230;

}  // namespace ftrl::detail::mixing

namespace ftrl::detail {

FTRL_DECLARE_KERNELS(mixing::MixtureKernels, kMLPolyKernels)
FTRL_DECLARE_KERNELS(mixing::MixtureKernels, kBoaKernels)
FTRL_DECLARE_KERNELS(mixing::MixtureKernels, kFixedShareKernels)
FTRL_DECLARE_KERNELS(mixing::MixtureKernels, kDefaultRuleKernels)

}  // namespace ftrl::detail
