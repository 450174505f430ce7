// The loops around round.hpp. Dense rounds take the records apart once for a whole chunk of rows,
// and sparse ones for each row.
#include "learners/normalized/records.hpp"
#include "learners/normalized/round.hpp"
#include "learners/normalized/softmax.hpp"
#include "simd/exported.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

FTRL_INLINE inline Vec action_of(Vec weight, Vec peak) {
  return weight / (peak > 0 ? peak : splat(1));
}

/// Reads a group of records, and leaves them in the scratch arrays.
template <class At>
FTRL_INLINE inline RecordVectors take_apart(const NormalizedState& m, At at, RecordGroup group) {
  const RecordVectors records = group.read();
  at.set(m.weight, records.weight);
  at.set(m.square, records.square);
  at.set(m.peak, records.peak);
  return records;
}

template <class At>
FTRL_INLINE inline Vec moved_weight(const NormalizedState& m, At at, const WeightChange& change) {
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
  const DenseRecords records(m);
  shape.each([&](auto at) FTRL_INLINE { take_apart(m, at, records(at)); });

  Stop stop{0, Fault::kNone};
  for (; stop.done < batch.count; ++stop.done) {
    const size_t r = stop.done;
    const double* row = batch.rows + r * dim;
    if (out.actions != nullptr) [[unlikely]] {
      shape.each([&](auto at) FTRL_INLINE {
        at.write(out.actions + r * dim, action_of(at.get(m.weight), at.get(m.peak)));
      });
    }
    const ClippedRow found = measure_clipped<true>(shape, m.step, row, [&](auto at) FTRL_INLINE {
      prefetch(address_of(row + at.i) + kPrefetchBytes);
      return RecordVectors{at.get(m.weight), {}, at.get(m.peak)};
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
    shape.each([&](auto at) FTRL_INLINE { at.set(m.weight, moved_weight(m, at, change)); });
    if (m.sum == nullptr) [[likely]]
      continue;
    shape.each([&](auto at) FTRL_INLINE {
      at.set(m.sum, fma(splat(change.gradient), at.read(row), at.get(m.sum)));
    });
  }

  shape.each([&](auto at) FTRL_INLINE {
    records(at).write(at.get(m.weight), at.get(m.square));
    records(at).write_peaks(at.get(m.peak));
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
    const SparseRecords records(m, row);
    const ClippedRow found =
        measure_clipped<true>(records.shape, m.step, records.values,
                              [&](auto at) FTRL_INLINE { return take_apart(m, at, records(at)); });
    fetch_later_records(m, row);  // here the fetches fill the wait for the loss
    const WeightChange change = learn_normalized(records.shape, m, totals, records.values, found,
                                                 batch.labels, stop.done, out);
    stop.fault = change.fault;
    if (stop.fault != Fault::kNone) break;
    if (!change.moves) continue;
    records.shape.each([&](auto at) FTRL_INLINE {
      if (found.peak_rises) records(at).write_peaks(at.get(m.peak));
      records(at).write(moved_weight(m, at, change), at.get(m.square));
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
  const DenseRecords records(m);
  AnyShape(m.region.dim).each([&](auto at) FTRL_INLINE {
    const RecordVectors found = records(at).read();
    at.set(action, action_of(found.weight, found.peak));
  });
}

void predict_normalized(const Core& core, const DenseBatch& batch, double* predictions) {
  const NormalizedState m = static_cast<const NormalizedState&>(core);
  const DenseRecords records(m);
  with_dense_shape(m.region.dim, [&](auto shape) {
    for (size_t r = 0; r < batch.count; ++r) {
      const double* row = batch.rows + r * m.region.dim;
      const ClippedRow found = measure_clipped<false>(shape, m.step, row, [&](auto at) FTRL_INLINE {
        prefetch(address_of(row + at.i) + kPrefetchBytes);
        return records(at).read();
      });
      predictions[r] = found.is_valid() ? found.margin + m.totals.intercept : __builtin_nan("");
    }
  });
}

void predict_normalized_sparse(const Core& core, const SparseBatch& batch, double* predictions) {
  const NormalizedState m = static_cast<const NormalizedState&>(core);
  for (size_t r = 0; r < batch.count; ++r) {
    const SparseRow row = row_of(batch, r);
    const SparseRecords records(m, row);
    const ClippedRow found =
        measure_clipped<false>(records.shape, m.step, records.values,
                               [&](auto at) FTRL_INLINE { return records(at).read(); });
    fetch_later_records(m, row);
    predictions[r] = found.margin + m.totals.intercept;
  }
}

void normalized_terms(const Core& core, const std::int32_t* columns, size_t count, Term* out) {
  for (size_t k = 0; k < count; ++k) {
    const double* record =
        static_cast<const NormalizedState&>(core).records + kRecordSize * column(columns, k);
    out[k] = {record[kRecordWeight], record[kRecordPeak]};
  }
}

constexpr TermKernels kNormalizedTerms{exported<normalized_terms>, true};

}  // namespace

const LearnerKernels kNormalizedKernels{.play = exported<play_normalized>,
                                        .write_action = exported<write_normalized_action>,
                                        .play_sparse = exported<play_normalized_sparse>,
                                        .predict = exported<predict_normalized>,
                                        .predict_sparse = exported<predict_normalized_sparse>,
                                        .terms = &kNormalizedTerms};
const SlotKernels<NormalizedConstants> kNormalizedSoftmax{exported<play_normalized_softmax>, 2,
                                                          true};

}  // namespace ftrl::detail::FTRL_ISA
