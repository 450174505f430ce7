#include "table_input.hpp"

#include <pybind11/stl.h>

#include "gil.hpp"
#include "tables/arrow.hpp"

namespace ftrl::python {
namespace {

using tables::Storage;

template <class Struct>
Struct& in_capsule(py::handle capsule, const char* name) {
  void* const pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw py::error_already_set();
  auto& held = *static_cast<Struct*>(pointer);
  if (held.release == nullptr) detail::refuse("the Arrow data has already been released");
  return held;
}

ArrowArrayStream& stream_in(py::handle capsule) {
  return in_capsule<ArrowArrayStream>(capsule, "arrow_array_stream");
}

/// From a NumPy kind and size.
Storage storage_of(std::string_view code) {
  constexpr std::array<std::pair<std::string_view, Storage>, 12> kCodes{{{"b1", Storage::kBools},
                                                                         {"i1", Storage::kInt8},
                                                                         {"i2", Storage::kInt16},
                                                                         {"i4", Storage::kInt32},
                                                                         {"i8", Storage::kInt64},
                                                                         {"u1", Storage::kUInt8},
                                                                         {"u2", Storage::kUInt16},
                                                                         {"u4", Storage::kUInt32},
                                                                         {"u8", Storage::kUInt64},
                                                                         {"f2", Storage::kHalf},
                                                                         {"f4", Storage::kFloat},
                                                                         {"f8", Storage::kDouble}}};
  for (const auto& [known, storage] : kCodes) {
    if (code == known) return storage;
  }
  return Storage::kOther;
}

/// Ctrl-C in the Python code behind a stream comes through Arrow's interface as mere text: its
/// name, or a traceback that ends with it. A message that only quotes a cell with that word is no
/// Ctrl-C.
bool tells_of_interrupt(std::string_view message) {
  message = message.substr(0, message.find_last_not_of('\n') + 1);
  return message.ends_with("Python exception: KeyboardInterrupt") ||
         (message.ends_with("\nKeyboardInterrupt") &&
          message.find("Python exception: Traceback") != std::string_view::npos);
}

tables::Table keeping_interrupts(tables::Table table) {
  table.next = [next = std::move(table.next)] {
    try {
      return next();
    } catch (const std::runtime_error& error) {
      if (!tells_of_interrupt(error.what())) throw;
      const GilHeld gil;
      PyErr_SetNone(PyExc_KeyboardInterrupt);
      throw py::error_already_set();
    }
  };
  return table;
}

}  // namespace

tables::Chunk TableInput::array_chunk(const py::tuple& form) {
  const auto type = form[1].cast<std::string_view>();
  const py::buffer_info& values = buffers_.emplace_back(form[2].cast<py::buffer>().request());
  tables::Chunk chunk{.storage = storage_of(type),
                      .length = static_cast<std::size_t>(values.shape.at(0)),
                      .data = static_cast<const char*>(values.ptr),
                      .stride = values.strides.at(0),
                      .type_name = type};
  if (!form[3].is_none())
    chunk.validity = static_cast<const std::uint8_t*>(
        buffers_.emplace_back(form[3].cast<py::buffer>().request()).ptr);
  return chunk;
}

tables::Column TableInput::column(const py::tuple& form) {
  forms_.push_back(form);
  const auto kind = form[0].cast<std::string_view>();
  if (kind == "array") return tables::Column(array_chunk(form));
  if (kind == "time") {
    tables::Chunk chunk = array_chunk(form[1]);
    chunk.storage = Storage::kTime;
    chunk.parameter = form[2].cast<std::int64_t>();
    chunk.clock = form[3].cast<bool>() ? detail::Clock::kUtc : detail::Clock::kNaive;
    return tables::Column(std::move(chunk));
  }
  if (kind == "duration") {
    tables::Chunk chunk = array_chunk(form[1]);
    chunk.storage = Storage::kDuration;
    chunk.parameter = form[2].cast<std::int64_t>();
    return tables::Column(std::move(chunk));
  }
  if (kind == "vectors") {
    const tables::Chunk items = array_chunk(form[1]);
    const auto size = form[2].cast<std::size_t>();
    return tables::Column({.storage = Storage::kFixedList,
                           .length = items.length / size,
                           .parameter = static_cast<std::int64_t>(size),
                           .children = std::make_shared<std::vector<tables::Chunk>>(1, items)});
  }
  if (kind == "stream") return tables::read_column(stream_in(form[1]), arrays_.emplace_back());
  if (kind == "arrow") {
    return tables::Column(tables::view_of(in_capsule<ArrowSchema>(form[1], "arrow_schema"),
                                          in_capsule<ArrowArray>(form[2], "arrow_array")));
  }
  if (kind == "dictionary") {
    const tables::Column values = column(form[2]);
    tables::Chunk codes = array_chunk(form[1]);
    codes.dictionary = std::make_shared<tables::Chunk>(values.length() == 0 ? tables::Chunk()
                                                                            : values.chunks()[0]);
    return tables::Column(std::move(codes));
  }
  if (const auto& packed = strings_.emplace_back(form[1]).chunk) {
    forms_.pop_back();
    return tables::Column(*packed);
  }
  const py::list objects = form[1];
  std::vector<tables::Cell>& cells = columns_.emplace_back();
  cells.reserve(objects.size());
  for (Py_ssize_t k = 0; k < PyList_GET_SIZE(objects.ptr()); ++k)
    cells.push_back(reader_.cell(PyList_GET_ITEM(objects.ptr(), k)));
  forms_.pop_back();  // the cells need nothing of it
  return tables::Column(tables::Chunk::of_cells(cells));
}

tables::TableBatch TableInput::batch_of_rows(const py::list& rows) {
  row_starts_.assign(1, 0);
  for (const py::handle row : py::tuple(rows)) {
    reader_.append_row(row, row_cells_);
    row_starts_.push_back(row_cells_.size());
  }
  return {.rows = row_starts_.size() - 1, .cells = row_cells_, .starts = row_starts_};
}

tables::TableBatch TableInput::batch_of_sparse(const py::tuple& form) {
  const tables::Column starts = column(form[1]);
  const tables::Column places = column(form[2]);
  const tables::Column values = column(form[3]);

  detail::require_size("the values", values.length(), places.length());
  row_cells_.resize(values.length());
  values.each(0, values.length(), arena_,
              [&](std::size_t k, const tables::Cell& value) { row_cells_[k].cell = value; });
  places.each(0, places.length(), arena_, [&](std::size_t k, const tables::Cell& place) {
    row_cells_[k].name = arena_.keep(std::to_string(place.as.integer));
  });
  starts.each(0, starts.length(), arena_, [&](std::size_t /*row*/, const tables::Cell& start) {
    row_starts_.push_back(static_cast<std::size_t>(start.as.integer));
  });
  if (row_starts_.empty() || !std::ranges::is_sorted(row_starts_) ||
      row_starts_.back() > row_cells_.size())
    detail::refuse("the sparse matrix has a broken indptr");
  return {.rows = row_starts_.size() - 1, .cells = row_cells_, .starts = row_starts_};
}

tables::TableBatch TableInput::batch_of_columns(const py::tuple& form) {
  names_ = form[1].cast<std::vector<std::string>>();
  // Only reading the first column may tell its length, and a stream can be read only once.
  const std::optional first =
      form[2].is_none() ? std::optional(column(call(form[3], 0))) : std::nullopt;
  return {first ? first->length() : form[2].cast<std::size_t>(), names_,
          [this, first, get = form[3].ptr()](std::size_t place) {
            if (first && place == 0) return *first;
            const GilHeld gil;
            return column(call(get, place));
          }};
}

tables::Table TableInput::table(const py::tuple& form) {
  forms_.push_back(form);
  const auto kind = form[0].cast<std::string_view>();
  if (kind == "any keys" || kind == "passed") {
    tables::Table inner = table(form[1]);
    inner.keys = tables::KeyRule::kAny;
    inner.has_passed = kind == "passed";
    return inner;
  }
  if (kind == "stream")
    return keeping_interrupts(tables::read_table(stream_in(form[1]), form[2].cast<bool>()));
  if (kind == "arrow") {
    return tables::read_table(in_capsule<ArrowSchema>(form[1], "arrow_schema"),
                              in_capsule<ArrowArray>(form[2], "arrow_array"));
  }
  std::optional batch = kind == "rows"     ? batch_of_rows(form[1])
                        : kind == "sparse" ? batch_of_sparse(form)
                                           : batch_of_columns(form);
  batch->is_array = kind == "matrix" || kind == "sparse";
  return {[only = std::move(batch)]() mutable { return std::exchange(only, std::nullopt); }, true};
}

tables::Target TableInput::target(const py::tuple& form) {
  const auto values = [&](py::handle given) {
    return given.is_none() ? std::nullopt : std::optional(column(given.cast<py::tuple>()));
  };
  return {form[0].cast<std::optional<std::string>>(), values(form[1]), values(form[2])};
}

}  // namespace ftrl::python
