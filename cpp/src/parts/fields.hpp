// A field is a named argument of a constructor. Parts, learners and Features list theirs once, and
// that list serves saving, loading and Python's arguments. A file that lacks a field loads with its
// default, so a new one must default to what was done before it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

#include "ftrl/domains.hpp"
#include "ftrl/features.hpp"
#include "ftrl/losses.hpp"
#include "ftrl/mixture.hpp"
#include "ftrl/rates.hpp"
#include "ftrl/regularizers.hpp"
#include "parts/starting_weights.hpp"

namespace ftrl::detail {

/// The argument of Rates.
using RateValues = std::variant<std::vector<double>, Rates::Function>;

using Names = std::vector<std::string>;

struct Field {
  const char* name;
  std::variant<bool*, std::int64_t*, std::uint64_t*, double*, std::optional<double>*, Coordinates*,
               std::optional<Coordinates>*, StartingWeights*, RateValues*, MirrorMap::Argmin*,
               MirrorMap::Function*, std::optional<MirrorMap::Function>*, Names*,
               std::vector<Names>*, std::optional<Role>*, Domain*, Rate*, Regularizer*, Loss*,
               std::optional<MixingRule>*>
      value;
};

using FieldVisitor = std::function<void(const Field&)>;

/// One alternative of Domain, Rate, Regularizer, Loss or MixingRule.
template <class Variant>
struct PartType {
  const char* name;
  std::size_t arguments;
  /// Has the visitor fill in each argument, and constructs the part.
  std::function<Variant(const FieldVisitor&)> read;
  /// Shows each argument to the visitor.
  std::function<void(const Variant&, const FieldVisitor&)> write;
};

/// In the order of the variant. A part's place in it is its tag in the saved format.
template <class Variant>
std::span<const PartType<Variant>> part_types();
template <>
std::span<const PartType<Domain>> part_types();
template <>
std::span<const PartType<Rate>> part_types();
template <>
std::span<const PartType<Regularizer>> part_types();
template <>
std::span<const PartType<Loss>> part_types();
template <>
std::span<const PartType<MixingRule>> part_types();

template <class T>
concept PartVariant =
    std::is_same_v<T, Domain> || std::is_same_v<T, Rate> || std::is_same_v<T, Regularizer> ||
    std::is_same_v<T, Loss> || std::is_same_v<T, MixingRule>;

/// The std::variant that a kind of part is, or derives from.
template <class... Parts>
std::variant<Parts...> plain_variant(const std::variant<Parts...>&);
template <class Variant>
using PlainVariant = decltype(plain_variant(std::declval<Variant>()));

template <class Part, class Variant, std::size_t Tag = 0>
constexpr std::size_t tag_of() {
  if constexpr (std::is_same_v<Part, std::variant_alternative_t<Tag, PlainVariant<Variant>>>) {
    return Tag;
  } else {
    return tag_of<Part, Variant, Tag + 1>();
  }
}

template <class... Parts, class Variant>
bool is(const Variant& part) {
  return (std::holds_alternative<Parts>(part) || ...);
}

/// What messages call a part.
template <class Variant>
const char* name_of(const Variant& part) {
  if constexpr (std::is_same_v<Variant, Rate>) {
    if (is<double>(part)) return "a constant eta";
  }
  return part_types<Variant>()[part.index()].name;
}

/// Whether a part holds the user's code, which no checkpoint can.
inline bool holds_function(const PartVariant auto& /*part*/) { return false; }
inline bool holds_function(const Regularizer& regularizer) { return is<MirrorMap>(regularizer); }
inline bool holds_function(const Rate& rate) {
  return is<Rates>(rate) && std::get<Rates>(rate).function();
}

}  // namespace ftrl::detail
