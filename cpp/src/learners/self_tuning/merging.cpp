// Folding together shards, which began as copies of one learner. docs/algorithms.md has the method.
#include <algorithm>
#include <cmath>

#include "learners/self_tuning/learner.hpp"

namespace ftrl::detail {
namespace {

/// Progress x closes about 1 - exp(-x) of a weight's error. This is x over that share.
float progress_per_share(float x) { return 1 + x * (1 + x) / (2 + x); }

/// What the shards have done to one record.
struct Moves {
  float weights[kCopies];   // the sum of x (w_k - w) / share
  float progress[kCopies];  // the sum of x
  float growth;             // of r^2
  float floor;              // the largest r^2 that any began with

  /// A new slot's r^2 begins at about `mass`, which is no progress. `usual_growth` is N h.
  void add(const SlotRecord& before, const HalfRecord& after, float ratio, float mass,
           float usual_growth) {
    if (after.square == 0) return;
    const float start = before.square > 0 ? before.square : std::min(mass, after.square);
    const float own_growth = std::max(after.square - start, 0.0F);
    const float root = (std::sqrt(after.square) + std::sqrt(start)) / 2;
    for (size_t l = 0; l < kCopies; ++l) {
      // As if all of a row's features moved together, which is the most that it can have closed.
      const float x = kCopyRates[l] * own_growth / (root + kCopyRates[l] * usual_growth);
      weights[l] += progress_per_share(x) * (ratio * after.weights[l] - before.weights[l]);
      progress[l] += x;
    }
    growth += own_growth;
    floor = std::max(floor, start);
  }
  [[nodiscard]] SlotRecord applied(const SlotRecord& before) const {
    SlotRecord after{{}, std::max(before.square, floor + growth), {}, 0};
    for (size_t l = 0; l < kCopies; ++l)
      after.weights[l] = before.weights[l] + weights[l] / progress_per_share(progress[l]);
    return after;
  }
};

/// Under a trend, late shards begin far behind, and their mix stretches the weights to catch up.
/// The merged weights are only half a stage behind. Classes and quantiles have other reasons for a
/// stretch. The next round works the mix out anew.
void halve_stretch(std::span<double, kCopies> mix) {
  const double sum = mix[0] + mix[1] + mix[2];
  for (double& share : mix) share *= (1 + sum) / (2 * sum);
}

}  // namespace

bool SelfTuningLearner::follows(const SelfTuningLearner& start) const {
  for (size_t place = 0; place < start.records_.places(); ++place) {
    if (records_[start.records_.slot_at(place)]->square < start.records_.at_place(place)[0].square)
      return false;
  }
  return state_.learned >= start.state_.learned &&
         (start.state_.learned == 0 || state_.unit >= start.state_.unit);
}

void SelfTuningLearner::merge(std::vector<Shard> shards, std::span<const double> shifts,
                              LossKind loss) {
  std::erase_if(
      shards, [&](const Shard& shard) { return shard.learner->state_.learned <= state_.learned; });
  if (shards.empty()) return;
  // All the memory is taken before anything changes.
  std::vector<std::vector<std::int32_t>> places;
  places.reserve(shards.size());
  for (const Shard& shard : shards) places.push_back(shard.records.places_in(records_));
  auto intercept = static_cast<std::int32_t>(records_.slots());
  records_.place({&intercept, 1});
  std::vector<float> usual_growth(outputs_);
  const Buffer memory(records_.places() * outputs_ * sizeof(Moves) / sizeof(double));
  auto* const moves = reinterpret_cast<Moves*>(memory.data());

  double unit = 0;
  for (const Shard& shard : shards) unit = std::max(unit, shard.learner->state_.unit);
  for (const double shift : shifts) {
    if (has_unit(loss) && std::abs(shift) > kMostUnits * unit)
      unit = std::ldexp(1.0, std::ilogb(shift));
  }
  if (state_.learned == 0) state_.unit = unit;
  if (unit != state_.unit) change_unit(unit);
  merge_states(shards);
  if (loss != LossKind::kLogistic && !is_quantile(loss)) halve_stretch(state_.mix);

  const auto mass = static_cast<float>(state_.mass / state_.learned);
  for (size_t k = 0; k < shards.size(); ++k) {
    const auto ratio = static_cast<float>(shards[k].learner->state_.unit / unit);
    // The intercept is in every row.
    const auto its_intercept =
        static_cast<size_t>(std::ranges::find(places[k], intercept) - places[k].begin());
    for (size_t c = 0; c < outputs_ && its_intercept < places[k].size(); ++c)
      usual_growth[c] = shards[k].records.half(its_intercept, c).square /
                        static_cast<float>(shards[k].learner->state_.learned);
    for (size_t entry = 0; entry < places[k].size(); ++entry) {
      const auto place = static_cast<size_t>(places[k][entry]);
      for (size_t c = 0; c < outputs_; ++c)
        moves[place * outputs_ + c].add(records_.at_place(place)[c],
                                        shards[k].records.half(entry, c), ratio, mass,
                                        usual_growth[c]);
    }
  }
  for (size_t place = 0, next = 0; place < records_.places(); ++place) {
    for (SlotRecord& record : records_.at_place(place)) record = moves[next++].applied(record);
  }
  for (size_t c = 0; c < outputs_; ++c) {
    for (float& weight : records_.at_place(static_cast<size_t>(intercept))[c].weights)
      weight += static_cast<float>(shifts[c] / unit);
  }
}

/// Totals add up, and the rest is the mean over the shards' rows.
void SelfTuningLearner::merge_states(std::span<const Shard> shards) {
  const TuningState start = state_;
  for (const auto& [shard, records] : shards)
    state_.learned += shard->state_.learned - start.learned;
  std::ranges::fill(state_.mix, 0);
  std::ranges::fill(of_outputs_, OutputState());
  state_.epoch_end = 0;
  for (const auto& [shard, records] : shards) {
    const TuningState& its = shard->state_;
    const double share = (its.learned - start.learned) / (state_.learned - start.learned);
    const double squared = (its.unit / start.unit) * (its.unit / start.unit);
    state_.mass += std::max(its.mass - start.mass, 0.0);
    for (size_t l = 0; l < kCopies; ++l) state_.mix[l] += share * its.mix[l];
    for (size_t m = 0; m < kMembers; ++m) {
      state_.regret[m] += squared * its.regret[m] - start.regret[m];
      state_.variance[m] += std::max(squared * squared * its.variance[m] - start.variance[m], 0.0);
    }
    for (size_t c = 0; c < outputs_; ++c) {
      const OutputState& from = shard->of_outputs_[c];
      OutputState& to = of_outputs_[c];
      to.typical_error += share * from.typical_error;
      to.correction += share * from.correction;
      to.offset += share * from.offset;
      to.offset_scale += share * from.offset_scale;
      to.surplus += share * from.surplus;
      for (size_t l = 0; l < kCopies; ++l) to.swings[l] += share * from.swings[l];
    }
  }
}

}  // namespace ftrl::detail
