#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ftrl::detail {

/// The weights of a warm start. They are held as pairs however they were given, so their cost
/// follows the non-zeros.
struct StartingWeights {
  /// How they were given. The values are part of the saved format.
  enum class Form : std::uint8_t { kNone, kVector, kPairs, kModel };

  Form form = Form::kNone;
  std::uint64_t size = 0;             // of the vector, or the model's dim
  std::vector<std::int64_t> indices;  // ascending
  std::vector<double> weights;
  double intercept = 0;  // only a model has one

  static StartingWeights from_vector(std::span<const double> vector);
  /// The indices may be unsorted, and repeats add up.
  static StartingWeights from_pairs(std::span<const std::int64_t> indices,
                                    std::span<const double> weights);

  /// Refuses weights that do not fit `dim` columns, or that are past the limit.
  void require_fit(std::size_t dim) const;
};

}  // namespace ftrl::detail
