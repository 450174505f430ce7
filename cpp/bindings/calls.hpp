// The functions of ftrl._core, each group in the file of its name. They are defined from
// function pointers, as in +[](...) {...}, since each lambda would compile pybind11's dispatcher
// anew.
#pragma once

#include "model_type.hpp"

namespace ftrl::python {

void bind_model_calls(py::module_& module);
void bind_forecasters(py::module_& module);
void bind_forecast_calls(py::module_& module);
void bind_merge_calls(py::module_& m);
void bind_table_calls(py::module_& module);
void add_table_types(py::module_& module);  // in table_type.cpp

}  // namespace ftrl::python
