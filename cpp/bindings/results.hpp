// Answers as new NumPy arrays.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>

namespace ftrl::python {

namespace py = pybind11;

/// A new float64 array that is not yet filled.
struct Output {
  py::object array = py::none();
  std::span<double> values;
};
Output new_array(std::span<const Py_ssize_t> shape);
Output new_vector(std::size_t size);
py::object to_array(std::span<const double> values);
/// With no copy. `owner` keeps them alive.
py::object view_of(std::span<const double> values, py::capsule owner);
/// `to_array` for a call made every round, where allocating would cost more than the round.
py::object to_reused_array(std::span<const double> values);
py::object to_index_array(std::span<const std::int64_t> values);
py::object to_index_array(std::span<const std::int32_t> values);

/// An ftrl.Trace with these fields, in their order. The later ones are None.
py::object new_trace(std::initializer_list<py::handle> fields);

/// An output whose length is known only at the end. It grows without the GIL.
class GrowingArray {
 public:
  double* resize(std::size_t size);
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Gives its memory to an array, which is a matrix if it has a `width`.
  py::object release(std::optional<std::size_t> width = {});

 private:
  struct Free {
    void operator()(double* data) const { std::free(data); }
  };
  std::unique_ptr<double, Free> data_;
  std::size_t size_ = 0;
};

}  // namespace ftrl::python
