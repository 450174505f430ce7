// Loading what `save` wrote, in C++ or in Python, on any instruction set.
#pragma once

#include <filesystem>
#include <iosfwd>

#include "ftrl/learner.hpp"

namespace ftrl {

namespace detail {
ModelPointer load_model(const std::filesystem::path& path, const char* name);
ModelPointer load_model(std::istream& in, const char* name);
}  // namespace detail

/// T is TableClassifier, TableRegressor, ClassifierSnapshot, RegressorSnapshot, Snapshot, Mixture,
/// QuantileTracker, Panel or Learner. On the instruction set that saved it, the run continues bit
/// for bit. Runs no code from the file.
///
/// A truncated, altered, foreign or newer file, or one of another class, throws
/// std::invalid_argument, which says which. One that cannot be read throws
/// std::filesystem::filesystem_error.
template <class T>
[[nodiscard]] T load_as(const std::filesystem::path& path) {
  return T(detail::load_model(path, T::kName));
}
/// Reads one model, and leaves the stream just past it.
template <class T>
[[nodiscard]] T load_as(std::istream& in) {
  return T(detail::load_model(in, T::kName));
}

[[nodiscard]] inline Learner load(const std::filesystem::path& path) {
  return load_as<Learner>(path);
}
[[nodiscard]] inline Learner load(std::istream& in) { return load_as<Learner>(in); }

}  // namespace ftrl
