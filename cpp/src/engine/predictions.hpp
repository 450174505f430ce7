#pragma once

#include <algorithm>
#include <cmath>

#include "engine/engine.hpp"

namespace ftrl::detail {

/// Calls predict(batch, out) on dense rows as doubles. It gives NaN for a bad row, which is
/// refused.
template <class Predict>
void predict_dense_blocks(const Input& input, std::span<double> out, Predict&& predict) {
  const size_t dim = input.dense().dim;
  const Buffer widened =
      input.dense().is_float ? Buffer::scratch(std::max(dim, kBlockEntries)) : Buffer();
  for (size_t done = 0; done < out.size();) {
    const size_t count = input.most_doubles(done, out.size() - done, widened);
    predict(DenseBatch{input.doubles(done, count, widened), count}, out.data() + done);
    done += count;
  }
  const auto bad = std::ranges::find_if(out, [](double p) { return std::isnan(p); });
  if (bad != out.end()) input.refuse_row(static_cast<size_t>(bad - out.begin()));
}

}  // namespace ftrl::detail
