// A column of Python's strings, copied into Arrow's layout, which is read many at a time.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <vector>

#include "support/buffer.hpp"
#include "tables/column.hpp"

namespace ftrl::python {

namespace py = pybind11;

/// Its chunk points into it, so it stays where it is made.
class PackedStrings {
 public:
  /// `objects` is a list or a vector of dtype object. There is no chunk unless they are short
  /// strings, or gaps.
  explicit PackedStrings(py::handle objects);
  PackedStrings(const PackedStrings&) = delete;
  PackedStrings& operator=(const PackedStrings&) = delete;

  std::optional<detail::tables::Chunk> chunk;

 private:
  detail::Buffer memory_;  // the offsets, and then the characters
  const void* characters_ = nullptr;
  std::vector<std::uint8_t> validity_;
};

}  // namespace ftrl::python
