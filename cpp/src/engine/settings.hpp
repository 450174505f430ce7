// What a learner was constructed from, and the registry of the learners.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/series.hpp"
#include "parts/losses.hpp"

namespace ftrl::detail {

class Algorithm;
class Layout;
class TableLearner;

/// How a learner serves table models. docs/extending.md has the recipe.
struct TableUse {
  /// Checks the settings. `outputs` is 1, or under softmax the number of classes.
  std::shared_ptr<TableLearner> (*make)(const Settings&, size_t outputs) = nullptr;
  LossSet losses = 0;
  /// Whether it starts from given weights. Null if it never does.
  bool (*has_start)(const Settings&) = nullptr;
};

/// One for each public class of learner.
struct Family : ModelClass {
  std::unique_ptr<Settings> (*default_settings)(const Family&);
  /// Checks the settings, and lays out the state. The settings outlive the algorithm. Null for one
  /// that learns only inside table models.
  std::unique_ptr<Algorithm> (*make)(const Settings&, Layout&);
  TableUse in_tables;
};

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

/// An Engine, or for a learner that has none, a model that only holds the settings.
std::shared_ptr<Model> new_learner(const Settings& settings);
/// Null if the model is no learner.
Settings* settings_of(const Model& model);

/// What follows a learner's tag in a checkpoint.
void write_settings(ByteWriter& out, Settings& settings);
std::unique_ptr<Settings> read_settings(const ModelClass& kind, ByteReader& in);
std::shared_ptr<SeriesModel> read_untrained_engine(const ModelClass& kind, ByteReader& in);

template <class Own>
const Own& own(const Settings& settings) {
  return static_cast<const SettingsOf<Own>&>(settings).own;
}

template <class Own>
std::unique_ptr<Settings> default_settings(const Family& family) {
  return std::make_unique<SettingsOf<Own>>(family);
}

/// `Make` is a function (const Own&, Layout&) that returns the algorithm.
template <class Own, auto Make>
constexpr Family family_of(const char* name, std::uint8_t tag, TableUse in_tables = {}) noexcept {
  return {{name, tag, SeriesModel::read, read_untrained_engine, "Learner"},
          default_settings<Own>,
          [](const Settings& settings, Layout& layout) -> std::unique_ptr<Algorithm> {
            return Make(own<Own>(settings), layout);
          },
          in_tables};
}

template <class Own, class OnlyAlgorithm>
std::unique_ptr<Algorithm> construct(const Own& settings, Layout& layout) {
  return std::make_unique<OnlyAlgorithm>(settings, layout);
}

/// For a class that has one algorithm, which is constructed from (const Own&, Layout&).
template <class Own, class OnlyAlgorithm>
constexpr Family family_of(const char* name, std::uint8_t tag, TableUse in_tables = {}) noexcept {
  return family_of<Own, construct<Own, OnlyAlgorithm>>(name, tag, in_tables);
}

/// For a class that learns only inside table models.
template <class Own>
constexpr Family table_family_of(const char* name, std::uint8_t tag, TableUse in_tables) noexcept {
  const auto read = [](const ModelClass& kind, ByteReader& in) {
    return new_learner(*read_settings(kind, in));
  };
  return {{name, tag, read}, default_settings<Own>, nullptr, in_tables};
}

}  // namespace ftrl::detail
