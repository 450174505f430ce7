// One round for any number of outputs. Lanes are a row's entries: their records are gathered, the
// slopes found, and the records moved and scattered again.
#include "learners/self_tuning/slopes.hpp"
#include "simd/exported.hpp"
#include "weights/margins.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// What the outputs are: a number or the log odds of two classes; more classes; or quantiles.
enum class Outputs : std::uint8_t { kOne, kClasses, kLevels };

template <Outputs Kind>
class TuningRound {
  static constexpr bool kOneOutput = Kind == Outputs::kOne;
  static constexpr size_t kAhead = kOneOutput ? 128 : 64;

 public:
  FTRL_INLINE TuningRound(const TuningRun& run, const TuningState& state, const TableRows& rows,
                          size_t r)
      : run_(run),
        state_(state),
        size_(rows.offsets[r + 1] - rows.offsets[r]),
        padded_((size_ + kSingles - 1) / kSingles * kSingles),
        values_(rows.values + rows.offsets[r]),
        indices_(rows.indices + rows.offsets[r]),
        fetches_(run.table.is_large && rows.offsets[r + 1] + kAhead <= rows.offsets[rows.count]),
        mixed_(run.work),
        numbers_(reinterpret_cast<std::uint32_t*>(mixed_ +
                                                  (kOneOutput ? 1 : run.table.outputs) * padded_)),
        features_(reinterpret_cast<float*>(numbers_ + padded_)),
        steps_(features_ + padded_),
        gathered_(reinterpret_cast<EightFields*>(steps_ + padded_)),
        mix_{static_cast<float>(state.mix[0]), static_cast<float>(state.mix[1]),
             static_cast<float>(state.mix[2]), 0} {
    FourFields squares{};
    for (size_t j = 0; j < padded_; j += kSingles) {
      const SingleBits is_entry = single_numbers() < static_cast<std::int32_t>(size_ - j);
      const ShortWords number =
          is_entry ? load_as<ShortWords>(indices_ + j) >> 1U : ShortWords{} + 1;
      // An address can be scaled by 8 for nothing, but not by a whole record.
      store_as(numbers_ + j, kOneOutput ? number * std::uint32_t{kRecordFloats / 2} : number);
      const Singles b =
          is_entry ? narrowed(load(values_ + j), load(values_ + j + kLanes)) : Singles{};
      store_as(features_ + j, b);
      squares.first = fma(b, b, squares.first);
      squares.second = fma(b, without_tiles(j, b), squares.second);
    }
    const Quad masses = squares.totals();
    mass_ = masses[0];
    // Copy 1 leaves the tiles out, and so its N lacks them too.
    rates_ = Quad{kCopyRates[0], kCopyRates[1], kCopyRates[2], 0} *
             Quad{1, __builtin_sqrtf(masses[0] / masses[1]), 1, 1};
  }

  [[nodiscard]] FTRL_INLINE float mass() const { return mass_; }
  [[nodiscard]] FTRL_INLINE Quad shares() const { return mix_ / sum_of_copies(mix_); }

  FTRL_INLINE void find_margins(size_t c, OutputView& view) {
    const Singles epoch = singles(static_cast<float>(state_.epoch));
    const double unit = state_.unit;
    FourFields now{}, kept{};
    for (size_t j = 0; j < padded_; j += kSingles) {
      const Singles b = load_as<Singles>(features_ + j);
      fetch<0>(c, j);
      const EightFields found = EightFields::gather(records(c, j));
      const FourFields &w = found.front, &old = found.back;
      // A slot's first touch in an epoch keeps its weights as they are.
      const SingleBits is_kept = old.fourth == epoch;
      EightFields& held = gathered(c, j);
      held.front.first = w.first;
      held.front.second = w.second;
      held.front.third = w.third;
      held.front.fourth = w.fourth;
      held.back.first = is_kept ? old.first : w.first;
      held.back.second = is_kept ? old.second : w.second;
      held.back.third = is_kept ? old.third : w.third;
      add_terms(now, w, b);
      add_terms(kept, held.back, b);
      const Singles weight = mix_[0] * w.first + mix_[1] * w.second + mix_[2] * w.third;
      store(mixed_ + c * padded_ + j, unit * widened<0>(weight));
      store(mixed_ + c * padded_ + j + kLanes, unit * widened<1>(weight));
    }
    now.fourth = mix_[0] * kept.first + mix_[1] * kept.second + mix_[2] * kept.third;
    view.sums = now.totals();
    view.kept = kept.totals();
  }

  /// From the first `served` entries, with the bits of a snapshot.
  FTRL_INLINE void predict(size_t served, const double* constants, double* margins) const {
    const auto finish = [&](size_t c, double sum) FTRL_INLINE {
      margins[c] = (sum + run_.outputs[c].correction) + constants[c];
    };
    const size_t last = kOneOutput ? 0 : run_.table.outputs - 1;
    if constexpr (Kind != Outputs::kClasses) {
      for (size_t c = 0; c <= last; ++c)
        finish(c, sparse_margin(values_, served, mixed_ + c * padded_, nullptr));
      return;
    }
    // Each sum is one long chain, so several run side by side.
    for (size_t first = 0; first <= last; first += 8) {
      const auto output = [=](size_t k) FTRL_INLINE { return first + k < last ? first + k : last; };
      const double* weights[8];
      unrolled<8>([&](size_t k) FTRL_INLINE { weights[k] = mixed_ + output(k) * padded_; });
      double sums[8]{};
      for (size_t j = 0; j < served; ++j)
        unrolled<8>([&](size_t k)
                        FTRL_INLINE { sums[k] = fma(values_[j], weights[k][j], sums[k]); });
      unrolled<8>([&](size_t k) FTRL_INLINE { finish(output(k), sums[k]); });
    }
  }

  /// For the wait for the slopes.
  FTRL_INLINE void fetch_while_waiting(size_t c) const {
    for (size_t j = 0; j < padded_; j += kSingles) fetch<1>(c, j);
  }

  /// Moves r^2, and leaves each entry's b / r. Returns the sum of b^2 / r for each copy.
  FTRL_INLINE Quad find_steps(size_t c, const OutputView& view, float weight) {
    const Singles growth = singles(mass_ * weight * view.growth);
    FourFields reach{};
    for (size_t j = 0; j < padded_; j += kSingles) {
      const Singles b = load_as<Singles>(features_ + j);
      fetch<2>(c, j);
      Singles& square = gathered(c, j).front.fourth;
      square = fma(growth, b * b, square > mass_ ? square : singles(mass_));
      const Singles step = b / sqrt(square);
      store_as(steps_ + j, step);
      reach.first = fma(b, step, reach.first);
      reach.second = fma(b, without_tiles(j, step), reach.second);
    }
    reach.third = reach.first;
    return reach.totals();
  }

  /// Returns the copies' pulls: each weight moved by that times b / r.
  FTRL_INLINE Quad move_weights(size_t c, const OutputView& view, Quad reaches, float weight,
                                bool is_count) {
    const Quad rates = weight * rates_;
    Quad pulls = view.slopes * (rates / (-1 - rates * view.curvatures * reaches));
    if (is_count) {
      // A curvature that grew with the count would stop the overshoot too, but bias the mean.
      const Quad most = view.room / reaches;
      pulls = ((pulls > 0) & (pulls > most)) ? most : pulls;
    }
    pulls = flushed(pulls);
    const Singles epoch = singles(static_cast<float>(state_.epoch));
    for (size_t j = 0; j < padded_; j += kSingles) {
      const Singles step = load_as<Singles>(steps_ + j);
      fetch<3>(c, j);
      const auto& [w, kept] = gathered(c, j);
      if (Kind == Outputs::kLevels && c > 0) fetch<2>(c, j);
      const Singles square = gathered(Kind == Outputs::kLevels ? 0 : c, j).front.fourth;
      EightFields{{fma(singles(pulls[0]), step, w.first),
                   fma(singles(pulls[1]), without_tiles(j, step), w.second),
                   fma(singles(pulls[2]), step, w.third), square},
                  {kept.first, kept.second, kept.third, epoch}}
          .scatter(records(c, j));
    }
    return pulls;
  }

  /// How far a pull of 1 moves each copy's mean margin over all rows. An indicator's r^2 over the
  /// intercept's is its frequency.
  [[nodiscard]] FTRL_INLINE Quad sways() const {
    FourFields roots{};
    for (size_t j = 0; j < padded_; j += kSingles) {
      const Singles root =
          load_as<Singles>(features_ + j) == 1 ? sqrt(gathered(0, j).front.fourth) : Singles{};
      roots.first += root;
      roots.second += without_tiles(j, root);
    }
    roots.third = roots.first;
    return roots.totals() / gathered(0, 0).front.fourth[0];
  }

 private:
  /// A quarter of the records that come kAhead entries after those from j on. Each pass fetches its
  /// own quarter, since a burst of them would stall it. Two outputs share a cache line.
  template <size_t Quarter>
  FTRL_INLINE void fetch(size_t c, size_t j) const {
    if (!fetches_ || c % 2 != 0) return;
    const std::int32_t* const later = indices_ + j + kAhead + Quarter * kSingles / 4;
    const float* const first = run_.table.floats + c * kRecordFloats;
    const size_t half_stride = (kOneOutput ? kRecordFloats : run_.table.stride) / 2;
    unrolled<kSingles / 4>([&](size_t k) FTRL_INLINE {
      const size_t index = static_cast<std::uint32_t>(later[k]) & (kOneOutput ? ~0U : ~1U);
      prefetch_far(address_of(first) + index * half_stride * sizeof(float));
    });
  }
  /// Neither slow, by being subnormal, nor able to overflow a sum.
  static FTRL_INLINE Quad flushed(Quad v) {
    const Quad size = Quad(QuadBits(v) & 0x7FFFFFFF);
    return ((size > 1e-18F) & (size < 1e18F)) ? v : Quad{};
  }
  static FTRL_INLINE void add_terms(FourFields& sums, const FourFields& w, Singles b) {
    sums.first = fma(w.first, b, sums.first);
    sums.second = fma(w.second, b, sums.second);
    sums.third = fma(w.third, b, sums.third);
  }
  /// The address of each of the records from entry j on.
  [[nodiscard]] FTRL_INLINE auto records(size_t c, size_t j) const {
    return [first = run_.table.floats + c * kRecordFloats, numbers = numbers_ + j,
            stride = kOneOutput ? 2 : run_.table.stride](size_t k)
               FTRL_INLINE { return first + numbers[k] * stride; };
  }
  [[nodiscard]] FTRL_INLINE EightFields& gathered(size_t c, size_t j) const {
    return gathered_[(c * padded_ + j) / kSingles];
  }
  [[nodiscard]] FTRL_INLINE Singles without_tiles(size_t j, Singles v) const {
    return (load_as<SingleBits>(indices_ + j) & 1) == 0 ? v : Singles{};
  }

  const TuningRun& run_;
  const TuningState& state_;
  size_t size_, padded_;
  const double* values_;
  const std::int32_t* indices_;
  bool fetches_;
  double* mixed_;  // the served weights of each output
  std::uint32_t* numbers_;
  float *features_, *steps_;
  EightFields* gathered_;
  Quad mix_, rates_;
  float mass_;  // N
};

/// Every step moves the mean margin of all rows, and so a quantile's coverage. The prediction
/// leaves out what is recent in that.
FTRL_INLINE inline void move_swings(Quad moves, double horizon, const TuningState& state,
                                    OutputState& own) {
  const double memory = min(state.learned / 4, 4 * (horizon - 1));
  own.correction = own.offset;
  unrolled<kCopies>([&](size_t l) FTRL_INLINE {
    own.swings[l] = (own.swings[l] + state.unit * moves[l]) * (memory / (1 + memory));
    own.correction -= state.mix[l] * own.swings[l];
  });
}

FTRL_INLINE inline void begin_epoch(const TuningRun& run, TuningState& state,
                                    const double* constants) {
  state.epoch = state.epoch < 0x1p24 ? state.epoch + 1 : 1;  // which float32 holds exactly
  // In an epoch that was long beside the rows so far, the mix would judge copies that knew nothing.
  state.epoch_end = state.learned + min(run.horizon, 1 + state.learned / 16);
  for (size_t c = 0; c < run.table.outputs; ++c) run.outputs[c].kept_constant = constants[c];
}

template <Outputs Kind>
[[gnu::noinline]] size_t play_tuning_rows(const TuningRun run, const TableRows rows,
                                          double* predictions) {
  constexpr bool kIsOne = Kind == Outputs::kOne;
  const size_t outputs = kIsOne ? 1 : run.table.outputs;
  const Labels& labels = rows.labels;
  const LossKind loss = Kind == Outputs::kLevels ? LossKind::kPinball : labels.loss;
  TuningState state = *run.state;
  const double per_unit = 1 / state.unit;
  OutputView only{};
  OutputView* const views = kIsOne ? &only : reinterpret_cast<OutputView*>(run.views);
  size_t r = 0;
  for (; r < rows.count; ++r) {
    const double y = labels.y[r];
    const double weight = rows.step_weights[r];
    const double* const constants = labels.offsets + r * outputs;
    if (has_unit(loss) && weight != 0 && abs(rows.held[r] - *constants) > kMostUnits * state.unit)
      break;
    if (weight != 0 && state.learned >= state.epoch_end) begin_epoch(run, state, constants);

    TuningRound<Kind> round(run, state, rows, r);
    for (size_t c = 0; c < outputs; ++c) {
      round.find_margins(c, views[c]);
      round.fetch_while_waiting(c);
    }
    round.predict(rows.served[r], constants, predictions + r * outputs);
    if (Kind == Outputs::kLevels) uncross(rows.levels, predictions + r * outputs);
    if (weight == 0) continue;
    state.learned += 1;
    state.mass += round.mass();
    const double kept_constant = run.outputs->kept_constant;
    if constexpr (Kind == Outputs::kClasses) {
      slopes_of_classes(views, outputs, constants, run.outputs, static_cast<size_t>(y),
                        round.shares());
    } else if (loss == LossKind::kLogistic) {
      slopes_of_two_classes(only, *constants, kept_constant, y, round.shares());
    } else if (loss == LossKind::kPoisson) {
      slopes_of_counts(only, *constants, kept_constant, y, round.shares());
    } else {
      for (size_t c = 0; c < outputs; ++c) {
        OutputView& view = views[c];
        view.growth = 1;
        view.curvatures = quad(1);
        view.slopes = with_constants(view.sums, clip((*constants - y) * per_unit, -1e15, 1e15),
                                     clip((kept_constant - y) * per_unit, -1e15, 1e15));
        if (loss == LossKind::kSquared) continue;
        const double p = predictions[r * outputs + c];
        view.slopes =
            robust_slopes(view.slopes, loss, kIsOne ? labels.parameter : rows.levels.values[c],
                          {p - y, p - rows.held[r], p - *constants}, weight, state, run.outputs[c]);
      }
    }
    Quad reaches{};
    for (size_t c = 0; c < outputs; ++c) {
      // All the levels have one r.
      if (Kind != Outputs::kLevels || c == 0)
        reaches = round.find_steps(c, views[c], static_cast<float>(weight));
      views[c].pulls = round.move_weights(c, views[c], reaches, static_cast<float>(weight),
                                          kIsOne && loss == LossKind::kPoisson);
    }
    move_mix(views, outputs, weight, state);
    if (Kind == Outputs::kClasses || !is_quantile(loss)) continue;
    const Quad sways = round.sways();
    for (size_t c = 0; c < outputs; ++c)
      move_swings(views[c].pulls * sways, run.horizon, state, run.outputs[c]);
  }
  *run.state = state;
  return r;
}

size_t play_tuning(const TuningRun& run, const TableRows& rows, double* margins) {
  if (run.table.outputs == 1) return play_tuning_rows<Outputs::kOne>(run, rows, margins);
  return rows.levels.count == 0 ? play_tuning_rows<Outputs::kClasses>(run, rows, margins)
                                : play_tuning_rows<Outputs::kLevels>(run, rows, margins);
}

}  // namespace

const TuningKernels kTuningKernels{exported<play_tuning>};

}  // namespace ftrl::detail::FTRL_ISA
