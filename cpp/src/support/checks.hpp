// Validation. Every message names the argument and the rule.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ftrl/coordinates.hpp"

namespace ftrl::detail {

/// The largest norm of a row, and the largest finite setting of a learner.
constexpr double kLimit = 1e100;

/// A view of one piece of a message. With it, messages share one function and not a template each,
/// which would be an eighth of all the host's code.
class Piece {
 public:
  template <class Value>
  Piece(const Value& value) : value_(&value), write_(write_as<Value>) {}
  Piece(const char* words) : value_(words), write_(write_words) {}
  void write(std::ostream& out) const { write_(out, value_); }

 private:
  template <class Value>
  static void write_as(std::ostream& out, const void* value) {
    out << *static_cast<const Value*>(value);
  }
  static void write_words(std::ostream& out, const void* words) {
    out << static_cast<const char*>(words);
  }

  const void* value_;
  void (*write_)(std::ostream&, const void*);
};

std::string joined(std::initializer_list<Piece> pieces);

template <class... Pieces>
std::string text(const Pieces&... pieces) {
  return joined({pieces...});
}

[[noreturn, gnu::cold]] void refuse_with(std::initializer_list<Piece> pieces);

template <class... Pieces>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Pieces&... pieces) {
  refuse_with({pieces...});
}

// Each returns its argument.
double positive(std::string_view name, double value);
double non_negative(std::string_view name, double value);
double within_limit(std::string_view name, double value);
inline double penalty(std::string_view name, double value) {
  return within_limit(name, non_negative(name, value));
}
/// Above 0, and at most 1.
double positive_fraction(std::string_view name, double value);
/// The same, for a discount. One below 1e-100 is taken for that, whose inverse is safe to use.
inline double usable_discount(double value) {
  return std::max(positive_fraction("discount", value), 1 / kLimit);
}
/// From 1e-100 to 1e100.
double rate_scale(std::string_view name, double value);
std::size_t valid_dim(std::size_t dim);

void require_finite(std::string_view name, std::span<const double> values);
void require_finite_entries(std::string_view name, const std::optional<Coordinates>& coordinates);
/// Finite, and within the limit but for rounding.
void require_moderate(std::string_view name, std::span<const double> values);
void require_within_limit(std::string_view name, const Coordinates& coordinates);
/// A vector has `dim` entries; a scalar fits any.
void require_fit(std::string_view name, const Coordinates& coordinates, std::size_t dim);

inline void require_size(std::string_view name, std::size_t size, std::size_t expected) {
  if (size != expected) refuse(name, " must have ", expected, " entries, but has ", size);
}

/// Unless `exists`, says that two choices clash, and what to use instead.
inline void require_combination(bool exists, std::string_view one, std::string_view other,
                                std::string_view instead) {
  if (!exists) refuse(one, " does not go with ", other, "; use ", instead, " instead");
}

/// "name" for a call of one round, and "name: row r" in a batch.
std::string where(std::string_view name, std::optional<std::size_t> row);

/// What messages call an argument: a row of a batch, or the whole of a one-round argument.
struct Origin {
  std::string_view name;
  bool batch;
  std::size_t first_row = 0;  // of this batch in a longer stream
  [[nodiscard]] std::string row(std::size_t r) const {
    return where(name, batch ? std::optional(first_row + r) : std::nullopt);
  }
};

/// Refuses the first of `count` values, one for each row, that breaks the rule.
template <class Valid>
void require_all(Origin origin, std::span<const double> values, size_t count, const char* rule,
                 Valid valid) {
  require_size(origin.name, values.size(), count);
  const auto bad = std::ranges::find_if_not(values, valid);
  if (bad == values.end()) return;
  const std::string place = origin.row(static_cast<size_t>(bad - values.begin()));
  refuse(place, " is ", std::isnan(*bad) ? "NaN, masked or missing" : text(*bad), ", but ", rule);
}

/// Whether it is a whole number from 0 to 2^53.
inline bool is_count(double value) {
  return value >= 0 && value <= 0x1p53 &&
         static_cast<double>(static_cast<std::int64_t>(value)) == value;
}

/// For messages: in quotes, and cut short.
std::string in_quotes(std::string_view name);

/// Says which rule a row that failed the norm check breaks.
[[noreturn]] void refuse_row(const std::string& place, std::span<const double> values);

/// For std::visit.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

}  // namespace ftrl::detail
