#include "cells.hpp"

#include <datetime.h>

#include "gil.hpp"
#include "results.hpp"
#include "scalars.hpp"
#include "tables/spellings.hpp"
#include "tables/times.hpp"

namespace ftrl::python {

using tables::Cell;

namespace {

/// Of a timedelta, pandas' included.
Cell duration_cell(const py::object& value) {
  PyObject* const delta = value.ptr();
  const __int128_t seconds = __int128_t{detail::kSecondsInDay} * PyDateTime_DELTA_GET_DAYS(delta) +
                             PyDateTime_DELTA_GET_SECONDS(delta);
  const bool is_finer = !PyDelta_CheckExact(delta) && has_attribute(value, "nanoseconds");
  return Cell::of_duration((seconds * 1'000'000 + PyDateTime_DELTA_GET_MICROSECONDS(delta)) * 1000 +
                               (is_finer ? attribute(value, "nanoseconds").cast<int>() : 0),
                           1'000'000'000);
}

/// A null unless it is a date, a datetime, a time of day or a duration.
Cell time_cell(const py::object& value) {
  using detail::Clock;
  if (PyDateTimeAPI == nullptr) PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw py::error_already_set();
  PyObject* const time = value.ptr();
  const auto of = [](std::int64_t midnight, int hour, int minute, int second, int micro,
                     Clock clock) {
    return Cell::of_time(midnight + (3600 * hour + 60 * minute + second),
                         static_cast<std::uint32_t>(1000 * micro), clock);
  };
  if (PyDelta_Check(time)) return duration_cell(value);
  if (PyTime_Check(time)) {
    // Without a date, most zones have no one offset from UTC.
    if (PyDateTime_TIME_GET_TZINFO(time) != Py_None)
      return Cell::of_text("datetime.time with a zone", Cell::Kind::kOther);
    return of(0, PyDateTime_TIME_GET_HOUR(time), PyDateTime_TIME_GET_MINUTE(time),
              PyDateTime_TIME_GET_SECOND(time), PyDateTime_TIME_GET_MICROSECOND(time),
              Clock::kTimeOfDay);
  }
  if (!PyDate_Check(time)) return {};
  const std::int64_t midnight = detail::seconds_of_date(
      PyDateTime_GET_YEAR(time), PyDateTime_GET_MONTH(time), PyDateTime_GET_DAY(time));
  if (!PyDateTime_Check(time)) return Cell::of_date(midnight);
  Cell cell =
      of(midnight, PyDateTime_DATE_GET_HOUR(time), PyDateTime_DATE_GET_MINUTE(time),
         PyDateTime_DATE_GET_SECOND(time), PyDateTime_DATE_GET_MICROSECOND(time), Clock::kNaive);
  if (!PyDateTime_CheckExact(time) && has_attribute(value, "nanosecond"))
    cell.size += attribute(value, "nanosecond").cast<std::uint32_t>();
  if (PyDateTime_DATE_GET_TZINFO(time) == Py_None) return cell;
  const py::object ahead = call(attribute(value, "utcoffset"));
  if (!PyDelta_Check(ahead.ptr())) return cell;
  cell.as.integer -= detail::kSecondsInDay * PyDateTime_DELTA_GET_DAYS(ahead.ptr()) +
                     PyDateTime_DELTA_GET_SECONDS(ahead.ptr());
  cell.clock = Clock::kUtc;
  return cell;
}

Cell numpy_time_cell(const py::object& value) {
  const auto as = [](const py::object& time, const char* type) {
    return call(attribute(time, "astype"), type);
  };
  const py::object whole = as(value, "datetime64[s]");
  const auto seconds = as(whole, "int64").cast<std::int64_t>();
  if (seconds == std::numeric_limits<std::int64_t>::min()) return {};
  return Cell::of_time(seconds,
                       as(as(value - whole, "timedelta64[ns]"), "int64").cast<std::uint32_t>(),
                       detail::Clock::kNaive);
}

Cell numpy_duration_cell(const py::object& value) {
  const auto [ticks, per_second] = call(imported("ftrl._tables.input", "ticks_of_duration"), value)
                                       .cast<std::pair<std::int64_t, std::int64_t>>();
  if (ticks == std::numeric_limits<std::int64_t>::min()) return {};
  return per_second == 0 ? Cell::of_text("timedelta64 with no fixed unit", Cell::Kind::kOther)
                         : Cell::of_duration(ticks, per_second);
}

bool is_uuid(const py::object& value) {
  return has_attribute(value, "urn") && py::isinstance(value, imported("uuid", "UUID"));
}

}  // namespace

DictRow::DictRow(py::handle row) {
  if (PyDict_CheckExact(row.ptr()) && borrow(row.ptr())) return;
  reader_.append_row(row, copied_);
  cells_ = copied_;
}

bool DictRow::borrow(PyObject* row) {
  thread_local std::vector<tables::NamedCell> scratch;
  scratch.resize(static_cast<std::size_t>(PyDict_GET_SIZE(row)));
  cells_ = scratch;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  Py_ssize_t position = 0;
  for (auto& [name, cell] : scratch) {
    PyDict_Next(row, &position, &key, &value);
    const auto spelled = PyUnicode_Check(key) ? utf8_of(key) : std::nullopt;
    if (!spelled) return false;
    name = *spelled;
    if (PyFloat_CheckExact(value)) {
      cell = Cell::of_real(PyFloat_AS_DOUBLE(value));
    } else if (PyUnicode_Check(value)) {
      const auto text = utf8_of(value);
      if (!text) return false;
      cell = Cell::of_text(*text);
    } else if (value == Py_None || PyLong_Check(value) || PyFloat_Check(value)) {
      cell = reader_.cell(value);
    } else {
      return false;
    }
  }
  return true;
}

Cell CellReader::string(PyObject* value) {
  const auto text = utf8_of(value);
  if (!text) return bytes(own(PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass")));
  // Short strings are cheaper to copy, and are then read in order.
  if (text->size() <= 32) return Cell::of_text(arena_.keep(*text));
  kept_.push_back(py::reinterpret_borrow<py::object>(value));
  return Cell::of_text(*text);
}

Cell CellReader::bytes(const py::object& value) {
  return Cell::of_bytes(arena_.keep(std::string_view(py::bytes(value))), arena_);
}

Cell CellReader::integer(PyObject* value) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return Cell::of_integer(small);
  if (PyLong_AsDouble(value) == -1) {
    PyErr_Clear();
    return Cell::of_real(overflow * HUGE_VAL);
  }
  const auto digits = py::reinterpret_steal<py::object>(PyNumber_ToBase(value, 10));
  if (!digits) throw py::error_already_set();
  return Cell::of_text(string(digits.ptr()).text(), Cell::Kind::kLongInteger);
}

Cell CellReader::cell(PyObject* value, std::size_t depth) {
  if (PyUnicode_Check(value)) return string(value);
  if (PyBool_Check(value)) return Cell::of_bool(value == Py_True);
  if (PyLong_Check(value)) return integer(value);
  if (value == Py_None) return {};
  if (PyFloat_Check(value)) return Cell::of_real(PyFloat_AS_DOUBLE(value));
  return uncommon(py::reinterpret_borrow<py::object>(value), depth);
}

Cell CellReader::nested(const py::object& value, std::size_t depth) {
  // A dict may hold itself.
  if (depth > tables::kMostDepth || std::ranges::count(open_, value.ptr()) > 0)
    return Cell::of_text(tables::kTooDeep, Cell::Kind::kOther);
  open_.push_back(value.ptr());
  Cell whole;
  if (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr())) {
    const py::tuple items = tuple_of(value);
    whole = Cell::of_list(items.size(), arena_, [&](Cell* cells) {
      for (const py::handle item : items) *cells++ = cell(item.ptr(), tables::kMostDepth + 1);
    });
  } else {
    std::vector<tables::NamedCell> fields;
    append_row(value, fields, depth + 1);
    auto* const kept = arena_.allocate<tables::NamedCell>(fields.size());
    std::ranges::copy(fields, kept);
    whole = Cell::of_fields(kept, fields.size());
  }
  open_.pop_back();
  return whole;
}

Cell CellReader::uncommon(const py::object& value, std::size_t depth) {
  PyObject* const item = value.ptr();
  const std::string_view type = Py_TYPE(item)->tp_name;
  if (PyList_Check(item) || PyTuple_Check(item) || PyDict_Check(item)) return nested(value, depth);
  if (PyBytes_Check(item)) return bytes(value);
  if (PyByteArray_Check(item) || PyMemoryView_Check(item))
    return bytes(own(PyBytes_FromObject(item)));
  if (type.ends_with("NAType") || type.ends_with("NaTType")) return {};
  if (const Cell time = time_cell(value); !time.is_null()) return time;
  if (type == "numpy.datetime64") return numpy_time_cell(value);
  if (type == "numpy.timedelta64") return numpy_duration_cell(value);
  if (also_ == Also::kPeriods && type == "Period" && has_attribute(value, "start_time"))
    return time_cell(attribute(value, "start_time"));
  // It is the category "(0, 18]", even where a null has made its ends floats.
  if (type.starts_with("pandas.") && type.ends_with(".Interval"))
    return respelled(string(str_of(value).ptr()), tables::Spelling::kRanges, arena_);
  if (type == "decimal.Decimal") {
    const py::float_ real = value;
    const bool whole =
        std::abs(real.cast<double>()) <= detail::kLimit && value.equal(py::int_(value));
    return whole ? integer(py::int_(value).ptr()) : Cell::of_real(real);
  }
  // An array of no dimensions may hold another, or even itself.
  const py::object plain = plain_form(value);
  if (plain && !has_attribute(plain, "ndim")) return cell(plain.ptr(), depth);
  if (is_uuid(value))
    return Cell::of_uuid(std::string_view(py::bytes(attribute(value, "bytes"))), arena_);
  if (const auto real = also_ == Also::kAnyReal ? real_in(value) : std::nullopt)
    return Cell::of_real(*real);
  return Cell::of_text(arena_.keep(type), Cell::Kind::kOther);
}

void CellReader::append_row(py::handle row, std::vector<tables::NamedCell>& cells,
                            std::size_t depth) {
  if (!PyDict_CheckExact(row.ptr())) {
    if (!has_attribute(row, "items"))
      tables::refuse_type("a row must be a dict of names and values, but got a ",
                          Py_TYPE(row.ptr())->tp_name);
    return append_row(
        call(py::handle(reinterpret_cast<PyObject*>(&PyDict_Type)), call(attribute(row, "items"))),
        cells, depth);
  }
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(row.ptr(), &position, &key, &value) != 0;) {
    // Printing a key runs Python code, which might drop it or its value.
    const auto held_key = py::reinterpret_borrow<py::object>(key);
    const auto held = py::reinterpret_borrow<py::object>(value);
    const std::string_view name =
        string(PyUnicode_Check(key) ? key : str_of(held_key).ptr()).text();
    cells.push_back({name, cell(held.ptr(), depth)});
  }
}

}  // namespace ftrl::python
