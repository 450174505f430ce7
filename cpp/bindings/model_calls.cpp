// What every model has: its rounds, reset, save, load, and the bytes inside a pickle.
#include <pybind11/stl.h>

#include <cerrno>
#include <sstream>

#include "calls.hpp"
#include "engine/settings.hpp"
#include "fields.hpp"

namespace ftrl::python {
namespace {

/// On Windows, fsencode gives UTF-8, which a path of `char` is not. Elsewhere both are just bytes.
std::filesystem::path as_path(py::handle path) {
  const auto bytes = call(imported("os", "fsencode"), path).cast<std::string>();
  return std::u8string(bytes.begin(), bytes.end());
}

void set_os_error(const std::filesystem::filesystem_error& error) {
  const std::u8string bytes = error.path1().u8string();
  const py::object name =
      own(PyUnicode_DecodeFSDefault(reinterpret_cast<const char*>(bytes.c_str())));
#ifdef _WIN32
  if (error.code().category() == std::system_category()) {
    PyErr_SetExcFromWindowsErrWithFilenameObject(PyExc_OSError, error.code().value(), name.ptr());
    return;
  }
#endif
  errno = error.code().value();
  PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, name.ptr());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
void translate_file_errors(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const std::filesystem::filesystem_error& error) {
    set_os_error(error);
  } catch (const std::ios_base::failure& error) {
    PyErr_SetString(PyExc_OSError, error.what());
  }
}

void from_bytes(py::handle self, std::string checkpoint, const py::dict& parts) {
  const auto supply = [&](const detail::Field& field) {
    if (parts.contains(field.name)) read_field(field, parts[field.name]);
  };
  const py::object results = parts.attr("get")("first_results", py::list());
  const detail::Functions functions{supply, results.cast<std::vector<double>>()};
  std::istringstream in(std::move(checkpoint));
  adopt(self, decode(detail::read_payload(in), &functions));
}

}  // namespace

void bind_model_calls(py::module_& module) {
  py::register_local_exception_translator(translate_file_errors);
  add_model_type(module);
  module.def("dim", +[](py::handle self) { return model_of(self).dim(); });
  module.def(
      "rounds", +[](py::handle self) {
        const detail::AccessGuard::Reader pass(model_of(self).guard);
        return model_of(self).rounds();
      });
  module.def("reset", +[](py::handle self) { reset_model(model_of(self)); });
  module.def(
      "save", +[](py::handle self, py::handle path) {
        without_gil([&model = model_of(self), file = as_path(path)] { save_model(model, file); });
      });
  module.def(
      "load", +[](py::handle path) {
        return to_object(
            without_gil([file = as_path(path)] { return decode(detail::read_payload(file)); }));
      });
  module.def(
      "to_bytes", +[](py::handle self) -> py::object {
        return py::bytes(without_gil([&model = model_of(self)] { return encode(model); }));
      });
  module.def("from_bytes", from_bytes);
}

}  // namespace ftrl::python
