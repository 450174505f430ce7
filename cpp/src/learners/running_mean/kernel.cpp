#include "kernels/dense_loop.hpp"
#include "learners/running_mean/state.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// The projected running mean of z_t. With `Observed`, z is the row and the loss is |x - z|^2 / 2.
/// Otherwise the row is a gradient and z = x - g / mu.
///
/// totals.linear is the regret against the next action, kept by a recursion that never subtracts
/// two large sums. The mean is held relative to z_1 for the same reason.
template <bool Observed>
struct MeanUpdate {
  using State = MeanState;
  using HeldArrays = Arrays<&State::origin, &State::mean>;
  static constexpr UpdateTraits kTraits{
      .observes = Observed, .own_regret = true, .uniform = true, .short_rows_on_box = true};

  template <class V>
  static FTRL_INLINE V prepare(V t, V /*squares*/) {
    return 1 / t;
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    // |x - z|^2, for a gradient of this squared norm.
    const auto distance = [&](double squares)
                              FTRL_INLINE { return squares * m.inverse_mu * m.inverse_mu; };
    if (overflows(m, totals) || !(Observed || distance(g.squares) < 1e280)) return false;
    if (totals.rounds == 1) [[unlikely]] {
      shape.each([&](auto at) FTRL_INLINE {
        at.set(m.origin, Observed ? g(at) : fnma(splat(m.inverse_mu), g(at), at.get(m.action)));
      });
    }
    const Vec share = splat(g.prepared);
    // Calls finish(target, the old action's offset from the new mean).
    const auto move_mean = [&](auto at, auto&& finish) FTRL_INLINE {
      const Vec origin = at.get(m.origin);
      const Vec offset = at.get(m.action) - origin;
      const Vec v = in_register(g(at));
      Vec mean = in_register(at.get(m.mean));
      if constexpr (Observed) {
        mean = fma(v - origin - mean, share, mean);
      } else {  // the action comes in last, since it has only just been made
        mean = fma(offset, share, fnma(fma(splat(m.inverse_mu), v, mean), share, mean));
        at.set(m.sum, at.get(m.sum) + v);
      }
      at.set(m.mean, mean);
      return finish(origin + mean, offset - mean);
    };
    // The sum of |from - mean|^2 - |to - mean|^2.
    Vec gains{};
    const auto add_gain = [&](Vec from, Vec to, Vec offset) FTRL_INLINE {
      gains = fma(from - to, fma(splat(2), offset, -(from - to)), gains);
    };

    if (has_coordinate_bounds(m.region) && !(Observed && m.shrinks)) {
      next.finish(shape, [&](auto at) FTRL_INLINE {
        const Vec from = at.get(m.action);
        return move_mean(at, [&](Vec target, Vec offset) FTRL_INLINE {
          const Vec to = clip(target, at.get(m.region.lower), at.get(m.region.upper));
          add_gain(from, to, offset);
          return to;
        });
      });
    } else {
      const double t = as_double(totals.rounds);
      const double shrink = Observed ? t / (t + m.prior_weight) : 1;
      project(shape, m.region, next, m.work, [&](auto at) FTRL_INLINE {
        at.set(m.previous, at.get(m.action));
        return move_mean(at,
                         [&](Vec target, Vec /*offset*/) FTRL_INLINE { return target * shrink; });
      });
      shape.each([&](auto at) FTRL_INLINE {
        const Vec from = at.get(m.previous);
        add_gain(from, at.get(m.action), from - at.get(m.origin) - at.get(m.mean));
      });
    }
    next.tally = gains;
    if constexpr (!Observed)
      totals.stability += 0.5 * distance(counted_squares(m.region, g)) * share[0];
    return true;
  }
  template <class V>
  static FTRL_INLINE void add_tally(const State& m, Totals& totals, V t, V loss, V gained) {
    add_in_order(totals.linear, 0.5 * t * gained);
    if constexpr (Observed) add_in_order(totals.stability, loss / (t + m.prior_weight));
  }
};

}  // namespace

const LearnerKernels kQuadraticKernels = kernels_for<MeanUpdate<true>>();
const LearnerKernels kStronglyConvexKernels = kernels_for<MeanUpdate<false>>();

}  // namespace ftrl::detail::FTRL_ISA
