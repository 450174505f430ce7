#include "frames.hpp"

#include <pybind11/stl.h>

#include <map>
#include <set>

#include "arrays.hpp"
#include "gil.hpp"
#include "results.hpp"
#include "table_input.hpp"

namespace ftrl::python {
namespace {

/// Writes a table's cells as the rows of a matrix. A null becomes NaN, for the core to refuse.
class AmountReader {
 public:
  AmountReader(std::string_view argument, bool are_rows, bool parses_text,
               const std::vector<std::string>& wanted)
      : argument_(argument), are_rows_(are_rows), parses_text_(parses_text), wanted_(wanted) {}

  void read(const tables::TableBatch& batch) {
    constexpr std::size_t kBlockRows = 256;  // whose cache lines last until the next column comes
    names = wanted_;
    if (wanted_.empty()) names.assign(batch.names.begin(), batch.names.end());
    const std::size_t width = names.size();
    std::vector<tables::Column> columns;
    Places places;
    for (std::size_t c = 0; !wanted_.empty() && c < batch.names.size(); ++c)
      places.emplace(batch.names[c], c);
    for (std::size_t c = 0; c < width; ++c) {
      const tables::Column& column =
          columns.emplace_back(batch.column(wanted_.empty() ? c : place_of(names[c], places)));
      detail::require_size(argument_, column.length(), batch.rows);
      if (are_rows_) require_no_categories(column, names[c]);
    }
    tables::Arena arena;
    for (std::size_t first = 0; first < batch.rows; first += kBlockRows) {
      const std::size_t count = std::min(kBlockRows, batch.rows - first);
      for (std::size_t c = 0; c < width; ++c) {
        arena.clear();
        columns[c].each(
            first, count, arena,
            [this, c, width, to = out + rows_ * width + c](std::size_t k, const tables::Cell& cell)
                FTRL_INLINE {
                  to[k * width] = cell.is_plain_number() ? cell.number() : other(cell, k, c);
                });
      }
      rows_ += count;
    }
  }

  double* out = nullptr;
  std::vector<std::string> names;

 private:
  using Places = std::multimap<std::string_view, std::size_t>;

  [[nodiscard]] std::size_t place_of(const std::string& name, const Places& places) const {
    const std::size_t found = places.count(name);
    if (found != 1)
      detail::refuse(argument_, found == 0 ? " lacks the column " : " has more than one column ",
                     detail::in_quotes(name));
    return places.find(name)->second;
  }

  /// A code, such as a postcode, may be a number and still be no amount.
  void require_no_categories(const tables::Column& column, const std::string& name) const {
    if (column.chunks().empty() || !column.chunks()[0].dictionary) return;
    std::optional<std::size_t> gap;
    std::string found;
    column.scan(0, column.length(), [&](std::size_t row, const tables::Cell& cell) {
      if (cell.is_null() && !gap) gap = rows_ + row;
      const bool reads = (cell.is_plain_number() && cell.kind != tables::Cell::Kind::kBool) ||
                         (parses_text_ && cell.kind == tables::Cell::Kind::kText);
      if (reads && found.empty()) found = describe(cell);
      return true;
    });
    if (found.empty()) return;
    detail::refuse(argument_, " has categories",
                   name.empty() ? "" : " in " + detail::in_quotes(name), ", such as ", found,
                   gap ? detail::text(", and a NaN in row ", *gap) : "",
                   "; convert them to float if they are amounts, or else use TableClassifier or "
                   "TableRegressor, which learn categories");
  }

  [[nodiscard, gnu::noinline]] double other(tables::Cell cell, std::size_t k,
                                            std::size_t column) const {
    if (cell.is_null()) return std::nan("");
    const bool is_text =
        cell.kind == tables::Cell::Kind::kText && cell.source == tables::Cell::Source::kItself;
    if (is_text && parses_text_) return py::float_(py::str(cell.text()));
    const std::string& name = names[column];
    tables::refuse_type(
        detail::where(argument_, rows_ + k), " must hold real numbers, but has ", describe(cell),
        name.empty() ? "" : " in the column " + detail::in_quotes(name),
        is_text && !name.empty() ? "; TableClassifier and TableRegressor take text" : "");
  }

  std::string_view argument_;
  bool are_rows_, parses_text_;
  const std::vector<std::string>& wanted_;
  std::size_t rows_ = 0;  // that are written
};

bool is_plain_floats(const tables::Chunk& chunk) {
  const bool is_float = chunk.storage == tables::Storage::kFloat;
  const std::size_t size = is_float ? sizeof(float) : sizeof(double);
  return (is_float || chunk.storage == tables::Storage::kDouble) && chunk.validity == nullptr &&
         std::cmp_equal(chunk.stride, size) &&
         reinterpret_cast<std::uintptr_t>(chunk.data) % size == 0;
}

/// Good to the end of that row's chunk.
detail::FloatColumn from_row(const tables::Column& column, std::size_t row) {
  detail::FloatColumn start{};
  column.each_run(row, 1, [&](std::size_t c, std::size_t first, std::size_t, std::size_t) {
    const tables::Chunk& chunk = column.chunks()[c];
    start = {chunk.data + (chunk.offset + first) * static_cast<std::size_t>(chunk.stride),
             chunk.storage == tables::Storage::kFloat};
  });
  return start;
}

/// A frame whose columns are all floats with no nulls, and what keeps them alive.
struct FloatFrame {
  explicit FloatFrame(std::size_t columns_in_all) : width(columns_in_all) {}

  /// Takes a batch's columns, and says whether they are such.
  bool take(const tables::TableBatch& batch) {
    std::vector<tables::Column> read;
    std::set<std::size_t> ends;  // of the chunks, which may differ between columns
    for (std::size_t c = 0; batch.rows > 0 && c < width; ++c) {
      std::size_t end = 0;
      for (const tables::Chunk& chunk : read.emplace_back(batch.column(c)).chunks()) {
        if (!is_plain_floats(chunk)) return false;
        ends.insert(end += chunk.length);
      }
      if (end != batch.rows) return false;
    }
    std::size_t first = 0;
    for (const std::size_t end : ends) {
      std::vector<detail::FloatColumn> starts;
      starts.reserve(width);
      for (const tables::Column& column : read) starts.push_back(from_row(column, first));
      columns.append(end - first, std::move(starts));
      first = end;
    }
    return true;
  }

  std::size_t width;
  TableInput input{CellReader::Also::kAnyReal};
  tables::Table table{};
  std::vector<tables::TableBatch> batches{};
  detail::FloatColumns columns{};
};

PyTypeObject* frame_type = nullptr;

/// Returns the matrix and the names of its columns.
/// If any are `wanted`, it has those columns alone, in that order. With `in_place`, a FloatFrame
/// stands for the matrix if it can.
py::tuple read_amounts(const py::tuple& form, std::size_t width, std::string_view argument,
                       bool are_rows, bool parses_text, const std::vector<std::string>& wanted,
                       bool in_place) {
  auto frame = std::make_unique<FloatFrame>(width);
  frame->table = frame->input.table(form);
  std::vector<tables::TableBatch>& batches = frame->batches;
  std::size_t rows = 0;
  while (auto batch = frame->table.next()) {
    if (wanted.empty())
      detail::require_size(detail::text("each row of ", argument), batch->names.size(), width);
    rows += batches.emplace_back(*std::move(batch)).rows;
  }
  if (in_place && rows > 0 &&
      std::ranges::all_of(batches, [&](const auto& batch) { return frame->take(batch); })) {
    const std::vector names(batches[0].names.begin(), batches[0].names.end());
    return py::make_tuple(py::cast(std::move(frame)), names);
  }
  const Output matrix =
      new_array(std::array{static_cast<Py_ssize_t>(rows), static_cast<Py_ssize_t>(width)});
  AmountReader reader(argument, are_rows, parses_text, wanted);
  reader.out = matrix.values.data();
  for (const tables::TableBatch& batch : batches) reader.read(batch);
  return py::make_tuple(matrix.array, reader.names);
}

}  // namespace

const detail::FloatColumns* columns_of_frame(py::handle object) {
  const bool is_frame = Py_TYPE(object.ptr()) == frame_type;
  return is_frame ? &object.cast<const FloatFrame&>().columns : nullptr;
}

void bind_frames(py::module_& module) {
  const py::object type = py::class_<FloatFrame>(module, "FloatFrame")
                              .def_property_readonly("shape", [](const FloatFrame& frame) {
                                return py::make_tuple(frame.columns.rows(), frame.width);
                              });
  frame_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.def("read_amounts", read_amounts);
  module.def(
      "as_floats",
      +[](py::handle values, const char* name) { return as_numbers(values, name).owner; });
}

}  // namespace ftrl::python
