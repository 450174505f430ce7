// NumPy's C API, for arrays.cpp, scalars.cpp and results.cpp. They are compiled as one unit, so
// they share one table of its functions.
#pragma once

#include <pybind11/pytypes.h>

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <string_view>

namespace ftrl::python {

inline PyArrayObject* raw(pybind11::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

inline bool holds_reals(pybind11::handle array) {
  return std::string_view("biuf").find(PyArray_DESCR(raw(array))->kind) != std::string_view::npos;
}

}  // namespace ftrl::python
