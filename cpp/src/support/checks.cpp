#include "support/checks.hpp"

#include <sstream>

#include <algorithm>
#include <cmath>

#include "support/utf8.hpp"

namespace ftrl::detail {

std::string joined(std::initializer_list<Piece> pieces) {
  std::ostringstream out;
  out.precision(15);
  for (const Piece& piece : pieces) piece.write(out);
  return out.str();
}

void refuse_with(std::initializer_list<Piece> pieces) {
  throw std::invalid_argument(joined(pieces));
}

double positive(std::string_view name, double value) {
  if (!std::isfinite(value) || value <= 0) {
    refuse(name, " must be positive and finite, but is ", value);
  }
  return value;
}

double non_negative(std::string_view name, double value) {
  if (!std::isfinite(value) || value < 0) {
    refuse(name, " must be finite and not negative, but is ", value);
  }
  return value;
}

void require_moderate(std::string_view name, std::span<const double> values) {
  for (const double value : values) {
    if (!(std::abs(value) <= 2 * kLimit)) refuse(name, " is out of range");
  }
}

double within_limit(std::string_view name, double value) {
  if (std::isfinite(value) && std::abs(value) > kLimit) {
    refuse(name, " is ", value, ", but a learner's finite settings must be at most 1e100 in size");
  }
  return value;
}

double positive_fraction(std::string_view name, double value) {
  if (!(value > 0 && value <= 1)) refuse(name, " must be above 0 and at most 1, but is ", value);
  return value;
}

double rate_scale(std::string_view name, double value) {
  if (within_limit(name, positive(name, value)) < 1 / kLimit)
    refuse(name, " must be at least 1e-100, but is ", value);
  return value;
}

std::size_t valid_dim(std::size_t dim) {
  if (dim < 1 || dim >= std::size_t{1} << 31U) {
    refuse("dim must be at least 1 and below 2^31, but is ", static_cast<std::ptrdiff_t>(dim));
  }
  return dim;
}

void require_finite(std::string_view name, std::span<const double> values) {
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    refuse_row(std::string(name), values);
  }
}

void require_finite_entries(std::string_view name, const std::optional<Coordinates>& coordinates) {
  if (!coordinates) return;
  if (coordinates->values().empty()) refuse(name, " must not be empty");
  require_finite(name, coordinates->values());
}

void require_within_limit(std::string_view name, const Coordinates& coordinates) {
  for (const double value : coordinates.values()) within_limit(name, value);
}

void require_fit(std::string_view name, const Coordinates& coordinates, std::size_t dim) {
  if (!coordinates.is_scalar() && coordinates.values().size() != dim) {
    refuse(name, " has ", coordinates.values().size(), " entries, but dim is ", dim);
  }
}

std::string where(std::string_view name, std::optional<std::size_t> row) {
  return row ? text(name, ": row ", *row) : std::string(name);
}

std::string in_quotes(std::string_view name) {
  size_t shown = std::min<size_t>(name.size(), 80);
  // Not in the middle of a character.
  while (shown > 0 && shown < name.size() &&
         (static_cast<std::uint8_t>(name[shown]) & 0xC0U) == 0x80U)
    --shown;
  return text("'", printable(name.substr(0, shown)), shown < name.size() ? "...'" : "'");
}

void refuse_row(const std::string& place, std::span<const double> values) {
  for (const double value : values) {
    if (std::isnan(value)) refuse(place, " has a NaN, masked or missing entry; all must be finite");
    if (std::isinf(value)) refuse(place, " has an infinite entry; all must be finite");
  }
  refuse(place, " has a norm above the limit of 1e100");
}

}  // namespace ftrl::detail
