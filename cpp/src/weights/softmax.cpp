#include "weights/softmax.hpp"

#include <algorithm>

#include "weights/frozen.hpp"
#include "weights/linear.hpp"

namespace ftrl::detail {

SoftmaxWeights::SoftmaxWeights(Engine& engine, size_t classes)
    : Weights(engine.dim(), classes, table_kernels(engine, "softmax").clips),
      engine_(engine),
      kernels_(*engine.kernels().for_tables),
      width_((classes / kPadding + 1) * kPadding) {
  for (const StateStore::Entry& entry : engine.layout.store.in_use(engine.core.totals)) {
    require_combination(entry.initial.exceptions.empty(), "a learner with a start",
                        "more than two classes", "one without");
  }
  blocks_.push_back(new_block());
}

SoftmaxWeights::SoftmaxWeights(Engine& engine, size_t classes, const SoftmaxWeights& other)
    : SoftmaxWeights(engine, classes) {
  const size_t known = other.outputs_;
  for (const std::int32_t slot : other.slots_) {
    double* const copy = block_to_change(slot);
    for (size_t array = 0; array < kernels_.class_arrays; ++array) {
      const double* from = other.block(slot) + array * other.width_;
      double* to = copy + array * width_;
      std::copy_n(from, known, to);
      // The spare lane of the weights is the peak, which only moves.
      std::fill(to + (array == 0 ? classes : known), to + classes + 1, from[known]);
    }
  }
}

double* SoftmaxWeights::new_block() {
  const size_t size = kernels_.class_arrays * width_;
  if (pages_.empty() || used_ + size > pages_.back().size()) {
    constexpr size_t kLargestPage = (size_t{1} << 20U) - 3 * kPadding;  // whole huge pages
    require_memory(blocks_.size() * size);
    pages_.emplace_back(std::max(size, std::min(4 * blocks_.size() * size, kLargestPage)));
    used_ = 0;
  }
  used_ += size;
  return pages_.back().data() + used_ - size;
}

double* SoftmaxWeights::block_to_change(std::int32_t slot) {
  if (const std::uint32_t number = numbers_.find(slot)) return blocks_[number];
  blocks_.push_back(new_block());
  numbers_.insert(slot, static_cast<std::uint32_t>(blocks_.size() - 1));
  slots_.push_back(slot);
  return blocks_.back();
}

Stop SoftmaxWeights::learn(const SparseBatch& rows, const Sinks& out) {
  // Those of all rows are found first, so that each round can fetch the next one's.
  row_blocks_.clear();
  for (size_t r = 0; r < rows.count; ++r) {
    for (size_t k = rows.offsets[r]; k < rows.offsets[r + 1]; ++k) {
      if (k + 16 < rows.readable) numbers_.prefetch(rows.indices[k + 16]);
      row_blocks_.push_back(block_to_change(rows.indices[k]));
    }
    row_blocks_.push_back(block_to_change(static_cast<std::int32_t>(dim_)));
  }
  for (size_t r = 0, start = 0; r < rows.count; ++r) {
    const size_t first = rows.offsets[r];
    const size_t size = rows.offsets[r + 1] - first;
    double* const* const blocks = &row_blocks_[start];
    start += size + 1;
    const size_t work = (size + 3) * (width_ + 2);
    if (work > work_.size()) work_ = Buffer::scratch(2 * work);
    const Fault fault = kernels_.play_classes(
        engine_.core,
        {blocks, rows.values + first, size, outputs_, width_, work_.data(),
         start + size < row_blocks_.size() ? blocks + size + 1 : blocks},
        static_cast<size_t>(rows.labels.y[r]),
        rows.labels.weights == nullptr ? 1 : rows.labels.weights[r],
        {out.losses + r, nullptr,
         out.predictions == nullptr ? nullptr : out.predictions + r * outputs_});
    if (fault != Fault::kNone) return {r, fault};
  }
  return {rows.count, Fault::kNone};
}

void SoftmaxWeights::margins(const SparseBatch& rows, double* out) const {
  margins_of_classes(*this, rows, out, [&](std::int32_t slot) { return block(slot); });
}

std::vector<std::int32_t> SoftmaxWeights::slots_in_use(size_t count) const {
  std::vector<std::int32_t> found;
  for (const std::int32_t slot : slots_) {
    if (std::any_of(block(slot), block(slot) + count, [](double value) { return value != 0; }))
      found.push_back(slot);
  }
  std::ranges::sort(found);
  return found;
}

FrozenWeights SoftmaxWeights::frozen() const {
  std::vector<std::int32_t> slots = slots_in_use(outputs_);
  const size_t stride = outputs_ + (clips_ ? 1 : 0);
  std::vector<double> blocks(slots.size() * stride);
  for (size_t k = 0; k < slots.size(); ++k)
    std::copy_n(block(slots[k]), stride, blocks.data() + k * stride);
  return {dim_, outputs_, clips_, std::move(slots), blocks};
}

void SoftmaxWeights::write(ByteWriter& out) const {
  const std::vector<std::int32_t> slots = slots_in_use(kernels_.class_arrays * width_);
  write_slots(out, slots);
  for (const std::int32_t slot : slots) {
    for (size_t array = 0; array < kernels_.class_arrays; ++array)
      out.doubles({block(slot) + array * width_, outputs_ + 1});
  }
}

void SoftmaxWeights::read(ByteReader& in) {
  for (const std::int32_t slot : read_slots(in, dim_, kernels_.class_arrays * (outputs_ + 1))) {
    for (size_t array = 0; array < kernels_.class_arrays; ++array) {
      const std::span lanes(block_to_change(slot) + array * width_, outputs_ + 1);
      in.doubles(lanes);
      require_finite("the state", lanes);
    }
  }
}

}  // namespace ftrl::detail
