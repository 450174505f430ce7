// How floats and whole numbers come to be taken wherever doubles are.
#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

namespace ftrl {

namespace detail {

template <class Range, class... Allowed>
concept ArrayOf = std::ranges::contiguous_range<Range> &&
                  (std::same_as<std::ranges::range_value_t<Range>, Allowed> || ...);

template <class Range>
concept NumberRange = std::ranges::forward_range<const Range> &&
                      std::is_arithmetic_v<std::ranges::range_value_t<const Range>> &&
                      !std::same_as<std::ranges::range_value_t<const Range>, char>;

template <NumberRange Range>
std::vector<double> copy_as_doubles(const Range& numbers) {
  std::vector<double> copy(static_cast<std::size_t>(std::ranges::distance(numbers)));
  auto next = copy.begin();
  for (const auto number : numbers) *next++ = static_cast<double>(number);
  return copy;
}

/// A std::variant whose first alternative takes any whole number. The plain one refuses to narrow.
template <class Number, class... Others>
struct NumberOr : std::variant<Number, Others...> {
  using Variant = std::variant<Number, Others...>;
  using Variant::Variant;
  template <std::integral Whole>
    requires(!std::constructible_from<Variant, Whole> && !std::same_as<Whole, bool>)
  NumberOr(Whole number) : Variant(static_cast<Number>(number)) {}
};

}  // namespace detail

/// An argument that is a list of numbers. An array of doubles is read in place, and must outlive
/// it. Any other range of numbers is copied, and so is a list in braces.
class Doubles : public std::span<const double> {
 public:
  Doubles() = default;
  template <detail::NumberRange Range>
  Doubles(const Range& numbers) {
    if constexpr (detail::ArrayOf<const Range, double>) {
      view(numbers);
    } else {
      keep(detail::copy_as_doubles(numbers));
    }
  }
  Doubles(std::initializer_list<double> numbers) { keep(numbers); }
  /// From the first number, and their count or their end.
  template <std::contiguous_iterator First, class Rest>
  Doubles(First first, Rest rest) : Doubles(std::span(first, rest)) {}

 private:
  void view(span numbers) { span::operator=(numbers); }
  void keep(std::vector<double> numbers) {
    copy_ = std::make_shared<const std::vector<double>>(std::move(numbers));
    view(*copy_);
  }

  std::shared_ptr<const std::vector<double>> copy_;
};

/// A std::optional that takes a list in braces too.
struct OptionalDoubles : std::optional<Doubles> {
  using optional::optional;
  OptionalDoubles() = default;
  OptionalDoubles(std::initializer_list<double> numbers) : optional(Doubles(numbers)) {}
};

}  // namespace ftrl
