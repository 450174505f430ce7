// What is behind every public handle, and the registry of their classes.
#pragma once

#include <memory>

#include "saving/envelope.hpp"
#include "saving/fields.hpp"
#include "support/access.hpp"
#include "support/access_guard.hpp"

namespace ftrl::detail {

class SeriesModel;

/// One for each public class. cpp/src/CMakeLists.txt lists them.
struct ModelClass {
  const char* name;
  std::uint8_t tag;  // stands for the class in a checkpoint, so it never changes
  /// Reads what Model::write wrote, or an older version of it. The bytes passed their checksum, and
  /// are checked all the same: a checksum is easily forged.
  std::shared_ptr<Model> (*read)(const ModelClass&, ByteReader&);
  /// For a SeriesModel: reads what its `write_settings` wrote.
  std::shared_ptr<SeriesModel> (*read_untrained)(const ModelClass&, ByteReader&) = nullptr;
  /// The kName of its handle in C++.
  const char* handle = name;
};

std::span<const ModelClass* const> model_classes();
/// Reads a tag.
const ModelClass& read_class(ByteReader& in);

/// Those who read a model hold a Reader of `guard`, and those who change it a Writer. These members
/// leave that to their caller.
class Model {
 public:
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  /// The width of a row.
  [[nodiscard]] virtual size_t dim() const = 0;
  [[nodiscard]] virtual std::uint64_t rounds() const = 0;
  /// It grows with every call that gets anywhere, so it is 0 only while the model is untrained.
  [[nodiscard]] virtual std::uint64_t headway() const { return rounds(); }
  virtual void reset() = 0;
  /// Its settings and its state. The layout is in docs/checkpoints.md.
  virtual void write(ByteWriter& out) const = 0;
  /// By way of `write`, unless it is overridden.
  [[nodiscard]] virtual std::shared_ptr<Model> copy() const;
  /// Copies share a model that never changes.
  [[nodiscard]] virtual bool is_frozen() const { return false; }
  /// Whether its settings hold the user's code, which a pickle can carry and a file cannot.
  [[nodiscard]] virtual bool holds_function() const { return false; }

  const ModelClass& kind;
  /// The names of the first frame's columns, with a NUL between each two; or empty.
  std::string column_names;
  mutable AccessGuard guard;

 protected:
  explicit Model(const ModelClass& of) : kind(of) {}
  /// A copy is in nobody's use.
  Model(const Model& other) : kind(other.kind), column_names(other.column_names) {}
};

// These take the guard.
void reset_model(Model& model);
/// A whole checkpoint.
std::string encode(const Model& model);
void save_model(const Model& model, const std::filesystem::path& path);

std::shared_ptr<Model> decode(const Payload& payload, const Functions* functions = nullptr);

}  // namespace ftrl::detail
