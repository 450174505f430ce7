// The functions behind Features and the table models.
#pragma once

#include <pybind11/pybind11.h>

namespace ftrl::python {

void bind_tables(pybind11::module_& module);

}  // namespace ftrl::python
