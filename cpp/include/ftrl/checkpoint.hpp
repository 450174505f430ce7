// Loading what `save` wrote, in C++ or in Python, on any instruction set.
#pragma once

#include <exception>
#include <filesystem>
#include <iosfwd>
#include <type_traits>

#include "ftrl/learner.hpp"

namespace ftrl {

namespace detail {
ModelPointer load_model(const std::filesystem::path& path, const char* name);
ModelPointer load_model(std::istream& in, const char* name);

template <class T, class Source>
T load_from(Source& source) {
  constexpr bool kLoads = std::is_constructible_v<T, ModelPointer> && requires { T::kName; };
  static_assert(kLoads,
                "load_as takes a table model, a snapshot, Mixture, QuantileTracker, Panel or "
                "Learner. For FTRL or any other learner, write ftrl::Learner learner = "
                "ftrl::load(path), which has all its members");
  if constexpr (kLoads) {
    return T(load_model(source, T::kName));
  } else {
    std::terminate();  // so that the advice is the compiler's only complaint
  }
}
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
  return detail::load_from<T>(path);
}
/// Reads one model, and leaves the stream just past it.
template <class T>
[[nodiscard]] T load_as(std::istream& in) {
  return detail::load_from<T>(in);
}

[[nodiscard]] inline Learner load(const std::filesystem::path& path) {
  return load_as<Learner>(path);
}
[[nodiscard]] inline Learner load(std::istream& in) { return load_as<Learner>(in); }

}  // namespace ftrl
