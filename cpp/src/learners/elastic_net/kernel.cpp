#include "kernels/dense_loop.hpp"
#include "learners/elastic_net/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// x = clip(soft(-G, t l1) / (1 / eta + t l2)).
struct ElasticNetUpdate {
  using State = ElasticNetState;
  static constexpr UpdateTraits kTraits{.uniform = true, .short_rows_on_box = true};

  static FTRL_INLINE auto action(const State& m, const Totals& totals) {
    const auto t = as_double(totals.rounds);
    return [&m, threshold = splat(t * m.l1), step = 1 / (1 / totals.eta + t * m.l2)](
               auto at, Vec sum) FTRL_INLINE {
      return clip(step * shrunk_negative(sum, threshold), at.get(m.region.lower),
                  at.get(m.region.upper));
    };
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    const auto next = action(m, m.totals);
    shape.each([&](auto at) FTRL_INLINE { at.set(x, next(at, at.get(m.sum))); });
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    charge_lazy_round(m, totals, g.squares);
    if (overflows(m, totals)) return false;
    const auto moved = action(m, totals);
    Vec penalty{};
    next.finish(shape, [&](auto at) FTRL_INLINE {
      const Vec size = abs(at.get(m.action));
      penalty += size * fma(size, splat(0.5 * m.l2), splat(m.l1));
      return moved(at, adding(m.sum, g)(at));
    });
    next.tally = penalty;
    return true;
  }
  template <class V>
  static FTRL_INLINE void add_tally(const State& /*m*/, Totals& totals, V /*t*/, V /*loss*/,
                                    V tally) {
    add_in_order(totals.penalty, tally);
  }
};

}  // namespace

const LearnerKernels kElasticNetKernels = kernels_for<ElasticNetUpdate>();

}  // namespace ftrl::detail::FTRL_ISA
