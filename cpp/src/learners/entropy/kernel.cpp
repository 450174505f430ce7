#include "kernels/dense_loop.hpp"
#include "learners/entropy/weights.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// Hedge: the sum is G.
struct EntropyUpdate : ExponentialWeights {
  static constexpr UpdateTraits kTraits{.discounts = true, .off_origin = true, .unrolled = true};

  template <class S, class Logit>
  static FTRL_INLINE double log_sum_exp(S shape, Logit&& logit) {
    const double top = shape.maximum(logit);
    return top + log(shape.sum([&](auto at)
                                   FTRL_INLINE { return exponential(logit(at) - top).value(); }));
  }

  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    move(shape, m, m.totals.eta, shape.minimum(reading(m.sum)), Target{x}, reading(m.sum));
  }

  /// The mixability gap <g, x> + ln(sum x exp(-eta g)) / eta, from g less its minimum `low`.
  template <class S>
  static FTRL_INLINE double gap(S shape, const State& m, double eta, const Gradient& g, double low,
                                double high) {
    const auto excess = [&](auto at) FTRL_INLINE { return at.pad(g(at) - low, 0); };
    const double spread = eta * (high - low);
    if (spread <= kSmallArgument) {  // as most rounds of a long stream are
      const auto sums = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
        into.add(0, at.get(m.action), excess(at));
        into.add(1, at.get(m.action), small_expm1(-eta * excess(at)));
      });
      return fma(small_log1p(sums[1]), 1 / eta, sums[0]);
    }
    if (spread <= 500) {  // weights that underflowed cannot matter
      const auto sums = shape.template sums<2>([&](auto at, Sums<2>& into) FTRL_INLINE {
        const Vec x = at.get(m.action);
        const auto factor = exponential(-eta * excess(at));
        into.add(0, x, excess(at));
        into.add(1, x, spread <= 1 ? factor.minus_one() : factor.value());
      });
      return sums[0] + (spread <= 1 ? log1p(sums[1]) : log(sums[1])) * (1 / eta);
    }
    const double loss =
        shape.sum([&](auto at) FTRL_INLINE { return at.get(m.action) * excess(at); });
    const double least = shape.minimum(reading(m.sum));
    const auto behind = [&](auto at) FTRL_INLINE { return at.get(m.sum) - least; };
    const auto after = [&](auto at) FTRL_INLINE { return behind(at) + excess(at); };
    const double rise = shape.minimum(after);
    const double now = log_sum_exp(
        shape, [&](auto at) FTRL_INLINE { return logit(at, m, eta, after(at) - rise); });
    const double before =
        log_sum_exp(shape, [&](auto at) FTRL_INLINE { return logit(at, m, eta, behind(at)); });
    return loss - rise + (now - before) / eta;
  }

  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    const Extremes found = extremes(shape, [&](auto at) FTRL_INLINE {
      // The sum is rounded as `adding` will round it.
      return Extremes{g(at), g(at), fma(splat(g.factor), at.read(g.row), at.get(m.sum))};
    });
    totals.charged_eta = totals.eta;
    totals.stability +=
        max(gap(shape, m, totals.eta, g, lowest(found.low), highest(found.high)), 0.0);
    totals.rate_sum = totals.stability;
    totals.eta = rate_at(m.schedule, totals.rounds + 1, totals.rate_sum);
    move(shape, m, totals.eta, lowest(found.least), next, adding(m.sum, g));
    return true;
  }
};

/// At a constant rate the certificate has the sum of the gaps in closed form, so no round needs its
/// own.
struct ConstantEntropyUpdate : EntropyUpdate {
  static constexpr UpdateTraits kTraits{.off_origin = true, .short_rows_on_simplex = true};

  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    move(shape, m, totals.eta, shape.minimum(adding(m.sum, g)), next, reading(m.sum));
    return true;
  }
};

/// Under a discount a constant rate falls in effect, from eta to eta' in a round. The closed form
/// of the gaps then lacks ln Z(eta) / eta - ln Z(eta') / eta' for that round, where Z(eta) is the
/// sum of prior * exp(-eta (G - min G)). A round notes both sums, and `play` takes the logarithms
/// later, a vector of rounds at a time.
struct DiscountedEntropyUpdate : EntropyUpdate {
  static constexpr UpdateTraits kTraits{
      .discounts = true, .off_origin = true, .short_rows_on_simplex = true};

  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    const size_t place = totals.rounds - 1 - m.discounting.first;
    const double played = totals.charged_eta = totals.eta;
    totals.eta = m.schedule.scale * m.discounting.inverses[place + 1];
    const double least = shape.minimum(adding(m.sum, g));
    if (m.fades_slowly) {
      Vec before{};
      m.mass_after[place] = move(shape, m, totals.eta, least, next, reading(m.sum),
                                 [&](Vec exponent, Vec weight) FTRL_INLINE {
                                   before = fma(weight, sharpening(m, exponent), before);
                                 })
                                .mass;
      m.mass_before[place] = total(before);
      return true;
    }
    const auto logits = [&](auto at)
                            FTRL_INLINE { return logit(at, m, played, at.get(m.sum) - least); };
    const double top = m.log_prior.mask == 0 ? 0 : shape.maximum(logits);
    m.mass_before[place] =
        shape.sum([&](auto at) FTRL_INLINE { return exponential(logits(at) - top).value(); });
    const Weighing after = move(shape, m, totals.eta, least, next, reading(m.sum));
    m.mass_after[place] = after.mass;
    m.shift[place] = m.discount * top - after.top;
    return true;
  }

  /// exp((1 / gamma - 1) exponent), by a series. It errs upwards, which keeps the bound true, and
  /// only where the weight exp(exponent) is too small to matter.
  static FTRL_INLINE Vec sharpening(const State& m, Vec exponent) {
    const Vec x = max(exponent, splat(-709.0));
    Vec sum = splat(m.series[kSeriesTerms - 1]);
    unrolled<kSeriesTerms - 1>(
        [&](size_t k) FTRL_INLINE { sum = fma(sum, x, splat(m.series[kSeriesTerms - 2 - k])); });
    return sum;
  }

  static Stop play(Core& core, const DenseBatch& batch, const Sinks& out) {
    const auto& m = static_cast<const State&>(core);
    const size_t first = core.totals.rounds - m.discounting.first;
    const Stop stop = play_dense<DiscountedEntropyUpdate>(core, batch, out);
    if (stop.done == 0) return stop;
    AnyShape(stop.done).each([&](auto at) FTRL_INLINE {
      const auto log_of = [&](const double* masses) FTRL_INLINE {
        return log(at.pad(at.get(masses + first), 1)) - m.log_mass;
      };
      const Vec lack =
          m.discount * log_of(m.mass_before) - log_of(m.mass_after) + at.get(m.shift + first);
      add_in_order(core.totals.stability,
                   at.pad(lack * at.get(m.discounting.weights + first + 1) / m.schedule.scale, 0));
    });
    return stop;
  }

  static bool step(Core& core, const double* gradient, bool /*wants_action*/) {
    double loss = 0;
    return !ends_stretch(core) && play(core, {gradient, 1}, {&loss, nullptr, nullptr}).done == 1;
  }
};

/// Optimistic Hedge: the weights come from G + h, and the certificate pays for g - h alone.
struct HintedEntropyUpdate : EntropyUpdate {
  static constexpr UpdateTraits kTraits{.hinted = true};

  template <class S>
  static FTRL_INLINE void place(S shape, const State& m, double eta, double least,
                                const double* hint, auto&& x) {
    move(shape, m, eta, least, x,
         [&](auto at) FTRL_INLINE { return at.get(m.sum) + read_hint(at, hint); });
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    const double least =
        shape.minimum([&](auto at) FTRL_INLINE { return at.get(m.sum) + at.get(m.hint); });
    place(shape, m, m.totals.eta, least, m.hint, Target{x});
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    const Extremes found = extremes(shape, [&](auto at) FTRL_INLINE {
      const Vec miss = g(at) - read_hint(at, g.hint);
      const Vec hint = read_hint(at, g.next_hint);
      return Extremes{miss, miss, adding(m.sum, g)(at) + hint};
    });
    const double range = highest(found.high) - lowest(found.low);
    totals.optimistic = true;
    totals.charged_eta = totals.eta;
    totals.stability += 0.125 * totals.eta * range * range;
    totals.eta = rate_at(m.schedule, totals.rounds + 1, 0);
    place(shape, m, totals.eta, lowest(found.least), g.next_hint, next);
    return true;
  }
};

}  // namespace

const LearnerKernels kHintedHedgeKernels = kernels_for<HintedEntropyUpdate>();
const LearnerKernels kDiscountedHedgeKernels{
    .play = exported<DiscountedEntropyUpdate::play>,
    .step = exported<DiscountedEntropyUpdate::step>,
    .write_action = exported<write_action_of<EntropyUpdate>>};
const LearnerKernels kHedgeKernels = kernels_for<EntropyUpdate>();
const LearnerKernels kConstantHedgeKernels = kernels_for<ConstantEntropyUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
