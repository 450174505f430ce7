// The base class of the Python learners.
#pragma once

#include <pybind11/pybind11.h>

#include "ftrl/learner.hpp"
#include "parts/losses.hpp"

namespace ftrl::python {

namespace py = pybind11;

void add_learner_types(py::module_& module);

/// The learner inside a Python object; an error if there is none, or `__init__` never ran.
Learner& learner_of(py::handle object);
detail::LossSet losses_of(const Learner& learner);
/// Gives a learner to an object that has none. Replacing one would pull it from under a thread.
void adopt(py::handle object, Learner learner);

}  // namespace ftrl::python
