// The learners. Each is a way to construct a Learner; 1 <= dim < 2^31.
#pragma once

#include <cstddef>
#include <limits>
#include <variant>
#include <vector>

#include "ftrl/learner.hpp"
#include "ftrl/rates.hpp"
#include "ftrl/regularizers.hpp"
#include "ftrl/snapshot.hpp"

namespace ftrl {

struct FTRLOptions {
  Rate eta = Adaptive();
  Regularizer regularizer = L2();
  bool average = false;  ///< keep the mean action, for `average_action`
  /// Below 1, G and the regret are multiplied by it after each round, so that the past fades. For
  /// L2 and Entropy, at a constant or Adaptive rate. `regret` and its bound are then discounted
  /// too.
  double discount = 1.0;
};

/// Follow the regularised leader: plays the minimiser over the domain of <G, x> + R(x) / eta.
///
///     ftrl::FTRL learner(8, ftrl::Ball(1.0), {.eta = 0.1});
class FTRL : public Learner {
 public:
  explicit FTRL(std::size_t dim, Domain domain = Reals(), FTRLOptions options = {});
};

/// Follow the leader on a bounded domain: plays the minimiser of <G, x>; of several, the one
/// nearest to `start`, which is by default a ball's centre, or the origin. Its regret can grow
/// linearly.
class FTL : public Learner {
 public:
  FTL(std::size_t dim, Domain domain);
  FTL(std::size_t dim, Domain domain, Coordinates start);
};

/// Online gradient descent with greedy projection: x <- Proj(x - eta_t g). The first action is the
/// projection of `start`, which is by default a ball's centre, or the origin.
///
/// Under Entropy it is mirror descent on the simplex: x is multiplied by exp(-eta_t g), and
/// normalised. The first action is then the regulariser's minimiser.
class OGD : public Learner {
 public:
  OGD(std::size_t dim, Domain domain, Rate eta = Adaptive());
  OGD(std::size_t dim, Domain domain, Rate eta, Coordinates start);
  OGD(std::size_t dim, Domain domain, Rate eta, Regularizer regularizer);
};

/// For mu-strongly convex losses: follows the leader of their quadratic lower bounds. `regret` is
/// that of the bounds, which is never below the true one, and grows logarithmically.
class StronglyConvexFTL : public Learner {
 public:
  StronglyConvexFTL(std::size_t dim, Domain domain, double mu);
};

/// A round receives an observation z, and costs |x - z|^2 / 2. Plays the projected running mean;
/// a finite eta adds the regulariser |x|^2 / (2 eta). `regret` is the true, quadratic one.
class QuadraticFTL : public Learner {
 public:
  explicit QuadraticFTL(std::size_t dim, Domain domain = Reals(),
                        double eta = std::numeric_limits<double>::infinity());
};

/// A std::variant that also takes weights of any type of number.
struct ProximalStart : std::variant<std::monostate, std::vector<double>, SparseWeights, Snapshot> {
  using variant::variant;
  template <detail::NumberRange Range>
    requires(!std::same_as<Range, std::vector<double>>)
  ProximalStart(const Range& weights) : variant(detail::copy_as_doubles(weights)) {}
};

struct ProximalOptions {
  double alpha = 0.1;  ///< a coordinate's rate is alpha / (beta + sqrt(its squared gradients))
  double beta = 1.0;
  double l1 = 0.0;  ///< l1 |x|_1 + l2 |x|^2 / 2 is charged once, not every round
  double l2 = 0.0;
  bool fit_intercept = false;  ///< unpenalised, and learned by `learn`
  bool track_regret = false;   ///< keep G and the certificate; not with an intercept
  /// Below 1, each non-zero gradient first multiplies its coordinate's sqrt(n) by this. The weight
  /// stays, and the rate stops falling, which suits data that drifts.
  double rate_decay = 1.0;
  /// The first action: `dim` weights, or what `nonzero` returns. Its indices may be unsorted, and
  /// repeats add up. A snapshot gives its intercept too.
  ProximalStart start{};
};

/// Algorithm 1 of McMahan et al. (2013), on the reals. A round costs O(non-zeros), and the state
/// takes 16 bytes a column.
class FTRLProximal : public Learner {
 public:
  explicit FTRLProximal(std::size_t dim, const ProximalOptions& options = {});
  [[nodiscard]] Snapshot snapshot() const { return Snapshot(*this); }
};

}  // namespace ftrl
