// Frames as matrices, for the learners that take amounts and not tables.
#pragma once

#include <pybind11/pybind11.h>

#include "input/columns.hpp"

namespace ftrl::python {

/// Those of a frame that `read_amounts` left in place; null for any other object.
const detail::FloatColumns* columns_of_frame(pybind11::handle object);

void bind_frames(pybind11::module_& module);

}  // namespace ftrl::python
