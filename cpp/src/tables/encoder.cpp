#include "tables/encoder.hpp"

namespace ftrl::detail::tables {

SparseBatch Encoder::encode(const MatchedBatch& batch, size_t first, size_t count, size_t dim) {
  offsets_.assign(1, 0);
  if (batch.is_flat()) {
    grid_.fill(batch, first, count, dim);
    append_grid(count);
  } else {
    batch.each_row(first, count, scratch_, [&](size_t /*row*/, std::span<const Entry> entries) {
      append(scratch_.features.of(batch.schema(), entries), dim);
    });
  }
  return rows();
}

SparseBatch Encoder::encode(std::span<const RowFeatures::Feature> row, size_t dim) {
  offsets_.assign(1, 0);
  append(row, dim);
  return rows();
}

SparseBatch Encoder::rows() const {
  return {offsets_.data(),     indices_.data(), values_.data(),
          offsets_.size() - 1, offsets_.back(), {}};
}

void Encoder::make_room(size_t entries) {
  if (entries + kIndexSlack <= indices_.size()) return;
  indices_.resize(entries + kIndexSlack);
  values_.resize(entries + kIndexSlack, 1.0);
}

inline void Encoder::end_row(size_t count, bool may_repeat) {
  const size_t first = offsets_.back();
  std::int32_t* const indices = indices_.data() + first;
  if (may_repeat && !surely_distinct(common_kernels(), indices, count)) {
    all_ones_ = false;
    merger_.reserve(count);
    count = merger_.merge(indices, values_.data() + first, count, indices, values_.data() + first);
  }
  offsets_.push_back(first + count);
}

void Encoder::append(std::span<const RowFeatures::Feature> row, size_t dim) {
  const size_t first = offsets_.back();
  make_room(first + row.size());
  all_ones_ = false;
  std::int32_t* const indices = indices_.data() + first;
  double* const values = values_.data() + first;
  for (size_t k = 0; k < row.size(); ++k) {
    indices[k] = slot_of(row[k].token, dim);
    values[k] = row[k].value;
  }
  end_row(row.size(), true);
}

void Encoder::append_grid(size_t count) {
  const size_t lanes = grid_.lanes();
  const size_t stride = grid_.stride();
  const std::int32_t* const slots = grid_.slots();
  const double* const values = grid_.values();
  make_room(count * lanes);
  if (values == nullptr && !all_ones_) std::ranges::fill(values_, 1.0);
  all_ones_ = values == nullptr;
  GridFlags flags{};
  for (size_t row = 0; row < count; ++row) {
    if (row % kGridStep == 0) flags = common_kernels().inspect_grid(slots + row, lanes, stride);
    std::int32_t* const to_indices = indices_.data() + offsets_.back();
    double* const to_values = values_.data() + offsets_.back();
    size_t size = 0;
    if (values == nullptr && !flags.has_gaps) {
#pragma GCC unroll 4
      for (; size < lanes; ++size) to_indices[size] = slots[size * stride + row];
    } else {
      for (size_t from = row; from < lanes * stride; from += stride) {
        const std::int32_t slot = slots[from];
        to_indices[size] = slot;
        if (values != nullptr) to_values[size] = values[from];
        size += slot < 0 ? 0 : 1;
      }
    }
    end_row(size, flags.may_repeat[row % kGridStep] != 0);
  }
}

}  // namespace ftrl::detail::tables
