// The arguments of parts and learners, to and from Python. Nothing here names either.
//
// A part crosses as a "spec": a tuple of the name of its class, then its constructor's arguments.
// A constant rate is ("float", eta). A learner's settings cross as a dict.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <vector>

#include "engine/settings.hpp"
#include "parts/losses.hpp"

namespace ftrl::python {

namespace py = pybind11;

/// Fills in the field from what the user passed.
void read_field(const detail::Field& field, py::handle object);

/// `arguments` has each field by its name, and `others` more entries.
void read_fields(const std::vector<detail::Field>& fields, const py::dict& arguments,
                 std::size_t others = 0);
py::dict to_dict(const std::vector<detail::Field>& fields, py::dict into = {});
py::object to_python(const detail::Field& field);

Domain as_domain(const py::tuple& spec);
/// From a loss object, or the name of one. A name that is none is answered with the `advised`.
Loss as_loss(py::handle loss, detail::LossSet advised);
/// A learner that has only the squared loss need not be told it.
inline bool implies_loss(detail::LossSet taken) {
  return taken == detail::kLossSet<losses::Squared>;
}
py::tuple spec_of(const Loss& loss);
/// Validates any part, and returns its spec with the arguments in their clean form.
py::tuple clean_part(const py::tuple& spec);

std::unique_ptr<detail::Settings> as_settings(std::string_view family, const py::dict& arguments);
py::dict from_settings(detail::Settings& settings);
/// For the garbage collector: the Python functions that the settings own a reference to.
std::vector<PyObject*> functions_held(detail::Settings& settings);

}  // namespace ftrl::python
