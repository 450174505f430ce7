// The host's side of exponential weights, for Hedge and for mirror descent.
#pragma once

#include "engine/algorithm.hpp"
#include "learners/entropy/state.hpp"
#include "parts/rates.hpp"

namespace ftrl::detail {

/// Refuses all but a Simplex with no cap. The first action becomes the prior, normalised.
void set_prior(EntropyState& state, const Domain& domain, const Entropy& entropy, Layout& layout);
RateBasis entropic_basis(size_t dim);

/// Writes the best fixed action for this G: the prior, renormalised over the best coordinates.
void prior_on_leaders(const EntropyState& state, const double* total, std::span<double> u);
/// KL(u || prior).
double divergence_from_prior(const EntropyState& state, Point u);
/// At a constant rate the mixability gaps add up to L + ln(sum prior exp(-eta G)) / eta.
double telescoped_gaps(const EntropyState& state, double rate);

}  // namespace ftrl::detail
