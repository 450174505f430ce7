// What a learner was constructed from.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrl/learners.hpp"

namespace ftrl::detail {

enum class LearnerKind : std::uint8_t { kFTRL };

struct Settings {
  LearnerKind kind;
  std::size_t dim;
  Domain domain = Reals();
  Rate eta = Adaptive();
  Regularizer regularizer = L2();
};

}  // namespace ftrl::detail
