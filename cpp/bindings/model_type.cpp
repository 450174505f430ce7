#include "model_type.hpp"

#include "engine/settings.hpp"
#include "fields.hpp"

namespace ftrl::python {
namespace {

struct ModelObject {
  PyObject_HEAD Contents* contents;  // null until it is initialised
};

PyTypeObject* model_type = nullptr;

Contents*& slot_of(PyObject* self) { return reinterpret_cast<ModelObject*>(self)->contents; }

Contents*& checked_slot(py::handle object) {
  if (PyObject_TypeCheck(object.ptr(), model_type) == 0) [[unlikely]] {
    throw py::type_error(
        detail::text("expected a learner, but got a ", Py_TYPE(object.ptr())->tp_name));
  }
  return slot_of(object.ptr());
}

/// A callback may refer to its own learner, as a bound method does.
int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (slot_of(self) == nullptr) return 0;
  for (PyObject* function : slot_of(self)->functions) Py_VISIT(function);
  return 0;
}

/// Breaks such a cycle, which nothing else can.
int clear(PyObject* self) {
  delete std::exchange(slot_of(self), nullptr);
  return 0;
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  PyObject_GC_UnTrack(self);
  clear(self);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

void add_type(py::module_& module, const char* name, PyMethodDef* methods) {
  std::array<PyType_Slot, 6> slots{{{Py_tp_methods, methods},
                                    {Py_tp_new, reinterpret_cast<void*>(PyType_GenericNew)},
                                    {Py_tp_traverse, reinterpret_cast<void*>(traverse)},
                                    {Py_tp_clear, reinterpret_cast<void*>(clear)},
                                    {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                                    {}}};
  PyType_Spec spec{name, sizeof(ModelObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  module.attr(std::strrchr(name, '.') + 1) =
      own(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(model_type)));
}

void add_model_type(py::module_& module) {
  static PyMethodDef none{};
  add_type(module, "ftrl._core.Model", &none);
  model_type = reinterpret_cast<PyTypeObject*>(attribute(module, "Model").release().ptr());
}

Contents& contents_of_self(PyObject* self) {
  if (slot_of(self) == nullptr) [[unlikely]]
    throw py::type_error("this model's __init__ never ran");
  return *slot_of(self);
}

bool is_model(py::handle object) { return PyObject_TypeCheck(object.ptr(), model_type) != 0; }

Contents& contents_of(py::handle object) {
  checked_slot(object);
  return contents_of_self(object.ptr());
}

void adopt(py::handle object, std::shared_ptr<detail::Model> model) {
  Contents*& slot = checked_slot(object);
  if (slot != nullptr)
    throw py::type_error("this model is already initialised; use reset(), or make a new one");
  std::vector<PyObject*> functions;
  if (model->holds_function()) functions = functions_held(*settings_of(*model));
  slot = new Contents{std::move(model), std::move(functions), {}};
}

py::object to_object(std::shared_ptr<detail::Model> model) {
  const py::object kind = call(imported("ftrl._loading", "class_named"), model->kind.name);
  py::object self = call(attribute(kind, "__new__"), kind);
  adopt(self, std::move(model));
  return self;
}

void refuse_kind(const detail::Model& model) {
  throw py::type_error(detail::text("this call is not for a ", model.kind.name));
}

}  // namespace ftrl::python
