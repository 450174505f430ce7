// Python's values as the cells of a table.
#pragma once

#include <pybind11/pybind11.h>

#include "tables/cell.hpp"

namespace ftrl::python {

namespace py = pybind11;
namespace tables = detail::tables;

/// It lasts as long as the string. None if that has a lone surrogate, such as half an emoji.
FTRL_INLINE inline std::optional<std::string_view> utf8_of(PyObject* string) {
  if (PyUnicode_IS_COMPACT_ASCII(string))
    return std::string_view(static_cast<const char*>(PyUnicode_DATA(string)),
                            static_cast<std::size_t>(PyUnicode_GET_LENGTH(string)));
  Py_ssize_t size = 0;
  const char* const chars = PyUnicode_AsUTF8AndSize(string, &size);
  if (chars != nullptr) return std::string_view(chars, static_cast<std::size_t>(size));
  if (PyErr_ExceptionMatches(PyExc_UnicodeEncodeError) == 0) throw py::error_already_set();
  PyErr_Clear();
  return std::nullopt;
}

/// Its cells last as long as it does, whatever becomes of the containers that they came from.
class CellReader {
 public:
  /// What it takes beyond the cells of a table: whatever has a real value, as a Fraction has; or a
  /// period of pandas, as the time of its start.
  enum class Also : std::uint8_t { kNothing, kAnyReal, kPeriods };
  explicit CellReader(Also also = Also::kNothing) : also_(also) {}

  tables::Cell cell(PyObject* value, std::size_t depth = 0);
  /// Appends the items of a mapping. A key that is no string is taken as it prints.
  void append_row(py::handle row, std::vector<tables::NamedCell>& cells, std::size_t depth = 0);

 private:
  tables::Cell integer(PyObject* value);
  tables::Cell string(PyObject* value);
  tables::Cell bytes(const py::object& value);
  tables::Cell nested(const py::object& value, std::size_t depth);
  tables::Cell uncommon(const py::object& value, std::size_t depth);

  Also also_;
  tables::Arena arena_;
  std::vector<py::object> kept_;
  std::vector<PyObject*> open_;  // the containers that are being read
};

/// The cells of one row, for a call that runs no Python code and keeps the GIL while it uses them.
class DictRow {
 public:
  explicit DictRow(py::handle row);
  [[nodiscard]] std::span<const tables::NamedCell> cells() const { return cells_; }

 private:
  /// Points into a dict of plain values. For any other row it returns false.
  bool borrow(PyObject* row);

  std::span<const tables::NamedCell> cells_;
  CellReader reader_;
  std::vector<tables::NamedCell> copied_;
};

}  // namespace ftrl::python
