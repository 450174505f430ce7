#include "weights/slot_learner.hpp"

#include <algorithm>

#include "parts/losses.hpp"
#include "weights/frozen.hpp"

namespace ftrl::detail {

SlotBlocks::SlotBlocks(size_t arrays, size_t outputs)
    : arrays_(arrays), width_((outputs / kPadding + 1) * kPadding) {
  blocks_.push_back(new_block());
}

double* SlotBlocks::new_block() {
  const size_t size = arrays_ * width_;
  if (pages_.empty() || used_ + size > pages_.back().size()) {
    constexpr size_t kLargestPage = (size_t{1} << 20U) - 3 * kPadding;  // whole huge pages
    require_memory(blocks_.size() * size);
    pages_.emplace_back(std::max(size, std::min(4 * blocks_.size() * size, kLargestPage)));
    used_ = 0;
  }
  used_ += size;
  return pages_.back().data() + used_ - size;
}

double* SlotBlocks::to_change(std::int32_t slot) {
  if (const std::uint32_t number = numbers_.find(slot)) return blocks_[number];
  blocks_.push_back(new_block());
  numbers_.insert(slot, static_cast<std::uint32_t>(blocks_.size() - 1));
  slots_.push_back(slot);
  return blocks_.back();
}

std::vector<std::int32_t> SlotBlocks::in_use(size_t count) const {
  std::vector<std::int32_t> found;
  for (const std::int32_t slot : slots_) {
    const double* const block = (*this)[slot];
    if (std::any_of(block, block + count, [](double value) { return value != 0; }))
      found.push_back(slot);
  }
  std::ranges::sort(found);
  return found;
}

std::shared_ptr<TableLearner> SlotLearner::add_outputs(size_t outputs) {
  const size_t arrays = blocks_.arrays();
  if (outputs >= blocks_.width()) {
    SlotBlocks wider(arrays, std::max(outputs, outputs_ + outputs_ / 4));
    for (const std::int32_t slot : blocks_.in_use(arrays * blocks_.width())) {
      for (size_t array = 0; array < arrays; ++array) {
        std::copy_n(blocks_[slot] + array * blocks_.width(), outputs_ + 1,
                    wider.to_change(slot) + array * wider.width());
      }
    }
    blocks_ = std::move(wider);
  }
  for (double* const block : blocks_.all()) {
    for (size_t array = 0; array < arrays; ++array) {
      double* const lanes = block + array * blocks_.width();
      const double spare = lanes[outputs_];
      // The spare lane of the weights is the peak, which only moves.
      std::fill(lanes + outputs_, lanes + outputs, array == 0 ? 0 : spare);
      lanes[outputs] = spare;
      if (outputs_ > 1) continue;
      // The last array holds the inverse rates, which suit the first class too.
      lanes[1] = lanes[0];
      if (array == 0 || array + 1 < arrays) lanes[0] = 0;
    }
  }
  outputs_ = outputs;
  return nullptr;
}

void SlotLearner::put(std::int32_t slot, std::span<const double> state) {
  double* const block = blocks_.to_change(slot);
  for (size_t array = 0; array < blocks_.arrays(); ++array)
    block[array * blocks_.width()] = state[array];
  if (!clips_) return;
  block[1] = state.back();
  block[blocks_.width() + 1] = std::min(state[1], 1.0);  // the least r^2 of a slot that was seen
}

Stop SlotLearner::learn(const TableRows& rows, const Sinks& out) {
  // Those of all rows are found first, so that each round can fetch the next one's.
  row_blocks_.clear();
  for (size_t r = 0; r < rows.count; ++r) {
    for (size_t k = rows.offsets[r]; k < rows.offsets[r + 1]; ++k) {
      if (k + 16 < rows.readable) blocks_.prefetch(rows.indices[k + 16]);
      row_blocks_.push_back(blocks_.to_change(rows.indices[k]));
    }
    row_blocks_.push_back(blocks_.to_change(static_cast<std::int32_t>(dim_)));
  }
  for (size_t r = 0, start = 0; r < rows.count; ++r) {
    const size_t first = rows.offsets[r];
    const size_t size = rows.offsets[r + 1] - first;
    double* const* const blocks = &row_blocks_[start];
    start += size + 1;
    const size_t work = (size + 3) * (blocks_.width() + 2);
    if (work > work_.size()) work_ = Buffer::scratch(2 * work);
    const Fault fault =
        play({blocks, rows.values + first, size, outputs_, blocks_.width(), work_.data(),
              start + size < row_blocks_.size() ? blocks + size + 1 : blocks},
             from_row(rows.labels, r, outputs_),
             {out.losses + r, nullptr, out.predictions + r * outputs_});
    if (fault != Fault::kNone) return {r, fault};
  }
  return {rows.count, Fault::kNone};
}

void SlotLearner::margins(const SparseBatch& rows, double* out) const {
  margins_by_slot(*this, rows, out, [&](std::int32_t slot) { return blocks_[slot]; });
}

FrozenWeights SlotLearner::frozen() const {
  std::vector<std::int32_t> slots = blocks_.in_use(outputs_);
  const size_t stride = outputs_ + (clips_ ? 1 : 0);
  std::vector<double> blocks(slots.size() * stride);
  for (size_t k = 0; k < slots.size(); ++k)
    std::copy_n(blocks_[slots[k]], stride, blocks.data() + k * stride);
  return {dim_, outputs_, clips_, std::move(slots), blocks};
}

void SlotLearner::write(ByteWriter& out) const {
  const std::vector<std::int32_t> slots = blocks_.in_use(blocks_.arrays() * blocks_.width());
  write_slots(out, slots);
  for (const std::int32_t slot : slots) {
    for (size_t array = 0; array < blocks_.arrays(); ++array) {
      const std::span lanes(blocks_[slot] + array * blocks_.width(), outputs_ + 1);
      require_finite("the state", lanes);  // or a file that cannot be read would replace a good one
      out.doubles(lanes);
    }
  }
}

void SlotLearner::read(ByteReader& in) {
  for (const std::int32_t slot : read_slots(in, dim_, blocks_.arrays() * (outputs_ + 1))) {
    for (size_t array = 0; array < blocks_.arrays(); ++array) {
      const std::span lanes(blocks_.to_change(slot) + array * blocks_.width(), outputs_ + 1);
      in.doubles(lanes);
      require_finite("the state", lanes);
    }
  }
}

}  // namespace ftrl::detail
