// run, learn and predict: the calls on many rows.
#pragma once

#include "arrays.hpp"
#include "engine/trace.hpp"
#include "results.hpp"

namespace ftrl::python {

/// The arrays of a new Trace.
class TraceArrays {
 public:
  /// With `by_expert` the curves are matrices, whatever their width.
  TraceArrays(std::size_t count, detail::TraceShape shape, bool by_expert = false);
  [[nodiscard]] TraceView view() const;
  [[nodiscard]] py::object trace() const;

 private:
  Output losses_, predictions_, actions_, regret_, bound_, lower_, upper_;
};

/// A vector. Labels and weights often come as a frame of one column, and None is none.
Numbers as_column(py::handle object, const char* name);

/// The arguments y and sample_weight, for `count` rows.
class Targets {
 public:
  Targets(py::handle y, py::handle sample_weight, std::size_t count);
  [[nodiscard]] std::span<const double> y() const { return labels_.doubles(); }
  [[nodiscard]] std::optional<std::span<const double>> weights() const;

 private:
  Numbers labels_, weights_;
  std::vector<double> repeated_;  // one weight, for every row
};

/// The method `run`. It is a plain one, since a live stream calls it for a few rows at a time.
py::object run(py::handle self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords);

void bind_batches(py::module_& module);

}  // namespace ftrl::python
