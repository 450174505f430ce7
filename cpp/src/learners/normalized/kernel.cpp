// The loops around round.hpp. Dense rounds take the cells apart once for a whole chunk of rows, and
// sparse ones for each row.
#include "learners/normalized/cells.hpp"
#include "learners/normalized/classes.hpp"
#include "learners/normalized/round.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

FTRL_INLINE Vec action_of(Vec weight, Vec peak) { return weight / (peak > 0 ? peak : splat(1)); }

/// Reads a group of cells, and leaves them in the scratch arrays.
template <class At>
FTRL_INLINE CellVectors take_apart(const NormalizedState& m, At at, CellGroup group) {
  const CellVectors cells = group.read();
  at.set(m.weight, cells.weight);
  at.set(m.square, cells.square);
  at.set(m.peak, cells.peak);
  return cells;
}

template <class At>
FTRL_INLINE Vec moved_weight(const NormalizedState& m, At at, const WeightChange& change) {
  return fma(splat(change.pull), at.get(m.step), at.get(m.weight));
}

template <class S>
[[gnu::noinline]] Stop play_normalized_rows(Core& core, S shape, DenseBatch batch, Sinks out) {
  auto m = static_cast<NormalizedState&>(core);  // a copy that no store can alias
  Vec weight[S::kVectors + 1], square[S::kVectors + 1], peak[S::kVectors + 1],
      step[S::kVectors + 1];
  if constexpr (S::kVectors > 0) {
    m.weight = reinterpret_cast<double*>(weight);
    m.square = reinterpret_cast<double*>(square);
    m.peak = reinterpret_cast<double*>(peak);
    m.step = reinterpret_cast<double*>(step);
  }
  Totals totals = m.totals;
  const size_t dim = m.region.dim;
  const DenseCells cells(m);
  shape.each([&](auto at) FTRL_LAMBDA { take_apart(m, at, cells(at)); });

  Stop stop{0, Fault::kNone};
  for (; stop.done < batch.count; ++stop.done) {
    const size_t r = stop.done;
    const double* row = batch.rows + r * dim;
    if (out.actions != nullptr) [[unlikely]] {
      shape.each([&](auto at) FTRL_LAMBDA {
        at.write(out.actions + r * dim, action_of(at.get(m.weight), at.get(m.peak)));
      });
    }
    const NormalizedRow found = measure_normalized<true>(shape, m, row, [&](auto at) FTRL_LAMBDA {
      prefetch(address_of(row + at.i) + kPrefetchBytes);
      return CellVectors{at.get(m.weight), {}, at.get(m.peak)};
    });
    if (!found.is_valid()) {
      stop.fault = Fault::kBadRow;
      break;
    }
    const WeightChange change =
        learn_normalized(shape, m, totals, row, found, batch.labels, r, out);
    stop.fault = change.fault;
    if (stop.fault != Fault::kNone) break;
    if (!change.moves) continue;
    shape.each([&](auto at) FTRL_LAMBDA { at.set(m.weight, moved_weight(m, at, change)); });
    if (m.sum == nullptr) [[likely]]
      continue;
    shape.each([&](auto at) FTRL_LAMBDA {
      at.set(m.sum, fma(splat(change.gradient), at.read(row), at.get(m.sum)));
    });
  }

  shape.each([&](auto at) FTRL_LAMBDA {
    cells(at).write(at.get(m.weight), at.get(m.square));
    cells(at).write_peaks(at.get(m.peak));
  });
  core.totals = totals;
  core.action_is_current = false;
  return stop;
}

Stop play_normalized(Core& core, const DenseBatch& batch, const Sinks& out) {
  return with_dense_shape(
      core.region.dim, [&](auto shape) { return play_normalized_rows(core, shape, batch, out); });
}

Stop play_normalized_sparse(Core& core, const SparseBatch& given, const Sinks& sinks) {
  const NormalizedState m = static_cast<NormalizedState&>(core);
  const SparseBatch batch = given;
  const Sinks out = sinks;
  Totals totals = m.totals;
  Stop stop{0, Fault::kNone};
  for (; stop.done < batch.count; ++stop.done) {
    const SparseRow row = row_of(batch, stop.done);
    const SparseCells cells(m, row);
    const NormalizedRow found =
        measure_normalized<true>(cells.shape, m, cells.values,
                                 [&](auto at) FTRL_LAMBDA { return take_apart(m, at, cells(at)); });
    fetch_later_cells(m, row);  // here the fetches fill the wait for the loss
    const WeightChange change =
        learn_normalized(cells.shape, m, totals, cells.values, found, batch.labels, stop.done, out);
    stop.fault = change.fault;
    if (stop.fault != Fault::kNone) break;
    if (!change.moves) continue;
    cells.shape.each([&](auto at) FTRL_LAMBDA {
      if (found.peak_rises) cells(at).write_peaks(at.get(m.peak));
      cells(at).write(moved_weight(m, at, change), at.get(m.square));
    });
    for (size_t k = 0; m.sum != nullptr && k < row.size; ++k) {
      m.sum[column(row.indices, k)] += change.gradient * row.values[k];
    }
  }
  core.totals = totals;
  return stop;
}

void write_normalized_action(const Core& core, double* action, double* /*work*/) {
  const auto& m = static_cast<const NormalizedState&>(core);
  const DenseCells cells(m);
  AnyShape(m.region.dim).each([&](auto at) FTRL_LAMBDA {
    const CellVectors found = cells(at).read();
    at.set(action, action_of(found.weight, found.peak));
  });
}

void predict_normalized(const Core& core, const DenseBatch& batch, double* predictions) {
  const NormalizedState m = static_cast<const NormalizedState&>(core);
  const DenseCells cells(m);
  with_dense_shape(m.region.dim, [&](auto shape) {
    for (size_t r = 0; r < batch.count; ++r) {
      const double* row = batch.rows + r * m.region.dim;
      const NormalizedRow found =
          measure_normalized<false>(shape, m, row, [&](auto at) FTRL_LAMBDA {
            prefetch(address_of(row + at.i) + kPrefetchBytes);
            return cells(at).read();
          });
      predictions[r] = found.is_valid() ? found.margin + m.totals.intercept : __builtin_nan("");
    }
  });
}

void predict_normalized_sparse(const Core& core, const SparseBatch& batch, double* predictions) {
  const NormalizedState m = static_cast<const NormalizedState&>(core);
  for (size_t r = 0; r < batch.count; ++r) {
    const SparseRow row = row_of(batch, r);
    const SparseCells cells(m, row);
    const NormalizedRow found = measure_normalized<false>(
        cells.shape, m, cells.values, [&](auto at) FTRL_LAMBDA { return cells(at).read(); });
    fetch_later_cells(m, row);
    predictions[r] = found.margin + m.totals.intercept;
  }
}

void normalized_terms(const Core& core, const std::int32_t* columns, size_t count, Term* out) {
  for (size_t k = 0; k < count; ++k) {
    const double* cell =
        static_cast<const NormalizedState&>(core).cells + kCellSize * column(columns, k);
    out[k] = {cell[kCellWeight], cell[kCellPeak]};
  }
}

constexpr TableKernels kNormalizedForTables{.terms = exported<normalized_terms>,
                                            .play_classes = exported<play_normalized_classes>,
                                            .class_arrays = 2,
                                            .clips = true};

}  // namespace

const RuleKernels kNormalizedKernels{.play = exported<play_normalized>,
                                     .write_action = exported<write_normalized_action>,
                                     .play_sparse = exported<play_normalized_sparse>,
                                     .predict = exported<predict_normalized>,
                                     .predict_sparse = exported<predict_normalized_sparse>,
                                     .for_tables = &kNormalizedForTables};

}  // namespace ftrl::detail::FTRL_ISA
