// Frames as matrices, for the learners that take amounts and not tables.
#pragma once

#include <pybind11/pybind11.h>

namespace ftrl::python {

void bind_frames(pybind11::module_& module);

}  // namespace ftrl::python
