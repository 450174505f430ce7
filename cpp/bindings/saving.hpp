// save, load, and the bytes inside a pickle.
#pragma once

#include <pybind11/pybind11.h>

namespace ftrl::python {

void bind_saving(pybind11::module_& module);

}  // namespace ftrl::python
