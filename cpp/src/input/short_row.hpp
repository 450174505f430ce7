#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "input/repeats.hpp"
#include "support/access.hpp"

namespace ftrl::detail {

/// One sparse row, checked at a fraction of the cost of an Input. It words no fault, and vouches
/// only for a short, valid row with no repeats.
class ShortRow {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the row's length is used
  ShortRow(size_t dim, std::span<const double> values, const Indices& indices)
      : values_(values.data()), offsets_{0, values.size()} {
    const Array& given = Access::array(indices);
    const size_t size = values.size();
    if (given.size != size || size == 0 || size > kLongestCompared) return;
    const CommonKernels& kernels = common_kernels();
    const bool in_range = given.four_bytes
                              ? take(static_cast<const std::uint32_t*>(given.data), dim)
                              : take(static_cast<const std::uint64_t*>(given.data), dim);
    is_good_ = in_range && kernels.squares64(values_, size) <= kMaxSquares &&
               kernels.all_distinct(indices_.data(), size);
  }

  [[nodiscard]] bool is_good() const { return is_good_; }
  [[nodiscard]] SparseBatch batch(const Labels& labels) const {
    return {offsets_.data(), indices_.data(), values_, 1, offsets_[1], labels};
  }

 private:
  /// Copies the indices, and says whether they are in range.
  template <class Index>
  bool take(const Index* given, size_t dim) {
    const auto last = static_cast<Index>(dim - 1);
    Index signs = 0;
    for (size_t k = 0, size = offsets_[1]; k < size; ++k) {
      signs |= given[k] | (last - given[k]);
      indices_[k] = static_cast<std::int32_t>(given[k]);
    }
    std::fill_n(indices_.data() + offsets_[1], kIndexSlack, 0);
    return signs >> (8 * sizeof(Index) - 1) == 0;
  }

  const double* values_;
  std::array<size_t, 2> offsets_;
  std::array<std::int32_t, kLongestCompared + kIndexSlack> indices_;
  bool is_good_ = false;
};

}  // namespace ftrl::detail
