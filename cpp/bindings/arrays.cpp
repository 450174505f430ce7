#include "arrays.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "frames.hpp"
#include "gil.hpp"
#include "numpy_api.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "support/access.hpp"
#include "support/checks.hpp"

namespace ftrl::python {
namespace {

using detail::refuse;
using detail::text;

/// PyArray_SIZE, without its call into NumPy.
std::size_t size_of(py::handle array) {
  std::size_t size = 1;
  for (int axis = 0; axis < PyArray_NDIM(raw(array)); ++axis)
    size *= static_cast<std::size_t>(PyArray_DIM(raw(array), axis));
  return size;
}

bool type_has(py::handle object, const char* name) {
  return has_attribute(py::type::handle_of(object), name);
}

bool readable_in_place(py::handle object, ArrayUse use) {
  if (!PyArray_CheckExact(object.ptr()) || !PyArray_ISCARRAY_RO(raw(object))) return false;
  const int type = PyArray_TYPE(raw(object));
  return type == NPY_DOUBLE || (type == NPY_FLOAT && use == ArrayUse::kRows);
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
py::object unwrapped(py::handle object, const char* name, ArrayUse use, py::object& names,
                     ByColumns by_columns = ByColumns::kCopied) {
  if (is_plain(object.ptr())) return py::reinterpret_borrow<py::object>(object);
  const py::tuple read = call(imported("ftrl._arrays", "read_array"), object, name,
                              use == ArrayUse::kRows, false, by_columns == ByColumns::kInPlace);
  if (py::len(read[1]) > 0) names = read[1];
  return read[0];
}

py::object converted(py::handle plain, const char* name, ArrayUse use) {
  py::object array = as_plain_array(plain, name);
  if (PyArray_TYPE(raw(array)) == NPY_OBJECT) array = from_objects(array, name);
  if (!holds_reals(array)) {
    throw py::type_error(
        text(name, " must hold real numbers, but its dtype is ", printed(array.attr("dtype"))));
  }
  const bool keep = use == ArrayUse::kRows && PyArray_TYPE(raw(array)) == NPY_FLOAT;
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

[[noreturn]] void refuse_width(py::handle shaped, const char* name, std::size_t dim) {
  refuse(name, " must have shape (rows, ", dim, "), but has shape ",
         printed(attribute(shaped, "shape")));
}

}  // namespace

void refuse_shape(const Numbers& numbers, const char* name, const std::string& wanted) {
  refuse(name, " must ", wanted, ", but has shape ", printed(numbers.owner.attr("shape")));
}

Numbers as_numbers(py::handle object, const char* name, ArrayUse use) {
  if (readable_in_place(object, use))
    return numbers_in(py::reinterpret_borrow<py::object>(object), {});
  py::object names;
  py::object array = converted(unwrapped(object, name, use, names), name, use);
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
  py::object plain = unwrapped(object, name, ArrayUse::kRows, names, by_columns);
  if (const detail::FloatColumns* columns = columns_of_frame(plain)) {
    if (attribute(plain, "shape")[py::int_(1)].cast<std::size_t>() != dim)
      refuse_width(plain, name, dim);
    values_ = {.owner = std::move(plain), .shape = {}, .names = std::move(names)};
    rows_ = detail::Access::rows_of(*columns);
    count_ = columns->rows();
    return;
  }
  const bool apart = by_columns == ByColumns::kInPlace && lies_by_columns(plain);
  if (!apart && !readable_in_place(plain, ArrayUse::kRows))
    plain = converted(plain, name, ArrayUse::kRows);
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
  values_ = as_numbers(attribute(object, "data"), name, ArrayUse::kRows);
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

bool import_numpy() { return _import_array() >= 0; }

}  // namespace ftrl::python
