// The features that a number gives. Grid, RowFeatures and `explain` all take them from here, as
// they take those of categories, words and crosses from tokens.hpp.
//
// A feature is an amount or an indicator. Each has name(column, x), for `explain`.
#pragma once

#include "tables/schema.hpp"
#include "tables/tokens.hpp"

namespace ftrl::detail::tables {

/// It has one token for its whole column, and is absent where its value is 0 or NaN. Grid asks for
/// the value of a null too, as NaN.
template <class Feature>
concept Amount = requires(const KnownColumn& column) { Feature::value(column, 0.0); };

struct OwnValue {
  static Hash token(const KnownColumn& column) { return column.of_value; }
  static double value(const KnownColumn& /*column*/, double x) { return x; }
  static std::string name(const KnownColumn& column, double /*x*/) {
    return column.name == "intercept" ? "intercept (column)" : column.name;
  }
};

/// An indicator has the value 1, and its token is the hash of a word. A bin's word is what is left
/// of a double's bits after a shift.
template <Salt Own, unsigned Shift>
struct Bin {
  static constexpr Salt kSalt = Own;
  static Hash word(double x) {
    return std::bit_cast<Hash>(x + 0.0) >> Shift;  // adding 0 turns -0 into 0
  }
  /// The end of its bin that is nearer to 0.
  static double inner_edge(double x) { return std::bit_cast<double>(word(x) << Shift); }
  static std::string name(const KnownColumn& column, double x) {
    const std::string inner = shortest(inner_edge(x));
    const std::string outer = shortest(std::bit_cast<double>((word(x) + 1) << Shift));
    if (x == 0) return column.name + "=0";
    return x > 0 ? text(column.name, " in [", inner, ", ", outer, ")")
                 : text(column.name, " in (", outer, ", ", inner, "]");
  }
};
using CoarseBin = Bin<kCoarseSalt, 51>;
using FineBin = Bin<kFineSalt, 48>;

/// The indicator that stands for a number in a cross.
using CrossedFeature = CoarseBin;

/// In the order in which they are summed.
template <class Visit>
FTRL_INLINE constexpr void each_number_feature(const FeatureOptions& options, Visit&& visit) {
  visit(OwnValue());
  if (!options.bins) return;
  visit(CoarseBin());
  visit(FineBin());
}

/// The most features that a number gives.
inline size_t number_width(const FeatureOptions& options) {
  size_t count = 0;
  each_number_feature(options, [&](auto /*feature*/) { ++count; });
  return count;
}

template <class Indicator>
FTRL_INLINE inline Hash indicator_token(const KnownColumn& column, double x) {
  return xxh64_of_words(column.key + Indicator::kSalt, Indicator::word(x));
}

}  // namespace ftrl::detail::tables
