// What the algorithms of the class OGD share.
#pragma once

#include "engine/algorithm.hpp"

namespace ftrl::detail {

struct OgdSettings {
  Domain domain = Reals();
  Rate eta = Adaptive();
  std::optional<Coordinates> start{};
  Regularizer regularizer = L2();

  std::vector<Field> fields() {
    return {{"domain", &domain}, {"eta", &eta}, {"start", &start}, {"regularizer", &regularizer}};
  }
};

class Descent : public Algorithm, public Certifier {
 public:
  [[nodiscard]] const Certifier* certifier() const final { return this; }
  [[nodiscard]] std::vector<double> gradient_sum() const final { return sum_in(core_); }
  Stop play_chunk(Batch& batch, const Chunk& chunk) final;

 protected:
  /// Adds G.
  Descent(const OgdSettings& settings, Layout& layout, Core& core);

  static constexpr Capabilities kCapabilities{.gradients = true,
                                              .losses = kEveryLoss,
                                              .eta = true,
                                              .squared_sum = true,
                                              .direct_steps = true};

  const Rate& eta_;
  Core& core_;
};

/// In the folder of its name.
std::unique_ptr<Algorithm> make_mirror_descent(const OgdSettings& settings, Layout& layout);

}  // namespace ftrl::detail
