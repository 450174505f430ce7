// ftrl._core.Model, the base class of every learner, model and snapshot.
#pragma once

#include <any>

#include "methods.hpp"
#include "model/model.hpp"

namespace ftrl::python {

struct Contents {
  std::shared_ptr<detail::Model> model;
  std::vector<PyObject*> functions;  // the callbacks that its settings hold a reference to
  std::any view;                     // see `kept_in`
};

void add_model_type(py::module_& module);
/// A subclass that only adds methods. They end with an empty one, and are never freed.
void add_type(py::module_& module, const char* name, PyMethodDef* methods);

bool is_model(py::handle object);
/// An error if it is no model, or if `__init__` never ran.
Contents& contents_of(py::handle object);
/// For a method, whose `self` is known to be a model. Checking that would add a tenth to a `step`.
Contents& contents_of_self(PyObject* self);
/// Gives a model to an object that has none. Replacing one would pull it from under a thread.
void adopt(py::handle object, std::shared_ptr<detail::Model> model);
/// A new object of the model's public class.
py::object to_object(std::shared_ptr<detail::Model> model);

[[noreturn]] void refuse_kind(const detail::Model& model);

template <class Own = detail::Model>
Own& model_of(py::handle object) {
  detail::Model& model = *contents_of(object).model;
  auto* const own = dynamic_cast<Own*>(&model);
  if (own == nullptr) refuse_kind(model);
  return *own;
}

/// The model's public handle in C++, or another class that is made from a ModelPointer. It is made
/// once, so that a call on one round pays for no cast.
template <class View>
View& kept_in(Contents& contents) {
  if (auto* const view = std::any_cast<View>(&contents.view)) [[likely]]
    return *view;
  bool fits = !contents.view.has_value();
  if constexpr (requires { View::kName; })
    fits = fits && std::string_view(contents.model->kind.handle) == View::kName;
  if (!fits) refuse_kind(*contents.model);
  return contents.view.emplace<View>(detail::ModelPointer{contents.model});
}

template <class View>
View& kept_as(py::handle object) {
  return kept_in<View>(contents_of(object));
}
template <class View>
View& self_as(PyObject* self) {
  return kept_in<View>(contents_of_self(self));
}

}  // namespace ftrl::python
