// Releasing the GIL, taking it back, and calling Python from C++.
//
// Once Python is exiting, versions before 3.14 end any other thread that asks for the GIL, by
// unwinding its stack. Through C++ frames that aborts, or drops references without the GIL. So each
// call that may ask for it goes through `unless_exiting`, and the thread sleeps there instead.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <utility>

namespace ftrl::python {

namespace py = pybind11;

/// `call` calls Python's C API, and throws nothing.
template <class Call>
[[gnu::noinline]] auto unless_exiting(Call call) {
  struct Sleeper {
    ~Sleeper() {
      if (!returned) sleep_for_good();
    }
    [[noreturn]] static void sleep_for_good() {
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
    bool returned = false;
  } sleeper;
  const auto result = call();
  sleeper.returned = true;
  return result;
}

/// Takes over a new reference, or throws the error that a null one stands for.
inline py::object own(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

/// The same for the result of a C function that may run Python code.
template <class Call>
py::object own_result(Call call) {
  return own(unless_exiting(call));
}

template <class... Arguments>
py::object call(py::handle function, Arguments&&... arguments) {
  const py::tuple given = py::make_tuple(std::forward<Arguments>(arguments)...);
  return own_result([&] { return PyObject_Call(function.ptr(), given.ptr(), nullptr); });
}

inline py::object attribute(py::handle object, const char* name) {
  return own_result([&] { return PyObject_GetAttrString(object.ptr(), name); });
}

/// py::hasattr would swallow any error, Ctrl-C included.
inline bool has_attribute(py::handle object, const char* name) {
  PyObject* const found =
      unless_exiting([&] { return PyObject_GetAttrString(object.ptr(), name); });
  Py_XDECREF(found);
  if (found != nullptr) return true;
  if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw py::error_already_set();
  PyErr_Clear();
  return false;
}

inline py::tuple tuple_of(py::handle items) {
  return own_result([&] { return PySequence_Tuple(items.ptr()); });
}

inline py::object str_of(py::handle object) {
  return own_result([&] { return PyObject_Str(object.ptr()); });
}

/// For a message, so a lone surrogate is escaped, not refused.
inline std::string printed(py::handle object) {
  return own(PyUnicode_AsEncodedString(str_of(object).ptr(), "utf-8", "backslashreplace"))
      .cast<std::string>();
}

inline std::string printed_repr(py::handle object) {
  return printed(own_result([&] { return PyObject_Repr(object.ptr()); }));
}

inline py::object imported(const char* module, const char* name) {
  return attribute(own_result([&] { return PyImport_ImportModule(module); }), name);
}

/// This thread's state, while a call of ours has released the GIL. PyGILState_Ensure would look it
/// up in tables that an exiting Python has freed.
inline thread_local PyThreadState* released_state = nullptr;
/// Counted, because calls on greenlets need not end in the reverse of the order they began in.
inline thread_local std::size_t released_calls = 0;

inline void take_gil(PyThreadState* state) {
  unless_exiting([&] {
    PyEval_RestoreThread(state);
    return true;
  });
}

class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {
    released_state = state_;
    ++released_calls;
  }
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased() {
    if (--released_calls == 0) released_state = nullptr;
    take_gil(state_);
  }

 private:
  PyThreadState* state_;
};

/// For the thread that Python called, whether or not it has released the GIL.
class GilHeld {
 public:
  GilHeld()
      : takes_(released_state != nullptr &&
               py::detail::get_thread_state_unchecked() != released_state) {
    if (takes_) take_gil(released_state);
  }
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;
  ~GilHeld() {
    if (takes_) PyEval_SaveThread();
  }

 private:
  bool takes_;
};

template <class Body>
auto without_gil(Body&& body) {
  const GilReleased released;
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
    const GilHeld gil;
    if (unless_exiting(PyErr_CheckSignals) != 0) throw py::error_already_set();
    if (!report_.is_none()) call(report_, done, total ? py::cast(*total) : py::none());
    polled_ = Clock::now();
  }
  /// Called with it.
  void finish(std::size_t total) const {
    if (!report_.is_none()) call(report_, total, total);
  }

 private:
  using Clock = std::chrono::steady_clock;
  py::handle report_;
  Clock::time_point polled_ = Clock::now();
};

}  // namespace ftrl::python
