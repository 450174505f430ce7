// Plain CPython types and methods, for calls on one round: pybind11's dispatcher would cost several
// times the round itself.
#pragma once

#include <pybind11/pybind11.h>

#include <algorithm>
#include <array>

#include "gil.hpp"
#include "support/checks.hpp"

namespace ftrl::python {

namespace py = pybind11;

/// Matches a vectorcall's arguments to `names`. The first `positional` may come without their name,
/// and the first must be there. Absent ones are null.
template <std::size_t N>
std::array<py::handle, N> match(const char* function, const std::array<std::string_view, N>& names,
                                Py_ssize_t positional, PyObject* const* arguments, Py_ssize_t count,
                                PyObject* keywords) {
  std::array<py::handle, N> found{};
  if (count > positional) {
    throw py::type_error(detail::text(function, "() takes at most ", positional,
                                      " positional argument(s), but got ", count));
  }
  std::copy_n(arguments, count, found.begin());
  for (Py_ssize_t k = 0; keywords != nullptr && k < PyTuple_GET_SIZE(keywords); ++k) {
    PyObject* keyword = PyTuple_GET_ITEM(keywords, k);
    const Py_ssize_t size = PyUnicode_GET_LENGTH(keyword);
    const std::string_view given(static_cast<const char*>(PyUnicode_DATA(keyword)),
                                 PyUnicode_IS_ASCII(keyword) ? static_cast<std::size_t>(size) : 0);
    const auto i = static_cast<std::size_t>(std::ranges::find(names, given) - names.begin());
    if (i == N || found[i]) {
      throw py::type_error(detail::text(function, "() got ",
                                        i == N ? "an unexpected" : "a repeated", " argument '",
                                        printed(keyword), "'"));
    }
    found[i] = arguments[count + k];
  }
  if (!found[0])
    throw py::type_error(detail::text(function, "() needs the argument '", names[0], "'"));
  return found;
}

/// The same, where None stands for absent in all but the first.
template <std::size_t N>
std::array<py::handle, N> parse(const char* function, const std::array<std::string_view, N>& names,
                                Py_ssize_t positional, PyObject* const* arguments, Py_ssize_t count,
                                PyObject* keywords) {
  std::array<py::handle, N> found = match(function, names, positional, arguments, count, keywords);
  for (std::size_t i = 1; i < N; ++i) {
    if (found[i].is_none()) found[i] = {};
  }
  return found;
}

/// Sets the Python exception that pybind11 would for the one in flight.
[[gnu::cold]] inline void translate_exception() {
  const std::exception_ptr error = std::current_exception();
  try {
    const py::cpp_function thrower([&] { std::rethrow_exception(error); });
    Py_XDECREF(PyObject_CallNoArgs(thrower.ptr()));
  } catch (const std::exception&) {
    PyErr_NoMemory();
  }
}

/// A method that calls Body(Unwrap(self), arguments, count, keywords).
template <auto Unwrap, auto Body>
PyMethodDef method(const char* name, const char* doc) {
  const auto call = +[](PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                        PyObject* keywords) -> PyObject* {
    try {
      return Body(Unwrap(self), arguments, count, keywords).release().ptr();
    } catch (const std::exception&) {
      translate_exception();
      return nullptr;
    }
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
          METH_FASTCALL | METH_KEYWORDS, doc};
}

}  // namespace ftrl::python
