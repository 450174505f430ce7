// The base classes of the Python table models and their snapshots, with their calls on one row.
#pragma once

#include <pybind11/pybind11.h>

#include "tables/model.hpp"

namespace ftrl::python {

namespace py = pybind11;

void add_table_types(py::module_& module);

bool is_table_model(py::handle object);
/// An error if there is none, or `__init__` never ran.
detail::tables::TableModel& table_model_of(py::handle object);
/// Gives a model to an object that has none.
void adopt(py::handle object, std::shared_ptr<detail::tables::TableModel> model);

py::tuple labels_of(const detail::tables::Classes& classes);

}  // namespace ftrl::python
