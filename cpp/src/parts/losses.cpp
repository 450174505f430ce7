#include "parts/losses.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/host.hpp"
#include "parts/part_list.hpp"
#include "support/checks.hpp"

namespace ftrl {

using detail::positive;
using detail::refuse;

losses::Pinball::Pinball(double quantile) : quantile_(quantile) {
  if (!(quantile > 0 && quantile < 1))
    refuse("quantile must be between 0 and 1, exclusive, but is ", quantile);
}

losses::Huber::Huber(double delta) : delta_(positive("delta", delta)) {}

namespace detail {

template <>
std::span<const PartType<Loss>> part_types() {
  using namespace losses;
  using List = PartList<Loss>;
  static const auto& kTypes =
      List::of(List::part<Squared>("Squared"), List::part<Absolute>("Absolute"),
               List::part<Pinball>("Pinball", Argument{"quantile", &Pinball::quantile}),
               List::part<Huber>("Huber", Argument{"delta", &Huber::delta}),
               List::part<Poisson>("Poisson"), List::part<LogWealth>("LogWealth"),
               List::part<Logistic>("Logistic"), List::part<Hinge>("Hinge"));
  return kTypes;
}

namespace {

enum class LabelKind : std::uint8_t { kNone, kBinary, kCount, kReal };

struct LossUse {
  LossKind kind;
  LabelKind labels;
  double parameter = 0;  // for the kernels
};

LossUse use_of(const Loss& loss) {
  using namespace losses;
  using enum LabelKind;
  using enum LossKind;
  return std::visit(
      Match{[](Squared) { return LossUse{kSquared, kReal}; },
            [](Absolute) { return LossUse{kAbsolute, kReal}; },
            [](Pinball pinball) { return LossUse{kPinball, kReal, pinball.quantile()}; },
            [](Huber huber) { return LossUse{kHuber, kReal, huber.delta()}; },
            [](Poisson) { return LossUse{kPoisson, kCount}; },
            [](LogWealth) { return LossUse{kLogWealth, kNone}; },
            [](Logistic) { return LossUse{kLogistic, kBinary}; },
            [](Hinge) { return LossUse{kHinge, kBinary}; }},
      loss);
}

struct NamedLoss {
  std::string_view class_name;
  std::string lower_case;  // LogWealth is log_wealth
  Loss loss;
};

std::vector<NamedLoss> losses_without_arguments() {
  std::vector<NamedLoss> found;
  for (const PartType<Loss>& type : part_types<Loss>()) {
    if (type.arguments > 0) continue;
    std::string name;
    for (const char letter : std::string_view(type.name)) {
      if (!name.empty() && letter < 'a') name += '_';
      name += letter < 'a' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    found.push_back({type.name, name, type.read({})});
  }
  return found;
}

bool is_size(double value) { return value >= 0 && value <= kLimit; }

}  // namespace

Loss loss_named(std::string_view name, LossSet advised) {
  static const auto& kNamed = *new std::vector(losses_without_arguments());  // as PartList::of
  for (const NamedLoss& named : kNamed) {
    if (name == named.lower_case || name == named.class_name) return named.loss;
  }
  std::string choices;
  for (const NamedLoss& named : kNamed) {
    if (has(advised, named.loss)) choices += text("'", named.lower_case, "', ");
  }
  refuse("loss is '", name, "', but must be ", choices,
         "or an object such as ftrl.losses.Pinball(0.9)",
         has(advised, losses::Huber(1)) ? " or ftrl.losses.Huber(1.0)" : "");
}

std::string names_in(LossSet set) {
  std::string names;
  set &= (LossSet{1} << std::variant_size_v<Loss>)-1;
  for (const PartType<Loss>& type : part_types<Loss>()) {
    const bool member = (set & 1U) != 0;
    set >>= 1U;
    if (member) names += text(names.empty() ? "" : (set == 0 ? " or " : ", "), type.name);
  }
  return names;
}

Labels checked_labels(const Loss& loss, std::span<const double> y,
                      std::optional<std::span<const double>> weights, size_t count, bool batch,
                      size_t first_row) {
  const LossUse use = use_of(loss);
  Labels labels{true, use.kind, use.parameter, y.empty() ? nullptr : y.data(), nullptr};
  const Origin origin{"y", batch, first_row};
  if (use.labels == LabelKind::kNone) {
    if (!y.empty()) refuse("y must be left out: the log-wealth loss takes no labels");
  } else if (y.empty() && count > 0) {
    refuse("y is missing, but this loss needs a label for each row");
  } else if (use.labels == LabelKind::kBinary) {
    // Of the numbers, only -1, 0 and 1 pass, with no branch on the class to mispredict.
    require_all(origin, y, count, "a label must be 1 or true, or else 0, -1 or false",
                [](double v) { return v * (std::abs(v) - 1) == 0; });
  } else if (use.labels == LabelKind::kCount) {
    require_all(origin, y, count, "a Poisson label must be from 0 to 1e100", is_size);
  } else if (count < 64 || y.size() != count ||
             !common_kernels().all_within64(y.data(), count, {-kLimit, kLimit, false})) {
    require_all(origin, y, count, "a label must be finite, and at most 1e100 in size",
                [](double v) { return is_size(std::abs(v)); });
  }
  if (weights) {
    require_all({"sample_weight", batch, first_row}, *weights, count,
                "a weight must be non-negative, and at most 1e100", is_size);
    labels.weights = weights->data();
  }
  return labels;
}

}  // namespace detail
}  // namespace ftrl
