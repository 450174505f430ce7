// run, learn and predict: the calls that release the GIL.
#pragma once

#include <pybind11/pybind11.h>

namespace ftrl::python {

void bind_batches(pybind11::module_& module);

}  // namespace ftrl::python
