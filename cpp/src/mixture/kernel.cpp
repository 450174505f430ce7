// The loops that a mixing rule is put into.
#include "mixture/default_rule.hpp"
#include "mixture/exponential_rules.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

enum class WhoIsAwake : std::uint8_t { kAll, kSome, kNobody, kBad };

/// One call's view of a workspace, for a rule and a number of experts.
template <class Rule, class RowShape>
class Mixer {
 public:
  FTRL_INLINE Mixer(const Mixing& mixing, double* memory, RowShape shape, double* scratch = nullptr)
      : mixing_(mixing),
        shape_(shape),
        rounding_(rounding_of_mean(mixing.dim)),
        work_{memory, mixing.stride},
        forecasts_(work_.array(Rule::kArrays)),
        confidences_(work_.array(Rule::kArrays + 1)),
        shown_(work_.array(Rule::kArrays + 2)),
        scratch_(scratch != nullptr ? scratch : work_.array(Rule::kArrays + 3)),
        rule_(mixing, work_, scratch_) {}

  FTRL_INLINE void open(const double* packed) const {
    each_part([&](auto shape, size_t place, double* padded) FTRL_INLINE {
      shape.each([&](auto at) FTRL_INLINE { at.set(padded, at.read(packed + place)); });
    });
    rule_.derive(shape_);
  }

  FTRL_INLINE void close(double* packed) const {
    // A masked store is slow. What a whole one writes past its part, the next part overwrites.
    const size_t size = kHeadSize + Rule::kArrays * mixing_.dim;
    each_part([&](auto shape, size_t place, const double* padded) FTRL_INLINE {
      shape.each([&](auto at) FTRL_INLINE {
        if (place + at.i + kLanes <= size) return at.set(packed + place, at.get(padded));
        for (size_t i = at.i; place + i < size; ++i) {
          packed[place + i] = padded[i];
          asm volatile("");  // a call to memcpy would be slower still
        }
      });
    });
  }

  /// Plays rows from `first` on, for as long as every expert is awake and none may be wild. Returns
  /// where it stopped.
  FTRL_INLINE size_t play_full(const ForecastRows& rows, size_t first, const ForecastSinks& out,
                               bool learns) const {
    if constexpr (RowShape::kVectors == 0) return play_while_full(rows, first, out, learns);
    // The rule's scratch passes from round to round, so that of a short row is kept in registers.
    double held[kUnrolledVectors * kLanes];
    shape_.each([&](auto at) FTRL_INLINE { at.set(held, at.get(scratch_)); });
    const size_t end =
        Mixer(mixing_, work_.numbers, shape_, held).play_while_full(rows, first, out, learns);
    shape_.each([&](auto at) FTRL_INLINE { at.set(scratch_, at.get(held)); });
    return end;
  }

  FTRL_INLINE size_t play_while_full(const ForecastRows& rows, size_t first,
                                     const ForecastSinks& out, bool learns) const {
    const double most_squares = 0.5 * limit() * limit();  // a row within it is surely valid
    double squares = squares_of(rows, first);
    for (size_t r = first; r < rows.count; ++r) {
      if (!(squares <= most_squares)) return r;
      const FullRow row{rows.forecasts + r * mixing_.dim, rounding_};
      Issued issued{};
      issued.squares = squares;
      if constexpr (kIsGuarded) {
        if (!rule_.admits(shape_, row, issued)) return r;
      }
      rule_.forecast(shape_, row, issued, nullptr);
      // This fills the wait for the forecast.
      if (r + 1 < rows.count) squares = squares_of(rows, r + 1);
      finish_row(row, issued, rows, r, out, learns);
    }
    return rows.count;
  }

  /// Plays any one row, and says who was awake in it.
  FTRL_INLINE WhoIsAwake play_any(const ForecastRows& rows, size_t r, const ForecastSinks& out,
                                  bool learns) const {
    WhoIsAwake found =
        read_confidences(rows.forecasts + r * mixing_.dim,
                         rows.awake == nullptr ? nullptr : rows.awake + r * rows.awake_step);
    if (found == WhoIsAwake::kBad) return found;
    Issued issued{};
    if constexpr (kIsGuarded) {
      if (found != WhoIsAwake::kNobody && !rule_.admits(shape_, confidence_row(), issued)) {
        rule_.leave_out(shape_, confidence_row(), mixing_.dim, confidences_, shown_, issued);
        found = WhoIsAwake::kSome;
      }
    }
    issued.forecast = __builtin_nan("");
    issued.squares = shape_.sum_of_squares([row = confidence_row()](auto at) FTRL_INLINE {
      return row.or_else(at, row.forecast(at), 0);
    });
    issued.updates = work_.numbers[kUpdates];
    double* const shown = out.weights == nullptr ? nullptr : shown_;
    if (shown != nullptr) shape_.each([&](auto at) FTRL_INLINE { at.set(shown, Vec{}); });
    if (found == WhoIsAwake::kNobody) {
      if (out.predictions != nullptr) out.predictions[r] = issued.forecast;
      if (out.losses != nullptr) out.losses[r] = issued.forecast;
      if (rows.y != nullptr) work_.numbers[kRounds] += 1;
    } else {
      rule_.forecast(shape_, confidence_row(), issued, shown);
      finish_row(confidence_row(), issued, rows, r, out, learns);
    }
    if (shown != nullptr)
      shape_.each([&](auto at)
                      FTRL_INLINE { at.write(out.weights + r * mixing_.dim, at.get(shown)); });
    if (out.ticket != nullptr) write_ticket(issued, out.ticket);
    return found;
  }

  FTRL_INLINE double resolve(const double* ticket, double y) const {
    Issued issued{};
    __builtin_memcpy(&issued, ticket, Rule::kIssued * sizeof(double));
    shape_.each([&](auto at) FTRL_INLINE {
      at.set(forecasts_, at.read(ticket + Rule::kIssued));
      at.set(confidences_, at.read(ticket + Rule::kIssued + mixing_.dim));
    });
    const LossPoint point = loss_at(mixing_.loss, issued.forecast, y);
    learn(confidence_row(), issued, y, point, issued.updates != work_.numbers[kUpdates]);
    return point.value;
  }

  FTRL_INLINE void certify(double* regret, double* bound) const {
    shape_.each([&, bounds = rule_.bounds(shape_)](auto at) FTRL_INLINE {
      at.write(regret, at.get(work_.array(0)));
      at.write(bound, bounds(at));
    });
  }

  static constexpr size_t kHeadSize = Rule::kNumbers + Rule::kShortArrays * kMembers;

 private:
  static constexpr bool kIsGuarded = __is_same(Rule, DefaultRule);

  /// Calls visit(shape, place in the packed state, place in the workspace), in the packed order.
  template <class Visit>
  FTRL_INLINE void each_part(Visit visit) const {
    visit(ShapeOf<Rule::kNumbers>(Rule::kNumbers), 0, work_.numbers);
    unrolled<Rule::kShortArrays>([&](size_t k) FTRL_INLINE {
      visit(ShapeOf<kMembers>(kMembers), Rule::kNumbers + k * kMembers, work_.short_array(k));
    });
    for (size_t k = 0; k < Rule::kArrays; ++k)
      visit(shape_, kHeadSize + k * mixing_.dim, work_.array(k));
  }

  FTRL_INLINE double limit() const {
    return mixing_.loss.loss == LossKind::kPoisson ? kMostLogMean : kMostForecast;
  }
  FTRL_INLINE ConfidenceRow confidence_row() const { return {forecasts_, confidences_, rounding_}; }

  FTRL_INLINE double squares_of(const ForecastRows& rows, size_t r) const {
    return shape_.sum_of_squares([row = rows.forecasts + r * mixing_.dim](auto at) FTRL_INLINE {
      prefetch(address_of(row + at.i) + kPrefetchBytes);
      return at.read(row);
    });
  }

  /// Fills in the arrays of a ConfidenceRow.
  FTRL_INLINE WhoIsAwake read_confidences(const double* forecasts, const double* awake) const {
    Bits bad{};
    Vec awake_count{};
    shape_.each([&, highest = limit()](auto at) FTRL_INLINE {
      prefetch(address_of(forecasts + at.i) + kPrefetchBytes);
      const Vec f = at.read(forecasts);
      const Vec c = awake == nullptr ? at.pad(splat(1), 0) : at.read(awake);
      bad |= (f > highest) | (f < -kMostForecast) | ~((c >= 0) & (c <= 1));
      const Bits counts = (f <= highest) & (c > 0);
      at.set(forecasts_, counts ? f : Vec{});
      at.set(confidences_, counts ? max(c, splat(kLeastConfidence)) : Vec{});
      awake_count += counts ? splat(1) : Vec{};
    });
    if (above(bad ? splat(1) : Vec{}, Vec{}) != 0) return WhoIsAwake::kBad;
    const double count = total(awake_count);
    if (count == 0) return WhoIsAwake::kNobody;
    return count == static_cast<double>(mixing_.dim) ? WhoIsAwake::kAll : WhoIsAwake::kSome;
  }

  template <class Row>
  FTRL_INLINE void finish_row(Row row, const Issued& issued, const ForecastRows& rows, size_t r,
                              const ForecastSinks& out, bool learns) const {
    if (out.predictions != nullptr) out.predictions[r] = issued.forecast;
    if (rows.y == nullptr) return;
    const double y = rows.y[r];
    work_.numbers[kRounds] += 1;
    if (__builtin_isnan(y)) [[unlikely]] {
      if (out.losses != nullptr) out.losses[r] = y;
      return;
    }
    const LossPoint point = loss_at(mixing_.loss, issued.forecast, y);
    if (learns) learn(row, issued, y, point, false);
    if (out.losses != nullptr) out.losses[r] = point.value;
    work_.numbers[kLoss] += point.value;
  }

  FTRL_INLINE void write_ticket(const Issued& issued, double* ticket) const {
    __builtin_memcpy(ticket, &issued, Rule::kIssued * sizeof(double));
    shape_.each([&](auto at) FTRL_INLINE {
      at.write(ticket + Rule::kIssued, at.get(forecasts_));
      at.write(ticket + Rule::kIssued + mixing_.dim, at.get(confidences_));
    });
  }

  /// One copy serves `play_any` and `resolve`.
  [[gnu::noinline]] void learn(ConfidenceRow row, const Issued& issued, double y, LossPoint point,
                               bool is_late) const {
    learn<ConfidenceRow>(row, issued, y, point, is_late);
  }

  /// Also adds c_i (loss(p) - loss(F_i)) to each expert's true regret.
  template <class Row>
  FTRL_INLINE void learn(Row row, const Issued& issued, double y, LossPoint point,
                         bool is_late) const {
    double* const regret = work_.array(0);
    const bool is_squared = mixing_.loss.loss == LossKind::kSquared;
    const auto tally = [=, p = splat(issued.forecast)](auto at) FTRL_INLINE {
      if (!is_squared) return;
      const Vec gap = row.confident(at, p - row.forecast(at));
      const Vec mean_slope = fnma(splat(0.5), p - row.forecast(at), splat(point.derivative));
      at.set(regret, fma(gap, mean_slope, at.get(regret)));
    };
    rule_.learn(shape_, row, issued, Outcome<decltype(tally)>{y, point, is_late, tally});
    if (!is_squared) {
      shape_.each([&](auto at) FTRL_INLINE {
        const Vec excess = point.value - loss_of_lanes(mixing_.loss, row.forecast(at), splat(y));
        at.set(regret, at.get(regret) + row.confident(at, excess));
      });
    }
    work_.numbers[kUpdates] += 1;
  }

  const Mixing& mixing_;
  RowShape shape_;
  double rounding_;
  Workspace work_;
  double *forecasts_, *confidences_, *shown_, *scratch_;
  Rule rule_;
};

/// Calls body(mixer), with a shape that is unrolled for up to `Most` vectors. All these shapes sum
/// in the same order.
template <class Rule, size_t Most = 0, class Body>
FTRL_INLINE inline auto with_mixer(const Mixing& given, double* work, Body body) {
  const Mixing mixing = given;  // which no store can then be taken to change
  return with_shape<Most, true>(mixing.dim, [&](auto shape) FTRL_INLINE {
    return body(Mixer<Rule, decltype(shape)>(mixing, work, shape));
  });
}

template <class Rule>
struct MixerKernels {
  static void start(size_t dim, double* packed) {
    packed[kGain] = kFirstGain;
    Rule::start(packed, packed + Mixer<Rule, AnyShape>::kHeadSize, dim);
  }
  static void open(const Mixing& mixing, const double* packed, double* work) {
    with_mixer<Rule, Rule::kUnrolled>(mixing, work,
                                      [&](const auto& mixer) FTRL_INLINE { mixer.open(packed); });
  }
  static void close(const Mixing& mixing, double* work, double* packed) {
    with_mixer<Rule, Rule::kUnrolled>(mixing, work,
                                      [&](const auto& mixer) FTRL_INLINE { mixer.close(packed); });
  }

  [[gnu::noinline]] static size_t play_full(const Mixing& mixing, double* work,
                                            const ForecastRows& rows, size_t first,
                                            const ForecastSinks& out, bool learns) {
    return with_mixer<Rule, Rule::kUnrolled>(mixing, work, [&](const auto& mixer) FTRL_INLINE {
      // Copies that no store can be taken to change. Whole ones would wait for the caller's stores.
      return mixer.play_full({rows.forecasts, nullptr, 0, rows.y, rows.count}, first,
                             {out.predictions, out.losses, nullptr, nullptr}, learns);
    });
  }
  static size_t play(const Mixing& mixing, double* work, const ForecastRows& rows,
                     const ForecastSinks& out, bool learns) {
    [[maybe_unused]] const bool may_be_full =
        rows.awake == nullptr && out.weights == nullptr && out.ticket == nullptr;
    [[maybe_unused]] bool was_full = true;
    for (size_t r = 0; r < rows.count; ++r) {
      if constexpr (kTuned) {
        if (may_be_full && was_full) r = play_full(mixing, work, rows, r, out, learns);
      }
      if (r == rows.count) break;
      const WhoIsAwake found = with_mixer<Rule>(mixing, work, [&](const auto& mixer) FTRL_INLINE {
        return mixer.play_any(rows, r, out, learns);
      });
      if (found == WhoIsAwake::kBad) return r;
      was_full = found == WhoIsAwake::kAll;
    }
    return rows.count;
  }

  static double resolve(const Mixing& mixing, double* work, const double* ticket, double y) {
    return with_mixer<Rule>(
        mixing, work, [&](const auto& mixer) FTRL_INLINE { return mixer.resolve(ticket, y); });
  }
  static void certify(const Mixing& mixing, double* work, double* regret, double* bound) {
    with_mixer<Rule>(mixing, work,
                     [&](const auto& mixer) FTRL_INLINE { mixer.certify(regret, bound); });
  }

  static constexpr MixtureKernels kTable{Mixer<Rule, AnyShape>::kHeadSize,
                                         Rule::kArrays,
                                         Rule::kIssued,
                                         exported<start>,
                                         exported<open>,
                                         exported<close>,
                                         exported<play>,
                                         exported<resolve>,
                                         exported<certify>};
};

}  // namespace

const MixtureKernels kMLPolyKernels = MixerKernels<MLPolyRule>::kTable;
const MixtureKernels kBoaKernels = MixerKernels<BoaRule>::kTable;
const MixtureKernels kFixedShareKernels = MixerKernels<FixedShareRule>::kTable;
const MixtureKernels kDefaultRuleKernels = MixerKernels<DefaultRule>::kTable;

}  // namespace ftrl::detail::FTRL_ISA
