#pragma once

#include <span>
#include <vector>

#include "ftrl/learner.hpp"

namespace ftrl {

/// An immutable predictor with the bits of an FTRLProximal or a NormalizedFTRL as it was. It holds
/// only the non-zero weights, which its copies share. Any number of threads may use it at any time.
class Snapshot : public detail::Handle {
 public:
  static constexpr const char* kName = "Snapshot";
  using Handle::Handle;

  /// Takes at most O(dim) time. Other learners throw std::invalid_argument.
  explicit Snapshot(const Learner& learner);
  // Nothing is moved, so that none is ever empty.
  Snapshot(const Snapshot&) = default;
  Snapshot& operator=(const Snapshot&) = default;

  [[nodiscard]] std::size_t dim() const;

  [[nodiscard]] std::vector<double> predict(const Rows& rows) const;
  void predict(const Rows& rows, std::span<double> out) const;
  [[nodiscard]] double predict_one(const Doubles& values) const;
  [[nodiscard]] double predict_one(const Doubles& values, const Indices& indices) const;
};

}  // namespace ftrl
