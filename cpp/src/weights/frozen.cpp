#include "weights/frozen.hpp"

#include <algorithm>
#include <array>

namespace ftrl::detail {

FrozenWeights::FrozenWeights(size_t dim, size_t outputs, bool clips,
                             std::vector<std::int32_t> slots, std::span<const double> blocks)
    : Weights(dim, outputs, clips),
      slots_(std::move(slots)),
      blocks_(stride() + blocks.size()),
      numbers_(slots_, dim) {
  slots_.shrink_to_fit();
  std::ranges::copy(blocks, blocks_.data() + stride());
  const double* last = block(static_cast<std::int32_t>(dim));
  intercept_.assign(last, last + outputs);
}

void FrozenWeights::margins(const SparseBatch& rows, double* out) const {
  if (outputs_ == 1) return margins_apart(rows, out);
  margins_by_slot(*this, rows, out, [&](std::int32_t slot) { return block(slot); });
}

void FrozenWeights::margins_apart(const SparseBatch& rows, double* out) const {
  thread_local std::vector<double> gathered;
  const std::int32_t* slots = rows.indices + rows.offsets[0];
  const size_t entries = rows.offsets[rows.count] - rows.offsets[0];
  if (gathered.size() <= stride() * entries) gathered.resize(stride() * entries + 1);
  double* const weights = gathered.data();
  double* const peaks = weights + outputs_ * entries;
  // Each step is a loop of its own, so that its cache misses overlap.
  std::array<const double*, 128> found;  // NOLINT(*-member-init): written first
  for (size_t first = 0; first < entries; first += found.size()) {
    const size_t count = std::min(found.size(), entries - first);
    for (size_t k = 0; k < count; ++k) numbers_.prefetch(slots[first + k]);
    for (size_t k = 0; k < count; ++k) __builtin_prefetch(found[k] = block(slots[first + k]));
    for (size_t c = 0; c < stride(); ++c) {
      for (size_t k = 0; k < count; ++k) weights[c * entries + first + k] = found[k][c];
    }
  }
  sum_apart(*this, rows, weights, clips_ ? peaks : nullptr, out);
}

Term FrozenWeights::term(std::int32_t slot, size_t output) const {
  return {block(slot)[output], clips_ ? block(slot)[outputs_] : 0};
}

void FrozenWeights::write(ByteWriter& out) const {
  out.field(static_cast<std::uint32_t>(dim_));
  out.field(clips_);
  write_slots(out, slots_);
  out.doubles(std::span(blocks_).subspan(stride()));
}

FrozenWeights FrozenWeights::read(ByteReader& in, size_t outputs) {
  const size_t dim = valid_dim(in.get<std::uint32_t>());
  const bool clips = in.get<bool>();
  const size_t stride = outputs + (clips ? 1 : 0);
  std::vector<std::int32_t> slots = read_slots(in, dim, stride);
  std::vector<double> blocks(slots.size() * stride);
  in.doubles(blocks);
  require_finite("the state", std::span(blocks));
  return {dim, outputs, clips, std::move(slots), blocks};
}

void write_slots(ByteWriter& out, std::span<const std::int32_t> slots) {
  out.field(static_cast<std::uint32_t>(slots.size()));
  out.bytes.append(reinterpret_cast<const char*>(slots.data()), slots.size_bytes());
}

std::vector<std::int32_t> read_slots(ByteReader& in, size_t dim, size_t doubles) {
  std::vector<std::int32_t> slots(in.count(sizeof(std::int32_t) + doubles * sizeof(double)));
  std::int32_t last = -1;
  for (std::int32_t& slot : slots) {
    in.field(slot);
    if (slot <= last || static_cast<size_t>(slot) > dim) refuse("a slot is out of place");
    last = slot;
  }
  return slots;
}

}  // namespace ftrl::detail
