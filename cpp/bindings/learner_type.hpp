// The calls of the Python learners on one round.
#pragma once

#include "engine/engine.hpp"
#include "model_type.hpp"

namespace ftrl::python {

void add_learner_types(py::module_& module);

inline Learner& learner_of(py::handle object) { return kept_as<Learner>(object); }
inline detail::LossSet losses_of(const Learner& learner) {
  return detail::engine_of(learner).binding.can.losses;
}

}  // namespace ftrl::python
