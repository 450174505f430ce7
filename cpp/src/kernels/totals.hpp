// The scalar side of a round: rates and the certificate. The templates take one round or a vector
// of rounds and give the same bits for both.
#pragma once

#include "kernels/interface.hpp"
#include "simd/loops.hpp"

namespace ftrl::detail::FTRL_ISA {

/// kPrefetchBytes for one long row at a time. From further off, it would push the learner's arrays
/// out of the nearest cache. The CPUs with the widest vectors have more of that, and read faster.
constexpr size_t kNearPrefetchBytes = kLanes == 8 ? kPrefetchBytes : 2048;

/// A count of rounds. It fits a signed integer, which converts without a branch.
FTRL_INLINE inline double as_double(std::uint64_t rounds) {
  return static_cast<double>(static_cast<std::int64_t>(rounds));
}

/// SOLO: scale / sqrt(S).
template <class V>
FTRL_INLINE inline V solo_rate(V scale, V sum) {
  return over_root(scale, max(sum, like(sum, kLeastRateSum)));
}

template <class V>
FTRL_INLINE inline V inverse_sqrt_rate(double scale, V round) {
  return over_root(like(round, scale), round);
}

/// eta_t, for t = round >= 1.
FTRL_INLINE inline double rate_at(const Schedule& schedule, std::uint64_t round, double rate_sum) {
  if (schedule.kind == RateKind::kConstant) return schedule.scale;
  if (schedule.kind == RateKind::kSolo) return solo_rate(schedule.scale, rate_sum);
  if (schedule.kind == RateKind::kInverseSqrt) {
    return inverse_sqrt_rate(schedule.scale, as_double(round));
  }
  if (schedule.kind == RateKind::kAdaHedge) return schedule.scale / rate_sum;
  const std::uint64_t place = round - schedule.first;
  return schedule.scale * schedule.table[(place < schedule.length ? place : schedule.length) - 1];
}

FTRL_INLINE inline bool is_discounted(const Core& core) {
  return core.discounting.weights != nullptr;
}
/// Under a discount, the weight of the round that follows `rounds` others.
FTRL_INLINE inline double next_weight(const Core& core, std::uint64_t rounds) {
  return core.discounting.weights[rounds - core.discounting.first];
}
/// Whether the host has work to do after the next round, so that `step` must leave it to the host.
FTRL_INLINE inline bool ends_stretch(const Core& core) {
  return core.totals.rounds + 1 == core.discounting.end;
}

/// min(eta |g|^2 / 2, D |g|). The second arm is rare, so its root is taken only on demand.
template <class V>
FTRL_INLINE inline V stability_term(V eta, V squares, double diameter) {
  const V quadratic = 0.5 * eta * squares;
  const V limit = like(eta, 2 * diameter * diameter);
  if (above(quadratic * eta, limit) == 0) [[likely]]
    return quadratic;
  return quadratic * eta > limit ? diameter * sqrt(squares) : quadratic;
}

/// Adds the lanes of `first` and `second`, one round after the other, to two running totals.
/// `seconds`, if given, gets the second total after each round.
FTRL_INLINE inline void add_in_order(Pair& totals, Vec first, Vec second,
                                     double* seconds = nullptr) {
  const Vec terms[2]{evens<1>(first, second), odds<1>(first, second)};
  Pair after[kLanes];
  unrolled<kLanes>([&](size_t k)
                       FTRL_INLINE { after[k] = totals += pair_in(terms[k % 2], k / 2); });
  if (seconds != nullptr) [[unlikely]]
    unrolled<kLanes>([&](size_t k) FTRL_INLINE { seconds[k] = after[k][1]; });
}

/// Adds the term of one round, or those of a vector of rounds in order.
FTRL_INLINE inline void add_in_order(double& total, double term) { total += term; }
FTRL_INLINE inline void add_in_order(double& total, Vec terms) {
  Pair totals{total, 0};
  add_in_order(totals, terms, terms);
  total = totals[0];
}

/// What a round adds to the totals of every learner.
struct Round {
  double loss, linear, squares;
};

/// Gives a round its weight under a discount. Its gradient is factor * row.
FTRL_INLINE inline void weigh_round(double weight, Round& round, double& factor) {
  factor *= weight;
  round.linear *= weight;
  round.squares *= weight * weight;
}

FTRL_INLINE inline void count_round(Totals& totals, const Round& round) {
  ++totals.rounds;
  totals.loss += round.loss;
  totals.linear += round.linear;
  totals.squares += round.squares;
}

/// Notes what the bound needs of round r.
FTRL_INLINE inline void note_bound(Journal& journal, size_t r, const Totals& totals) {
  journal.stability[r] = totals.stability;
  journal.rate[r] = totals.charged_eta;
}

FTRL_INLINE inline void note_round(Journal& journal, size_t r, const Totals& totals,
                                   double factor) {
  note_bound(journal, r, totals);
  journal.linear[r] = totals.linear;
  journal.factor[r] = factor;
}

/// Finds FTRL's next rate, and adds a counted round's term to Q. The round's gradient, less its
/// hint, had the squared norm `squares`.
FTRL_INLINE inline void charge_lazy_round(const Core& core, Totals& totals, double squares) {
  // Until the first non-zero gradient every rate plays p, so SOLO charges that round at its next.
  const bool first = core.schedule.kind == RateKind::kSolo && totals.rate_sum == 0;
  const double played = totals.eta;
  totals.rate_sum += squares;
  totals.eta = rate_at(core.schedule, totals.rounds + 1, totals.rate_sum);
  const double charged = first ? totals.eta : played;
  totals.stability += stability_term(charged, squares, core.region.diameter);
  // Under a discount, zero gradients let the bound fade.
  if (!is_discounted(core) || squares > 0) totals.charged_eta = charged;
}

/// Whether eta * G may overflow. |G| is at most sqrt(t S).
FTRL_INLINE inline bool too_far(double eta, std::uint64_t rounds, double squares) {
  return eta > kSafeRate && eta * sqrt(static_cast<double>(rounds) * squares) > 1e305;
}

/// Whether a round that leads to these totals must be refused.
FTRL_INLINE inline bool overflows(const Core& core, const Totals& totals) {
  return !is_finite(abs(totals.loss) + abs(totals.linear)) ||
         (core.may_diverge && too_far(totals.eta, totals.rounds, totals.squares));
}

}  // namespace ftrl::detail::FTRL_ISA
