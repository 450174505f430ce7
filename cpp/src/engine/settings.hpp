// What a learner was constructed from, and the registry of the public classes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "parts/fields.hpp"

namespace ftrl::detail {

class Algorithm;
class Layout;
class Settings;

/// One for each public class of learner.
struct Family {
  const char* name;
  std::uint8_t tag;  // stands for the class in a checkpoint, so it never changes
  std::unique_ptr<Settings> (*default_settings)(const Family&);
  /// Checks the settings, and lays out the state. The settings outlive the algorithm.
  std::unique_ptr<Algorithm> (*make)(const Settings&, Layout&);
};

/// Generated from learners/CMakeLists.txt.
std::span<const Family* const> families();

class Settings {
 public:
  virtual ~Settings() = default;
  [[nodiscard]] virtual std::unique_ptr<Settings> copy() const = 0;
  /// The arguments after `dim`, in the constructor's order. They point into this object.
  [[nodiscard]] virtual std::vector<Field> fields() = 0;

  const Family& family;
  std::size_t dim;
  /// See FirstResults. Empty until a learner is constructed from them.
  std::vector<double> first_results;

 protected:
  Settings(const Family& of, std::size_t columns) : family(of), dim(columns) {}
  Settings(const Settings&) = default;
};

/// `Own` is a learner's plain struct of arguments, with a member `fields()`.
template <class Own>
class SettingsOf final : public Settings {
 public:
  explicit SettingsOf(const Family& of) : Settings(of, 0), own() {}
  // Inlined, this makes GCC 12 warn falsely of uninitialised alternatives of a variant.
  [[gnu::noinline]] SettingsOf(const Family& of, std::size_t columns, const Own& given)
      : Settings(of, columns), own(given) {}
  [[nodiscard]] std::unique_ptr<Settings> copy() const override {
    return std::make_unique<SettingsOf>(*this);
  }
  [[nodiscard]] std::vector<Field> fields() override { return own.fields(); }

  Own own;
};

/// `Make` is a function (const Own&, Layout&) that returns the algorithm.
template <class Own, auto Make>
constexpr Family family_of(const char* name, std::uint8_t tag) noexcept {
  return {name, tag,
          [](const Family& family) -> std::unique_ptr<Settings> {
            return std::make_unique<SettingsOf<Own>>(family);
          },
          [](const Settings& settings, Layout& layout) -> std::unique_ptr<Algorithm> {
            return Make(static_cast<const SettingsOf<Own>&>(settings).own, layout);
          }};
}

template <class Own, class OnlyAlgorithm>
std::unique_ptr<Algorithm> construct(const Own& settings, Layout& layout) {
  return std::make_unique<OnlyAlgorithm>(settings, layout);
}

/// For a class that has one algorithm, which is constructed from (const Own&, Layout&).
template <class Own, class OnlyAlgorithm>
constexpr Family family_of(const char* name, std::uint8_t tag) noexcept {
  return family_of<Own, construct<Own, OnlyAlgorithm>>(name, tag);
}

}  // namespace ftrl::detail
