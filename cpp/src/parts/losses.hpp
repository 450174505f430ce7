// Losses by name, sets of them, and the labels that each takes. The formulas are in kernels/.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "ftrl/losses.hpp"
#include "kernels/interface.hpp"
#include "parts/fields.hpp"
#include "support/checks.hpp"

namespace ftrl::detail {

/// A bit for each alternative of Loss.
using LossSet = std::uint32_t;
constexpr LossSet kEveryLoss = ~LossSet{0};
template <class... Members>
constexpr LossSet kLossSet = ((LossSet{1} << tag_of<Members, Loss>()) | ...);
/// Each of these needs a case in loss_of_lanes, for mixtures.
constexpr LossSet kRegressionLosses =
    kLossSet<losses::Squared, losses::Absolute, losses::Pinball, losses::Huber, losses::Poisson>;
inline bool has(LossSet set, const Loss& loss) { return ((set >> loss.index()) & 1U) != 0; }
/// As in "Squared, Absolute or Pinball".
std::string names_in(LossSet set);
/// Refuses a loss that the learner has not `taken`, and suggests those that are also `advised`.
inline void require_loss(const Loss& loss, LossSet taken, const char* learner, LossSet advised) {
  if (has(taken, loss)) return;
  refuse("the loss ", name_of(loss), " does not go with ", learner, "; use ",
         names_in(taken & advised), " instead, or FTRLProximal, which takes every loss");
}
/// A loss without arguments, by the name of its class or by that name in lower case. For any other
/// name, the message suggests those that are `advised`.
Loss loss_named(std::string_view name, LossSet advised);

/// Checks `count` labels and weights against the rules of the loss. The last two word the messages.
Labels checked_labels(const Loss& loss, std::span<const double> y,
                      std::optional<std::span<const double>> weights, size_t count, bool batch,
                      size_t first_row = 0);

/// The labels from row `first` on.
inline Labels from_row(Labels labels, size_t first, size_t outputs = 1) {
  if (labels.offsets != nullptr) labels.offsets += first * outputs;
  if (labels.y != nullptr) labels.y += first;
  if (labels.weights != nullptr) labels.weights += first;
  return labels;
}

}  // namespace ftrl::detail
