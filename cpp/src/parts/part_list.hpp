// For defining `part_types`: makes a PartType from a part's name and the getters of its arguments.
#pragma once

#include <array>
#include <utility>

#include "parts/fields.hpp"

namespace ftrl::detail {

template <class Getter>
struct Argument {
  const char* name;
  Getter get;
};
template <class Getter>
Argument(const char*, Getter) -> Argument<Getter>;

template <class Variant>
class PartList {
  template <class Part>
  struct Listed {
    PartType<Variant> type;
  };

  template <class Part, class Getter>
  using Value = std::decay_t<std::invoke_result_t<Getter, const Part&>>;

  template <class T>
  static T ask(const FieldVisitor& visit, const char* name) {
    T value = [] {
      if constexpr (std::is_same_v<T, Coordinates>) {
        return T(0.0);
      } else {
        return T();
      }
    }();
    visit({name, &value});
    return value;
  }

  template <class T>
  static void show(const FieldVisitor& visit, const char* name, T value) {
    visit({name, &value});
  }

  /// Calls `make` with the arguments that it is given in braces, which fix their order.
  template <class Make>
  struct Made {
    template <class... Values>
    explicit Made(Make make, Values&&... values) : part(make(std::forward<Values>(values)...)) {}
    Variant part;
  };

 public:
  /// For a part that is not constructed from just what its getters return.
  template <class Part, class Make, class... Getters>
  static Listed<Part> part_made_by(Make make, const char* name, Argument<Getters>... arguments) {
    return {{name, sizeof...(arguments),
             [=]([[maybe_unused]] const FieldVisitor& visit) {
               return Made<Make>{make, ask<Value<Part, Getters>>(visit, arguments.name)...}.part;
             },
             [=]([[maybe_unused]] const Variant& part, [[maybe_unused]] const FieldVisitor& visit) {
               (show(visit, arguments.name, std::invoke(arguments.get, std::get<Part>(part))), ...);
             }}};
  }

  /// The arguments come in the constructor's order. One that is added later is optional, and last.
  template <class Part, class... Getters>
  static Listed<Part> part(const char* name, Argument<Getters>... arguments) {
    const auto construct = [](auto... values) { return Part(std::move(values)...); };
    return part_made_by<Part>(construct, name, arguments...);
  }

  /// The list is never destroyed, since a thread may still be saving when the process exits.
  template <class... Parts>
  static const auto& of(Listed<Parts>... parts) {
    static_assert(std::is_same_v<std::variant<Parts...>, PlainVariant<Variant>>,
                  "list every alternative of the variant, in its order");
    return *new std::array{std::move(parts.type)...};
  }
};

}  // namespace ftrl::detail
