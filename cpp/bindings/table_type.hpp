// The calls of the Python table models and their snapshots on one row.
#pragma once

#include <pybind11/pybind11.h>

#include "tables/model.hpp"

namespace ftrl::python {

namespace py = pybind11;

void add_table_types(py::module_& module);

py::tuple labels_of(const detail::tables::Classes& classes);

}  // namespace ftrl::python
