#include "kernels/dense_loop.hpp"
#include "kernels/sparse_loop.hpp"
#include "learners/proximal/record.hpp"
#include "learners/proximal/softmax.hpp"
#include "simd/pair_table.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

/// The intercept is a coordinate whose feature is 1, with no penalty.
struct ProximalIntercept {
  static FTRL_INLINE void learn_intercept(const ProximalState& own, Totals& totals, double g) {
    if (!own.fit_intercept || g == 0) return;
    ProximalRecord<double> state{own.intercept_pair[0], own.intercept_pair[1]};
    state.learn(own, g, totals.intercept);
    own.intercept_pair[0] = state.z;
    own.intercept_pair[1] = state.root;
    totals.intercept = state.unpenalised_weight(own);
  }
};

struct ProximalUpdate : ProximalIntercept {
  using State = ProximalState;
  static constexpr UpdateTraits kTraits{};

  static FTRL_INLINE ProximalRecord<Vec> get(const double* pairs) {
    const Vec low = load(pairs);
    const Vec high = load(pairs + kLanes);
    return {every_other<0>(low, high), every_other<1>(low, high)};
  }
  template <class S>
  static FTRL_INLINE void write_action(S shape, const State& m, double* x) {
    shape.each([&](auto at) FTRL_INLINE { at.set(x, get(m.pairs + 2 * at.i).weight(m)); });
  }
  template <class S>
  static FTRL_INLINE bool advance(S shape, const State& m, Totals& totals, const Gradient& g,
                                  auto& next) {
    if (overflows(m, totals)) return false;
    Vec stability{};
    next.finish(shape, [&](auto at) FTRL_INLINE {
      double* pairs = m.pairs + 2 * at.i;
      ProximalRecord<Vec> state = get(pairs);
      const Vec v = g(at);
      const Vec x = at.get(m.action);
      const Vec pull = state.learn(m, v, x);
      store(pairs, interleave<0>(state.z, state.root));
      store(pairs + kLanes, interleave<1>(state.z, state.root));
      if (m.sum != nullptr) {
        at.set(m.sum, at.get(m.sum) + v);
        stability += state.stability(m, v, x, pull);
      }
      return state.weight(m);
    });
    if (m.sum != nullptr) totals.stability += total(stability);
    return true;
  }
};

/// Takes a vector of entries at a time. The lanes past a row's end use the zeros that pad the
/// table.
struct SparseProximal : ProximalIntercept {
  using State = ProximalState;

  template <class Body>
  static FTRL_INLINE void each(const State& m, const SparseRow& row, Body&& body) {
    size_t k = 0;
    for (; k + kLanes <= row.size; k += kLanes) body(k, row.indices + k, load(row.values + k));
    if (k == row.size) return;
    std::int32_t padded[kLanes];
    pad_indices(row.indices + k, row.size - k, static_cast<std::int32_t>(m.region.dim), padded);
    body(k, padded, load(row.values + k, first_lanes(row.size - k)));
  }

  /// Asks for the state of later entries. A round does so as it learns, a vector at a time: a whole
  /// row's at once would stall.
  static FTRL_INLINE void fetch(const State& m, const SparseRow& row, size_t k) {
    if (row.later == nullptr) return;
    fetch_stream(row, k);
    unrolled<kLanes>([&](size_t j) FTRL_INLINE {
      prefetch(address_of(m.pairs + 2 * column(row.later, k + j)));
    });
  }

  template <bool ForLearning>
  static FTRL_INLINE Round measure(const State& m, const Totals& /*totals*/, const SparseRow& row) {
    Sums<2> sums{};
    each(m, row, [&](size_t k, const std::int32_t* indices, Vec v) FTRL_INLINE {
      const Vec even = gather_pairs<2>(m.pairs, indices);
      const Vec odd = gather_pairs<2>(m.pairs, indices + 1);
      const ProximalRecord<Vec> state{evens<1>(even, odd), odds<1>(even, odd)};
      const Vec x = state.weight(m);
      sums.add(0, v, x);
      sums.add(1, v, v);
      if (!ForLearning) return fetch(m, row, k);
      store(m.row_z + k, state.z);
      store(m.row_root + k, state.root);
      store(m.row_weight + k, x);
    });
    const double p = sums[0];
    return {p, p, sums[1]};
  }

  static FTRL_INLINE bool advance(const State& m, Totals& totals, const SparseRow& row,
                                  double factor, double /*squares*/) {
    if (overflows(m, totals)) return false;
    Vec stability{};
    each(m, row, [&](size_t k, const std::int32_t* indices, Vec v) FTRL_INLINE {
      ProximalRecord<Vec> state{load(m.row_z + k), load(m.row_root + k)};
      const Vec x = load(m.row_weight + k);
      fetch(m, row, k);
      const Vec pull = state.learn(m, factor * v, x);
      scatter_pairs<2>(m.pairs, indices, evens<1>(state.z, state.root));
      scatter_pairs<2>(m.pairs, indices + 1, odds<1>(state.z, state.root));
      if (m.sum != nullptr) stability += state.stability(m, factor * v, x, pull);
    });
    if (m.sum == nullptr) return true;
    totals.stability += total(stability);
    for (size_t k = 0; k < row.size; ++k) m.sum[column(row.indices, k)] += factor * row.values[k];
    return true;
  }
};

void proximal_terms(const Core& core, const std::int32_t* columns, size_t count, Term* out) {
  const auto& m = static_cast<const ProximalState&>(core);
  for (size_t k = 0; k < count; ++k) {
    const double* pair = m.pairs + 2 * column(columns, k);
    out[k] = {pair[0] == 0 ? 0 : ProximalRecord<double>{pair[0], pair[1]}.weight(m), 0};
  }
}

constexpr TermKernels kProximalTerms{exported<proximal_terms>, false};

consteval LearnerKernels proximal_kernels() noexcept {
  LearnerKernels table = with_sparse_update<SparseProximal>(kernels_for<ProximalUpdate>());
  table.terms = &kProximalTerms;
  return table;
}

}  // namespace

const LearnerKernels kProximalKernels = proximal_kernels();
const SlotKernels<ProximalConstants> kProximalSoftmax{exported<play_proximal_softmax>, 3};

}  // namespace ftrl::detail::FTRL_ISA
