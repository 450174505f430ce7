#include "simd/exported.hpp"
#include "weights/slot_round.hpp"

namespace ftrl::detail::FTRL_ISA {
namespace {

void serve_sparse(const SparseBatch& batch, const double* weights, const double* peaks,
                  double* margins) {
  for (size_t r = 0; r < batch.count; ++r) {
    const size_t first = batch.offsets[r] - batch.offsets[0];
    margins[r] =
        sparse_margin(batch.values + batch.offsets[r], batch.offsets[r + 1] - batch.offsets[r],
                      weights + first, peaks == nullptr ? nullptr : peaks + first);
  }
}

void serve_dense(const DenseBatch& batch, size_t dim, const double* weights, const double* peaks,
                 double intercept, double* margins) {
  with_dense_shape(dim, [&](auto shape) {
    for (size_t r = 0; r < batch.count; ++r) {
      const ClippedRow found = measure_clipped(shape, batch.rows + r * dim, weights, peaks);
      margins[r] = found.is_valid() ? found.margin + intercept : __builtin_nan("");
    }
  });
}

void serve_slots(const SlotRow& row, bool clips, double* margins) {
  read_features(row, clips, row.work);
  slot_margins(row, clips, row.work, row.work + row.size + 1, margins);
}

void logistic_probabilities(const double* margins, size_t rows, double* probabilities) {
  AnyShape(rows).each([&](auto at) FTRL_INLINE {
    const Vec margin = at.read(margins);
    const Vec odds = exponential(-abs(margin)).value();
    const Vec likely = 1 / (1 + odds);
    const Vec first = margin > 0 ? odds * likely : likely;
    const Vec second = margin > 0 ? likely : odds * likely;
    double* const to = probabilities + 2 * at.i;
    const size_t left = 2 * (rows - at.i);
    store(to, interleave<0>(first, second), first_lanes(left < kLanes ? left : kLanes));
    if (left > kLanes) {
      store(to + kLanes, interleave<1>(first, second),
            first_lanes(left < 2 * kLanes ? left - kLanes : kLanes));
    }
  });
}

void class_losses(const Labels& labels, const double* margins, size_t rows, size_t outputs,
                  double* work, double* losses) {
  for (size_t r = 0; outputs > 1 && r < rows; ++r)
    losses[r] =
        softmax_loss(margins + r * outputs, outputs, static_cast<size_t>(labels.y[r]), work);
  if (outputs == 1 && rows > 0) {
    AnyShape(rows).each([&](auto at) FTRL_INLINE {
      const Vec deficit = (1 - 2 * at.read(labels.y)) * at.read(margins);
      at.write(losses, log1p(exponential(-abs(deficit)).value()) + max(deficit, Vec{}));
    });
  }
  for (size_t r = 0; labels.weights != nullptr && r < rows; ++r) losses[r] *= labels.weights[r];
}

void softmax_probabilities(double* margins, size_t rows, size_t classes) {
  for (size_t r = 0; r < rows; ++r) softmax(margins + r * classes, classes, margins + r * classes);
}

void poisson_means(double* margins, size_t rows) {
  AnyShape(rows).each([&](auto at) FTRL_INLINE {
    const Vec margin = at.read(margins);
    at.write(margins, margin > 709 ? splat(kInfinity) : exponential(margin).value());
  });
}

void log_odds(double* odds, size_t rows) {
  AnyShape(rows).each([&](auto at) FTRL_INLINE { at.write(odds, log(at.pad(at.read(odds), 1))); });
}

}  // namespace

const ServingKernels kServingKernels{exported<serve_sparse>,  exported<serve_dense>,
                                     exported<serve_slots>,   exported<logistic_probabilities>,
                                     exported<class_losses>,  exported<softmax_probabilities>,
                                     exported<poisson_means>, exported<log_odds>};

}  // namespace ftrl::detail::FTRL_ISA
