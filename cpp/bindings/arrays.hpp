// Python objects as arrays.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <span>
#include <string>
#include <variant>

#include "ftrl/rows.hpp"
#include "input/columns.hpp"

namespace ftrl::python {

namespace py = pybind11;

/// Comes before any other use of NumPy. False if it set a Python error.
bool import_numpy();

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

/// Rows may stay float32, and a column of categories among them is refused.
enum class ArrayUse : bool { kOther, kRows };

/// Any array of real numbers, in place where its form allows. Masked and missing entries become
/// NaN, for the core to refuse with their row.
Numbers as_numbers(py::handle object, const char* name, ArrayUse use = ArrayUse::kOther);
/// float64 with one dimension, or a scalar as one entry.
Numbers as_vector(py::handle object, const char* name);

[[noreturn]] void refuse_shape(const Numbers& numbers, const char* name, const std::string& wanted);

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

}  // namespace ftrl::python
