#include "results.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "gil.hpp"
#include "numpy_api.hpp"

namespace ftrl::python {
namespace {

template <class T>
py::object copy_of(std::span<const T> values, int type) {
  const auto size = static_cast<Py_ssize_t>(values.size());
  py::object array = own(PyArray_SimpleNew(1, &size, type));
  std::ranges::copy(values, static_cast<T*>(PyArray_DATA(raw(array))));
  return array;
}

py::object array_over(const double* data, std::span<const Py_ssize_t> shape, py::capsule owner) {
  py::object array = own(PyArray_SimpleNewFromData(static_cast<int>(shape.size()), shape.data(),
                                                   NPY_DOUBLE, const_cast<double*>(data)));
  if (PyArray_SetBaseObject(raw(array), owner.release().ptr()) < 0) throw py::error_already_set();
  return array;
}

}  // namespace

py::object view_of(std::span<const double> values, py::capsule owner) {
  return array_over(values.data(), std::array{static_cast<Py_ssize_t>(values.size())},
                    std::move(owner));
}

double* GrowingArray::resize(std::size_t size) {
  // For a large block, realloc moves pages and copies nothing.
  double* const old = data_.release();
  void* const grown = std::realloc(old, std::max<std::size_t>(size, 1) * sizeof(double));
  data_.reset(grown == nullptr ? old : static_cast<double*>(grown));
  if (grown == nullptr) throw std::bad_alloc();
  size_ = size;
  return data_.get();
}

py::object GrowingArray::release(std::optional<std::size_t> width) {
  const std::size_t columns = width.value_or(1);
  const std::array shape{static_cast<Py_ssize_t>(size_ / columns),
                         static_cast<Py_ssize_t>(columns)};
  const double* const values = resize(size_);
  return array_over(values, std::span(shape).first(width ? 2 : 1),
                    py::capsule(data_.release(), [](void* data) { std::free(data); }));
}

Output new_array(std::span<const Py_ssize_t> shape) {
  py::object array =
      own(PyArray_SimpleNew(static_cast<int>(shape.size()), shape.data(), NPY_DOUBLE));
  const std::span values(static_cast<double*>(PyArray_DATA(raw(array))),
                         static_cast<std::size_t>(PyArray_SIZE(raw(array))));
  return {std::move(array), values};
}

Output new_vector(std::size_t size) { return new_array(std::array{static_cast<Py_ssize_t>(size)}); }

py::object to_reused_array(std::span<const double> values) {
  // The last two results are kept, since in x = step(g) the very last is still held. One that
  // nobody else refers to, and that is still as it was made, cannot be told from a new array.
  constexpr std::size_t kMostEntries = 256;
  static std::array<PyObject*, 2> recent{};
  if (values.size() > kMostEntries) return to_array(values);
  std::swap(recent[0], recent[1]);
  auto* array = reinterpret_cast<PyArrayObject*>(recent[0]);
  constexpr int kFresh = NPY_ARRAY_CARRAY | NPY_ARRAY_F_CONTIGUOUS | NPY_ARRAY_OWNDATA;
  static PyArray_Descr* const kDouble = PyArray_DescrFromType(NPY_DOUBLE);
  if (array != nullptr && Py_REFCNT(array) == 1 && PyArray_FLAGS(array) == kFresh &&
      PyArray_DESCR(array) == kDouble && PyArray_NDIM(array) == 1 &&
      static_cast<std::size_t>(PyArray_DIM(array, 0)) == values.size() &&
      reinterpret_cast<PyArrayObject_fields*>(array)->weakreflist == nullptr) {
    std::ranges::copy(values, static_cast<double*>(PyArray_DATA(array)));
    return py::reinterpret_borrow<py::object>(recent[0]);
  }
  py::object made = to_array(values);
  Py_XDECREF(std::exchange(recent[0], made.inc_ref().ptr()));
  return made;
}

py::object new_trace(std::initializer_list<py::handle> fields) {
  // The frozen dataclass's own __init__ would take longer than a short call's rounds. These are set
  // under the GIL, and not by a guarded static: an import may let another thread in.
  static PyTypeObject* type = nullptr;
  static PyObject* names = nullptr;
  static PyObject* no_arguments = nullptr;
  if (type == nullptr) [[unlikely]] {
    py::object found = imported("ftrl._trace", "Trace");
    names = attribute(found, "__match_args__").release().ptr();
    no_arguments = py::tuple().release().ptr();
    type = reinterpret_cast<PyTypeObject*>(found.release().ptr());
  }
  py::object trace = own_result([] { return type->tp_new(type, no_arguments, nullptr); });
  for (Py_ssize_t k = 0; k < PyTuple_GET_SIZE(names); ++k) {
    PyObject* const field = k < std::ssize(fields) ? fields.begin()[k].ptr() : Py_None;
    if (PyObject_GenericSetAttr(trace.ptr(), PyTuple_GET_ITEM(names, k), field) != 0)
      throw py::error_already_set();
  }
  return trace;
}

py::object to_index_array(std::span<const std::int64_t> values) {
  return copy_of(values, NPY_INT64);
}
py::object to_index_array(std::span<const std::int32_t> values) {
  return copy_of(values, NPY_INT32);
}

py::object to_array(std::span<const double> values) {
  Output out = new_vector(values.size());
  // On AMD, a longer memcpy is ten times as slow if the arrays start at nearly one place in a page.
  constexpr std::size_t kPiece = 256;
  for (std::size_t first = 0; first < values.size(); first += kPiece)
    std::copy_n(&values[first], std::min(kPiece, values.size() - first), &out.values[first]);
  return std::move(out.array);
}

}  // namespace ftrl::python
