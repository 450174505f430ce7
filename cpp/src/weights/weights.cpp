#include "weights/weights.hpp"

namespace ftrl::detail {

void sum_apart(const Weights& of, const SparseBatch& rows, const double* weights,
               const double* peaks, double* out) {
  const size_t outputs = of.outputs();
  const size_t entries = rows.offsets[rows.count] - rows.offsets[0];
  thread_local std::vector<double> column;
  if (outputs > 1) column.resize(rows.count);
  double* const sums = outputs > 1 ? column.data() : out;
  for (size_t c = 0; c < outputs; ++c) {
    serving_kernels().sparse_margins(rows, weights + c * entries, peaks, sums);
    const double intercept = of.intercept(c);
    for (size_t r = 0; r < rows.count; ++r) out[r * outputs + c] = sums[r] + intercept;
  }
}

}  // namespace ftrl::detail
