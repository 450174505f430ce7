// Python's values and columns as keys, and back.
#pragma once

#include "input/keys.hpp"
#include "table_input.hpp"

namespace ftrl::python {

Key as_key(py::handle object);
py::object from_key(const Key& key);
py::list to_list(const std::vector<Key>& keys);

/// From a list of columns, in the forms of ftrl/_tables/input.py. They are read in place.
class KeyColumns {
 public:
  /// `name` is that of the argument.
  KeyColumns(py::handle forms, const char* name);
  [[nodiscard]] detail::KeySource source() const;

 private:
  const char* name_;
  TableInput input_{CellReader::Also::kPeriods};
  std::vector<tables::Column> columns_;
};

}  // namespace ftrl::python
