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

Domain as_domain(const py::tuple& spec);
/// From a loss object, or the name of one. A name that is none is answered with the `advised`.
Loss as_loss(py::handle loss, detail::LossSet advised);
/// A learner that has only the squared loss need not be told it.
inline bool implies_loss(detail::LossSet taken) {
  return taken == detail::kLossSet<losses::Squared>;
}
MixingRule as_mixing_rule(py::handle rule);
py::tuple spec_of(const Loss& loss);
py::tuple spec_of(const MixingRule& rule);
/// Validates any part, and returns its spec with the arguments in their clean form.
py::tuple clean_part(const py::tuple& spec);

std::unique_ptr<detail::Settings> as_settings(std::string_view family, const py::dict& arguments);
/// With `brief`, it leaves out the later fields that are not set.
py::dict from_settings(detail::Settings& settings, bool brief);
/// For the garbage collector: the Python functions that the settings own a reference to.
std::vector<PyObject*> functions_held(detail::Settings& settings);

}  // namespace ftrl::python
