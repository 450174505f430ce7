// The state of any learner. Setting up is in engine.cpp, playing rounds in play.cpp and the
// certificate in certificate.cpp.
#pragma once

#include <string_view>
#include <vector>

#include "buffer.hpp"
#include "dispatch.hpp"
#include "gate.hpp"
#include "geometry.hpp"
#include "settings.hpp"

namespace ftrl::detail {

/// The kernels that take only doubles are fed float rows in blocks of about this many entries.
constexpr size_t kWidenedEntries = 2048;

class Engine {
 public:
  explicit Engine(Settings chosen);
  Engine(const Engine& other);
  Engine& operator=(const Engine&) = delete;

  [[nodiscard]] size_t dim() const { return settings.dim; }
  /// Whether gradient rounds go through FusedKernels.
  [[nodiscard]] bool fused() const { return model.rule <= Rule::kClipped; }

  /// Writes the action to play now. Safe beside other readers.
  void copy_action(double* out) const;
  /// Makes model.action current.
  void place();
  void reset();

  /// Sets the state aside in O(dim), without allocating, for `roll_back`.
  void snapshot();
  void roll_back();

  const Settings settings;
  const Kernels kernel;
  const Geometry geometry;
  Model model{};
  /// Whether model.action is current. Rounds that do not need the action leave it stale.
  bool placed = false;
  /// Scratch: rows widened to double, and a copy of G to replay actions from.
  Buffer widened, replayed;
  mutable Gate gate;

 private:
  struct StateArray {
    Buffer live, saved;
  };
  double* add_state(size_t size);
  void set_up_ftrl();
  void start();

  Field start_, anchor_;
  Buffer action_, work_;
  std::vector<StateArray> arrays_;
  Totals saved_totals_{};
};

/// The library's way into its own public classes.
struct Access {
  static Engine& engine(const Learner& learner) { return learner.engine(); }
  static Learner make(Settings settings) { return Learner(std::move(settings)); }
  static const Array& values(const Rows& rows) { return rows.values_; }
};

}  // namespace ftrl::detail
