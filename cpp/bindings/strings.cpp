#include "strings.hpp"

#include <cmath>
#include <cstring>

#include "cells.hpp"
#include "numpy_api.hpp"

namespace ftrl::python {
namespace {

/// Longer strings are read where they lie.
constexpr std::size_t kMostMeanBytes = 32;

bool is_gap(PyObject* value) {
  return value == nullptr || value == Py_None ||
         (PyFloat_Check(value) && std::isnan(PyFloat_AS_DOUBLE(value))) ||
         std::string_view(Py_TYPE(value)->tp_name).ends_with("NAType");
}

}  // namespace

PackedStrings::PackedStrings(py::handle objects) {
  // No Python code runs while these are in use.
  const bool is_list = PyList_Check(objects.ptr());
  if (!is_list && !PyArray_ISALIGNED(raw(objects))) return;
  const auto count = static_cast<std::size_t>(py::len(objects));
  const char* const items = is_list ? reinterpret_cast<char*>(PySequence_Fast_ITEMS(objects.ptr()))
                                    : PyArray_BYTES(raw(objects));
  const Py_ssize_t stride =
      is_list ? Py_ssize_t{sizeof(PyObject*)} : PyArray_STRIDE(raw(objects), 0);
  const auto item = [=](std::size_t k) {
    return *reinterpret_cast<PyObject* const*>(items + static_cast<Py_ssize_t>(k) * stride);
  };
  std::size_t first = 0;
  while (first < count && is_gap(item(first))) ++first;
  if (first == count || !PyUnicode_Check(item(first))) return;

  // Pages that are never reached cost nothing.
  const std::size_t room = std::min<std::size_t>(count * kMostMeanBytes, UINT32_MAX);
  detail::Buffer memory = detail::Buffer::scratch((4 * (count + 1) + room) / sizeof(double) + 1);
  char* const offsets = reinterpret_cast<char*>(memory.data());
  char* const characters = offsets + 4 * (count + 1);
  std::uint32_t used = 0;
  for (std::size_t k = 0; k < count; ++k) {
    constexpr std::size_t kAhead = 24;  // the strings may lie anywhere
    if (k + kAhead < count) __builtin_prefetch(item(k + kAhead));
    std::memcpy(offsets + 4 * k, &used, 4);
    PyObject* const value = item(k);
    if (value != nullptr && PyUnicode_Check(value)) [[likely]] {
      const auto text = utf8_of(value);
      if (!text || used + text->size() > std::min(room, (k + 1024) * kMostMeanBytes)) return;
      std::memcpy(characters + used, text->data(), text->size());
      used += static_cast<std::uint32_t>(text->size());
    } else if (is_gap(value)) {
      validity_.resize(count / 8 + 1, 0xFF);
      validity_[k / 8] ^= static_cast<std::uint8_t>(1U << (k % 8));
    } else {
      return;
    }
  }
  std::memcpy(offsets + 4 * count, &used, 4);
  memory_ = std::move(memory);
  characters_ = characters;
  chunk = {.storage = detail::tables::Storage::kText32,
           .length = count,
           .validity = validity_.empty() ? nullptr : validity_.data(),
           .data = offsets,
           .stride = 4,
           .buffers = &characters_};
}

}  // namespace ftrl::python
