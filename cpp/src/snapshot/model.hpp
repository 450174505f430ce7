// Warm starts from a model, and back.
#pragma once

#include "model/model.hpp"

namespace ftrl::detail {

/// The weights and the intercept of a learner or of its snapshot. Any other model is refused.
StartingWeights start_from(const std::shared_ptr<Model>& model);
/// A Snapshot that gives the same start.
std::shared_ptr<Model> snapshot_of(const StartingWeights& start);

}  // namespace ftrl::detail
