#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "frames.hpp"
#include "gil.hpp"
#include "support/access.hpp"
#include "support/checks.hpp"

namespace ftrl::python {
namespace {

using detail::refuse;
using detail::text;

PyArrayObject* raw(py::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// PyArray_SIZE, without its call into NumPy.
std::size_t size_of(py::handle array) {
  std::size_t size = 1;
  for (int axis = 0; axis < PyArray_NDIM(raw(array)); ++axis)
    size *= static_cast<std::size_t>(PyArray_DIM(raw(array), axis));
  return size;
}

bool holds_reals(py::handle array) {
  return std::string_view("biuf").find(PyArray_DESCR(raw(array))->kind) != std::string_view::npos;
}

bool is_time(PyObject* object) {
  return PyArray_IsScalar(object, Datetime) || PyArray_IsScalar(object, Timedelta);
}

bool type_has(py::handle object, const char* name) {
  return has_attribute(py::type::handle_of(object), name);
}

bool readable_in_place(py::handle object, Role role) {
  if (!PyArray_CheckExact(object.ptr()) || !PyArray_ISCARRAY_RO(raw(object))) return false;
  const int type = PyArray_TYPE(raw(object));
  return type == NPY_DOUBLE || (type == NPY_FLOAT && role == Role::kRows);
}

std::span<PyObject*> items_of(py::handle list) {
  return {PySequence_Fast_ITEMS(list.ptr()),
          static_cast<std::size_t>(PySequence_Fast_GET_SIZE(list.ptr()))};
}

bool is_list(py::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

/// Whether np.asarray is sure to hide nothing of it: no mask, no missing value, no type, no name.
bool is_plain(PyObject* object, int depth = 0) {
  if (PyLong_Check(object) || PyFloat_Check(object) || PyArray_IsScalar(object, Generic))
    return true;
  if (PyArray_CheckExact(object)) return depth == 0 || holds_reals(object);
  if (!is_list(object)) return object == Py_None;
  return depth < 2 &&
         std::ranges::all_of(
             items_of(object), [=](PyObject* item) { return is_plain(item, depth + 1); });
}

/// Entries of mixed type.
py::object from_objects(const py::object& array, const char* name) {
  // A copy, since an entry's __float__ may change the caller's array.
  const py::object entries = own(PyArray_NewCopy(raw(array), NPY_CORDER));
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(raw(entries)));
  const Output out = new_array({PyArray_DIMS(raw(entries)), rank});
  auto* const* items = static_cast<PyObject* const*>(PyArray_DATA(raw(entries)));
  for (std::size_t i = 0; i < out.values.size(); ++i) {
    PyObject* item = items[i];
    const bool missing = item == nullptr || item == Py_None ||
                         std::string_view(Py_TYPE(item)->tp_name).ends_with("NAType");
    const auto value = missing ? std::numeric_limits<double>::quiet_NaN() : real_in(item);
    out.values[i] = value.value_or(0);
    if (value && !(std::isinf(*value) && PyLong_Check(item))) continue;
    const std::string place = detail::where(
        name, rank == 2 ? std::optional(i / static_cast<std::size_t>(PyArray_DIM(raw(entries), 1)))
                        : std::nullopt);
    if (value) refuse(place, " has an entry too large for float64");
    throw py::type_error(
        text(place, " must hold real numbers, but has a ", Py_TYPE(item)->tp_name));
  }
  return out.array;
}

py::object as_plain_array(py::handle object, const char* name) {
  try {
    return own_result([&] {
      return PyArray_FromAny(object.ptr(), nullptr, 0, 0, NPY_ARRAY_ENSUREARRAY, nullptr);
    });
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    refuse(name, " must be a rectangular array of numbers: ", printed(error.value()));
  }
}

py::object contiguous(py::handle array, int type) {
  return own_result([&] {
    return PyArray_FROM_OTF(array.ptr(), type, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST);
  });
}

/// What np.asarray can be trusted with, or with kInPlace perhaps a FloatFrame. Sets any names.
py::object unwrapped(py::handle object, const char* name, Role role, py::object& names,
                     ByColumns by_columns = ByColumns::kCopied) {
  if (is_plain(object.ptr())) return py::reinterpret_borrow<py::object>(object);
  const py::tuple read = call(imported("ftrl._arrays", "read_array"), object, name,
                              role == Role::kRows, false, by_columns == ByColumns::kInPlace);
  if (py::len(read[1]) > 0) names = read[1];
  return read[0];
}

py::object converted(py::handle plain, const char* name, Role role) {
  py::object array = as_plain_array(plain, name);
  if (PyArray_TYPE(raw(array)) == NPY_OBJECT) array = from_objects(array, name);
  if (!holds_reals(array)) {
    throw py::type_error(
        text(name, " must hold real numbers, but its dtype is ", printed(array.attr("dtype"))));
  }
  const bool keep = role == Role::kRows && PyArray_TYPE(raw(array)) == NPY_FLOAT;
  return contiguous(array, keep ? NPY_FLOAT : NPY_DOUBLE);
}

Numbers numbers_in(py::object owner, py::object names) {
  PyArrayObject* array = raw(owner);
  const std::span<const Py_ssize_t> shape(PyArray_DIMS(array),
                                          static_cast<std::size_t>(PyArray_NDIM(array)));
  const std::size_t size = size_of(owner);
  return {std::move(owner), PyArray_DATA(array), size, PyArray_TYPE(array) == NPY_FLOAT, shape,
          std::move(names)};
}

/// Whether it is a matrix of floats in which each column is contiguous, and the rows are not.
bool lies_by_columns(py::handle object) {
  constexpr npy_intp kLeastRows = 32;  // fewer are quicker to copy
  if (!PyArray_CheckExact(object.ptr())) return false;
  PyArrayObject* array = raw(object);
  return PyArray_NDIM(array) == 2 && !PyArray_IS_C_CONTIGUOUS(array) &&
         PyArray_DIM(array, 0) >= kLeastRows &&
         (PyArray_TYPE(array) == NPY_DOUBLE || PyArray_TYPE(array) == NPY_FLOAT) &&
         PyArray_ISBEHAVED_RO(array) && PyArray_STRIDE(array, 0) == PyArray_ITEMSIZE(array);
}

/// Refuses what np.asarray would pass off as another integer.
void require_true_integers(py::handle object, const char* name) {
  if (!is_plain(object.ptr())) {
    const Numbers numbers = as_numbers(object, name);
    if (std::ranges::any_of(numbers.doubles(), [](double value) { return std::isnan(value); }))
      refuse(name, " has a masked or missing entry");
  }
  auto items = py::reinterpret_borrow<py::object>(object);
  if (!is_list(object)) {
    if (PySequence_Check(object.ptr()) == 0 || type_has(object, "__array__")) return;
    items = tuple_of(object);
  }
  for (PyObject* item : items_of(items)) {
    if (PyLong_CheckExact(item)) {
      int overflow = 0;
      PyLong_AsLongLongAndOverflow(item, &overflow);
      if (overflow != 0) refuse(name, " has the index ", printed(item), ", which is out of range");
    } else if (PyBool_Check(item) || PyArray_IsScalar(item, Bool) ||
               (PyArray_Check(item) && PyArray_ISBOOL(raw(item)))) {
      throw py::type_error(text(name, " must hold integers, but has ", printed(item)));
    }
  }
}

template <class T>
py::object copy_of(std::span<const T> values, int type) {
  const auto size = static_cast<Py_ssize_t>(values.size());
  py::object array = own(PyArray_SimpleNew(1, &size, type));
  std::ranges::copy(values, static_cast<T*>(PyArray_DATA(raw(array))));
  return array;
}

[[noreturn]] void refuse_width(py::handle shaped, const char* name, std::size_t dim) {
  refuse(name, " must have shape (rows, ", dim, "), but has shape ",
         printed(attribute(shaped, "shape")));
}

[[noreturn]] void refuse_shape(const Numbers& numbers, const char* name,
                               const std::string& wanted) {
  refuse(name, " must ", wanted, ", but has shape ", printed(numbers.owner.attr("shape")));
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw py::error_already_set();
}

Numbers as_numbers(py::handle object, const char* name, Role role) {
  if (readable_in_place(object, role))
    return numbers_in(py::reinterpret_borrow<py::object>(object), {});
  py::object names;
  py::object array = converted(unwrapped(object, name, role, names), name, role);
  return numbers_in(std::move(array), std::move(names));
}

Numbers as_vector(py::handle object, const char* name) {
  Numbers numbers = as_numbers(object, name);
  if (numbers.shape.size() > 1) refuse_shape(numbers, name, "be one-dimensional");
  return numbers;
}

Integers as_integers(py::handle object, const char* name) {
  if (!PyArray_CheckExact(object.ptr())) require_true_integers(object, name);
  py::object array = PyArray_CheckExact(object.ptr()) ? py::reinterpret_borrow<py::object>(object)
                                                      : as_plain_array(object, name);
  const std::size_t size = size_of(array);
  if (size > 0 && !PyArray_ISINTEGER(raw(array))) {
    throw py::type_error(
        text(name, " must hold integers, but its dtype is ", printed(array.attr("dtype"))));
  }
  if (PyArray_NDIM(raw(array)) > 1) refuse(name, " must be one-dimensional");
  const bool may_wrap = PyArray_ISUNSIGNED(raw(array)) && PyArray_ITEMSIZE(raw(array)) == 8;
  const int type = PyArray_TYPE(raw(array)) == NPY_INT32 ? NPY_INT32 : NPY_INT64;
  if (PyArray_TYPE(raw(array)) != type || !PyArray_ISCARRAY_RO(raw(array)))
    array = contiguous(array, type);
  const void* data = PyArray_DATA(raw(array));
  if (type == NPY_INT32)
    return {std::move(array), std::span(static_cast<const std::int32_t*>(data), size)};
  const std::span values(static_cast<const std::int64_t*>(data), size);
  for (const std::int64_t value : values.first(may_wrap ? size : 0)) {
    if (value < 0)
      refuse(name, " has the index ", static_cast<std::uint64_t>(value), ", which is out of range");
  }
  return {std::move(array), values};
}

void require_rows(const Numbers& numbers, const char* name, std::size_t dim) {
  const auto shape = numbers.shape;
  const bool column = shape.size() == 1 && (dim == 1 || numbers.size == 0);
  if (!column && (shape.size() != 2 || static_cast<std::size_t>(shape[1]) != dim))
    refuse_width(numbers.owner, name, dim);
}

void Matrix::read_dense(py::handle object, const char* name, std::size_t dim,
                        ByColumns by_columns) {
  py::object names;
  py::object plain = unwrapped(object, name, Role::kRows, names, by_columns);
  if (const detail::FloatColumns* columns = columns_of_frame(plain)) {
    if (attribute(plain, "shape")[py::int_(1)].cast<std::size_t>() != dim)
      refuse_width(plain, name, dim);
    values_ = {.owner = std::move(plain), .shape = {}, .names = std::move(names)};
    rows_ = detail::Access::rows_of(*columns);
    count_ = columns->rows();
    return;
  }
  const bool apart = by_columns == ByColumns::kInPlace && lies_by_columns(plain);
  if (!apart && !readable_in_place(plain, Role::kRows)) plain = converted(plain, name, Role::kRows);
  values_ = numbers_in(std::move(plain), std::move(names));
  require_rows(values_, name, dim);
  count_ = values_.size / dim;
  rows_ = apart ? detail::Access::rows_of(columns_) : values_.rows();
  if (!apart) return;
  std::vector<detail::FloatColumn> starts(dim);
  for (std::size_t c = 0; c < dim; ++c)
    starts[c] = {PyArray_GETPTR2(raw(values_.owner), 0, static_cast<npy_intp>(c)),
                 values_.is_float};
  columns_.append(count_, std::move(starts));
}

Matrix::Matrix(py::handle object, const char* name, std::size_t dim, ByColumns by_columns) {
  if (PyArray_CheckExact(object.ptr()) || !type_has(object, "tocsr")) {
    read_dense(object, name, dim, by_columns);
    return;
  }
  const py::tuple shape = tuple_of(attribute(object, "shape"));
  if (shape.size() != 2 || shape[1].cast<std::size_t>() != dim) refuse_width(object, name, dim);
  count_ = shape[0].cast<std::size_t>();
  values_ = as_numbers(attribute(object, "data"), name, Role::kRows);
  indptr_ = as_integers(attribute(object, "indptr"), text(name, ".indptr").c_str());
  indices_ = as_integers(attribute(object, "indices"), text(name, ".indices").c_str());
  std::visit(
      [&](auto indptr) {
        if (indptr.size() != count_ + 1 || indptr[0] != 0)
          refuse(name, " has a broken indptr: it must start at 0, and have ", count_ + 1,
                 " entries");
        const std::span floats(static_cast<const float*>(values_.data), values_.size);
        rows_ = values_.is_float ? CsrView(indptr, indices_.indices(), floats)
                                 : CsrView(indptr, indices_.indices(), values_.doubles());
      },
      indptr_.values);
}

std::optional<double> real_in(py::handle object) {
  PyObject* const item = object.ptr();
  if (PyFloat_CheckExact(item)) return PyFloat_AS_DOUBLE(item);
  if (PyUnicode_Check(item) || PyBytes_Check(item) || PyArray_IsScalar(item, ComplexFloating) ||
      PyArray_IsScalar(item, Void) || is_time(item) || (PyArray_Check(item) && !holds_reals(item)))
    return std::nullopt;
  const double value = unless_exiting([&] { return PyFloat_AsDouble(item); });
  if (value != -1 || PyErr_Occurred() == nullptr) return value;
  const bool too_large = PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
  if (!too_large && PyErr_ExceptionMatches(PyExc_TypeError) == 0 &&
      PyErr_ExceptionMatches(PyExc_ValueError) == 0)
    throw py::error_already_set();
  PyErr_Clear();
  return too_large ? std::optional(HUGE_VAL) : std::nullopt;
}

double as_real(py::handle object, const char* name) {
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True ? 1 : 0;
  if (PyLong_CheckExact(object.ptr())) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
    if (overflow == 0) return static_cast<double>(value);
  }
  if (PyArray_IsScalar(object.ptr(), Double)) return PyArrayScalar_VAL(object.ptr(), Double);
  if (PyArray_IsScalar(object.ptr(), Long))
    return static_cast<double>(PyArrayScalar_VAL(object.ptr(), Long));
  if (PyArray_IsScalar(object.ptr(), Generic)) {
    if (const auto value = real_in(object); value && std::isfinite(*value)) return *value;
  }
  if (object.is_none()) throw py::type_error(text(name, " must be a number, but is None"));
  const Numbers numbers = as_numbers(object, name);
  if (!numbers.shape.empty()) refuse_shape(numbers, name, "be a single number");
  return numbers.doubles()[0];
}

std::int64_t as_integer(py::handle object, const char* name) {
  if (PyIndex_Check(object.ptr()) == 0 || PyBool_Check(object.ptr()) ||
      PyArray_IsScalar(object.ptr(), Bool) || is_time(object.ptr()) ||
      (PyArray_Check(object.ptr()) && std::isnan(as_real(object, name)))) {
    throw py::type_error(text(name, " must be an integer, but is ", printed_repr(object)));
  }
  int overflow = 0;
  const py::object whole = own_result([&] { return PyNumber_Index(object.ptr()); });
  const std::int64_t value = PyLong_AsLongLongAndOverflow(whole.ptr(), &overflow);
  if (overflow != 0) refuse(name, " is ", printed(whole), ", which is out of range");
  return value;
}

std::size_t as_count(py::handle object, const char* name) {
  const std::int64_t value = as_integer(object, name);
  if (value < 1) refuse(name, " must be at least 1, but is ", value);
  return static_cast<std::size_t>(value);
}

bool as_flag(py::handle object, const char* name) {
  const double value = as_real(object, name);
  if (value != 0 && value != 1) refuse(name, " must be True or False, but is ", value);
  return value == 1;
}

py::object plain_form(py::handle object) {
  PyObject* const value = object.ptr();
  if (PyArray_Check(value)) {
    const bool plain = std::string_view("biufUTO").find(PyArray_DESCR(raw(object))->kind) !=
                       std::string_view::npos;
    return plain ? call(attribute(object, "tolist")) : py::object();
  }
  if (is_time(value)) return object.attr("item")().is_none() ? py::none() : py::object();
  if (PyArray_IsScalar(value, Bool)) return py::bool_(PyArrayScalar_VAL(value, Bool) != 0);
  if (PyArray_IsScalar(value, Integer)) return own(PyNumber_Index(value));
  return PyArray_IsScalar(value, Floating) ? own(PyNumber_Float(value)) : py::object();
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

py::object GrowingArray::release(std::size_t width) {
  const std::array shape{static_cast<Py_ssize_t>(size_ / width), static_cast<Py_ssize_t>(width)};
  py::object array =
      own(PyArray_SimpleNewFromData(width == 1 ? 1 : 2, shape.data(), NPY_DOUBLE, resize(size_)));
  py::capsule owner(data_.release(), [](void* data) { std::free(data); });
  if (PyArray_SetBaseObject(raw(array), owner.release().ptr()) < 0) throw py::error_already_set();
  return array;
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

py::object to_index_array(std::span<const std::int64_t> values) {
  return copy_of(values, NPY_INT64);
}
py::object to_index_array(std::span<const std::int32_t> values) {
  return copy_of(values, NPY_INT32);
}

py::object to_array(std::span<const double> values) {
  Output out = new_vector(values.size());
  std::ranges::copy(values, out.values.begin());
  return std::move(out.array);
}

}  // namespace ftrl::python
