// Long calls, which release the GIL.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <optional>

namespace ftrl::python {

namespace py = pybind11;

template <class Body>
auto without_gil(Body&& body) {
  const py::gil_scoped_release released;
  return body();
}

/// Lets Ctrl-C and a progress bar in. Taking the GIL can mean a wait, so it is done sparingly.
class Progress {
 public:
  /// `report` is None, or takes the rows done and their total, which may be None.
  explicit Progress(py::handle report = Py_None) : report_(report) {}

  /// Called without the GIL.
  void operator()(std::size_t done, std::optional<std::size_t> total) {
    if (Clock::now() - polled_ < std::chrono::milliseconds(50)) return;
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!report_.is_none()) report_(done, total ? py::cast(*total) : py::none());
    polled_ = Clock::now();
  }
  /// Called with it.
  void finish(std::size_t total) const {
    if (!report_.is_none()) report_(total, total);
  }

 private:
  using Clock = std::chrono::steady_clock;
  py::handle report_;
  Clock::time_point polled_ = Clock::now();
};

}  // namespace ftrl::python
