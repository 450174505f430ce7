// Tables and columns, from the forms that ftrl/_tables/input.py gives them.
#pragma once

#include <deque>

#include "cells.hpp"
#include "strings.hpp"
#include "tables/table.hpp"
#include "tables/targets.hpp"

namespace ftrl::python {

/// It keeps alive all that its results point to. They are for use without the GIL.
class TableInput {
 public:
  explicit TableInput(CellReader::Also also = CellReader::Also::kNothing) : reader_(also) {}

  tables::Table table(const py::tuple& form);
  /// From (name, column, unscaled column), of which any may be None.
  tables::Target target(const py::tuple& form);
  tables::Column column(const py::tuple& form);

 private:
  tables::Chunk array_chunk(const py::tuple& form);
  tables::TableBatch batch_of_rows(const py::list& rows);
  tables::TableBatch batch_of_sparse(const py::tuple& form);
  tables::TableBatch batch_of_columns(const py::tuple& form);

  CellReader reader_;
  tables::Arena arena_;
  std::vector<py::object> forms_;
  std::vector<py::buffer_info> buffers_;
  std::vector<std::shared_ptr<void>> arrays_;
  std::deque<std::vector<tables::Cell>> columns_;
  std::deque<PackedStrings> strings_;
  std::vector<tables::NamedCell> row_cells_;
  std::vector<std::size_t> row_starts_;
  std::vector<std::string> names_;
};

}  // namespace ftrl::python
