// Python objects as arrays. The only code that touches NumPy's C API is behind this header.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "ftrl/rows.hpp"
#include "input/columns.hpp"

namespace ftrl::python {

namespace py = pybind11;

void import_numpy();

/// A C-contiguous array of float64 or float32, and the reference that keeps it alive.
struct Numbers {
  py::object owner;
  const void* data = nullptr;
  std::size_t size = 0;
  bool is_float = false;
  std::span<const Py_ssize_t> shape;
  /// Null, or a list of what ftrl._arrays.Names says of the frame, or of the rows, that it came
  /// from.
  py::object names{};

  [[nodiscard]] std::span<const double> doubles() const {
    return {static_cast<const double*>(data), size};
  }
  [[nodiscard]] Rows rows() const {
    return is_float ? Rows(std::span(static_cast<const float*>(data), size)) : Rows(doubles());
  }
};

/// Rows may stay float32, and a column of categories among them draws a warning.
enum class Role : bool { kOther, kRows };

/// Any array of real numbers, in place where its form allows. Masked and missing entries become
/// NaN, for the core to refuse with their row.
Numbers as_numbers(py::handle object, const char* name, Role role = Role::kOther);
/// float64 with one dimension, or a scalar as one entry.
Numbers as_vector(py::handle object, const char* name);

/// An optional vector argument.
class Optional {
 public:
  Optional(py::handle object, const char* name) {
    if (!object.is_none()) numbers_ = as_vector(object, name);
  }
  [[nodiscard]] std::optional<std::span<const double>> get() const {
    return numbers_.owner ? std::optional(numbers_.doubles()) : std::nullopt;
  }
  [[nodiscard]] const Numbers& numbers() const { return numbers_; }

 private:
  Numbers numbers_;
};

/// Whole numbers with one dimension, as int32 or int64, in place where their form allows.
struct Integers {
  py::object owner;
  std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>> values;

  [[nodiscard]] Indices indices() const {
    return std::visit([](auto span) { return Indices(span); }, values);
  }
};
Integers as_integers(py::handle object, const char* name);

/// Refuses all but rows of `dim` columns. With dim = 1 a vector is a column, and an empty vector is
/// no rows.
void require_rows(const Numbers& numbers, const char* name, std::size_t dim);

/// Whether a frame of floats, or an array in Fortran order, may be read where it lies. It may only
/// if the call gets its rows from Input::dense_block, or asks Input::most_doubles first.
enum class ByColumns : bool { kCopied, kInPlace };

/// Such rows: an array, a frame, or an object with the attributes of SciPy's CSR.
class Matrix {
 public:
  Matrix(py::handle object, const char* name, std::size_t dim, ByColumns by_columns);
  Matrix(const Matrix&) = delete;
  Matrix& operator=(const Matrix&) = delete;
  [[nodiscard]] const Rows& rows() const { return rows_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  /// For their names and shape. Rows that lie by columns must be read through `rows`.
  [[nodiscard]] const Numbers& numbers() const { return values_; }

 private:
  void read_dense(py::handle object, const char* name, std::size_t dim, ByColumns by_columns);

  Numbers values_;
  detail::FloatColumns columns_;  // of an array
  Integers indptr_, indices_;
  Rows rows_{std::span<const double>()};
  std::size_t count_;
};

/// The value of anything that is a real number. Text, dates and durations are none, though float()
/// takes some of them. One too large for float64 is infinite.
std::optional<double> real_in(py::handle object);
double as_real(py::handle object, const char* name);
std::int64_t as_integer(py::handle object, const char* name);
/// An integer of 1 or more.
std::size_t as_count(py::handle object, const char* name);
bool as_flag(py::handle object, const char* name);

/// A NumPy array or scalar of numbers, strings or objects as Python's own, and NaT as None. For
/// anything else it returns a null object.
py::object plain_form(py::handle object);

/// A new float64 array that is not yet filled.
struct Output {
  py::object array = py::none();
  std::span<double> values;
};
Output new_array(std::span<const Py_ssize_t> shape);
Output new_vector(std::size_t size);
py::object to_array(std::span<const double> values);
/// `to_array` for a call made every round, where allocating would cost more than the round.
py::object to_reused_array(std::span<const double> values);
py::object to_index_array(std::span<const std::int64_t> values);
py::object to_index_array(std::span<const std::int32_t> values);

/// An output whose length is known only at the end. It grows without the GIL.
class GrowingArray {
 public:
  double* resize(std::size_t size);
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Gives its memory to an array, which is a matrix unless `width` is 1.
  py::object release(std::size_t width);

 private:
  struct Free {
    void operator()(double* data) const { std::free(data); }
  };
  std::unique_ptr<double, Free> data_;
  std::size_t size_ = 0;
};

}  // namespace ftrl::python
