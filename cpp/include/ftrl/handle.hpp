// What every learner, model and snapshot has. The public members of these bases are part of the
// interface, and their names are not.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <utility>

namespace ftrl::detail {

class Model;
class Settings;
struct Access;

/// What the library constructs a handle from.
struct ModelPointer {
  std::shared_ptr<Model> model;
};

/// A copy is deep, but copies of a snapshot share its weights. Any number of threads may call const
/// members at once. A call that would overlap a change throws std::runtime_error instead.
class Handle {
 public:
  explicit Handle(ModelPointer given) : model_(std::move(given.model)) {}

  /// The rounds completed, or the rows learned.
  [[nodiscard]] std::uint64_t rounds() const;
  /// Writes every setting and the whole state, for ftrl::load or load_as. The file is replaced
  /// atomically. A learner that holds a function, in a MirrorMap or in Rates, is refused.
  void save(const std::filesystem::path& path) const;
  void save(std::ostream& out) const;

 protected:
  Handle(const Handle& other);
  Handle(Handle&&) noexcept = default;
  Handle& operator=(const Handle& other);
  Handle& operator=(Handle&&) noexcept = default;
  ~Handle() = default;

  /// Back to round 0, with the same settings.
  void reset();

  template <class Own = Model>
  [[nodiscard]] Own& model() const {
    if (!model_) refuse_moved();
    return static_cast<Own&>(*model_);
  }

 private:
  friend Access;
  [[noreturn]] static void refuse_moved();
  std::shared_ptr<Model> model_;
};

/// A Learner, or one that learns only inside table models.
class LearnerHandle : public Handle {
 public:
  using Handle::Handle;

 protected:
  explicit LearnerHandle(const Settings& settings);
};

}  // namespace ftrl::detail
