#include "learners/ridge/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ftrl::detail {
namespace {

using Unknowns = std::vector<double>;

/// Row j of U from column j + 1 on. Its last entry is z_j.
std::span<const double> beyond_diagonal(const RidgeState& m, size_t j) {
  const size_t start = j / kPadding * kPadding;
  return {m.factor + factor_size(start, m.width) + (j - start) * (m.width - start + 1) + 1,
          m.unknowns - j};
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(std::span<double> to, double factor, std::span<const double> from) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

/// C^-1 y, where A = C'C and C = sqrt(D) U.
Unknowns unwhitened(const RidgeState& m, Unknowns y) {
  for (size_t j = y.size(); j-- > 0;)
    y[j] =
        y[j] * std::sqrt(m.variances[j]) - dot(std::span(y).subspan(j + 1), beyond_diagonal(m, j));
  return y;
}

/// C^-T (penalties * u).
Unknowns whitened_pull(const RidgeState& m, Unknowns u) {
  for (size_t j = 0; j < u.size(); ++j) u[j] *= m.penalties[j];
  for (size_t j = 0; j < u.size(); ++j) {
    add_multiple(std::span(u).subspan(j + 1), -u[j], beyond_diagonal(m, j));
    u[j] *= std::sqrt(m.variances[j]);
  }
  return u;
}

/// The squared residual that the last digits of the action x and of the labels leave.
double rounding_of_fit(const RidgeState& m, const Unknowns& x) {
  double squares = 1e-30 * m.totals.squares;
  for (size_t j = 0; j < x.size(); ++j) squares += 1e-23 * m.penalties[j] * x[j] * x[j];
  return squares;
}

/// The same from directions that no row visits, where the rows' rounding pulls against the penalty
/// alone, in proportion to the errors of the fit.
double rounding_off_the_data(const RidgeState& m) {
  double trace = 0;
  for (size_t j = 0; j < m.unknowns; ++j) {
    const auto row = beyond_diagonal(m, j).first(m.unknowns - j - 1);
    trace += (1 + dot(row, row)) / m.variances[j];
  }
  const double errors = std::min(m.totals.squares, 2 * std::abs(m.totals.loss - m.totals.linear));
  return 1e-29 * trace * m.most_variance * errors;
}

}  // namespace

double squared_distance_from_action(const RidgeState& state, std::span<const double> u) {
  double sum = 0;
  for (size_t j = 0; j < u.size(); ++j) {
    const auto row = beyond_diagonal(state, j);
    const double miss = u[j] + dot(u.subspan(j + 1), row) - row.back();
    sum += miss * (miss / state.variances[j]);
  }
  return sum;
}

/// For the penalties P, the step s from the action x solves (A - P) s = P x. This takes conjugate
/// gradients on C s, whose matrix has eigenvalues in [0, 1]: the data's share in each direction.
/// A few steps do where the data outweigh the penalty, and there are at most as many as unknowns.
std::vector<double> least_squares(const RidgeState& state) {
  constexpr double kLeastShare = 1e-12;  // below it, rounding hides whether any row went that way
  Unknowns best(state.first, state.totals.intercept);
  best.insert(best.end(), state.action, state.action + state.region.dim);
  Unknowns residual = whitened_pull(state, best);
  Unknowns direction = residual;
  Unknowns step(best.size());
  std::vector<Unknowns> earlier;  // the residuals, of length 1
  const double settled = rounding_of_fit(state, best);
  const double doubtful = rounding_off_the_data(state);
  for (double squares = dot(residual, residual);
       squares > settled && earlier.size() < best.size();) {
    Unknowns image = direction;
    add_multiple(image, -1, whitened_pull(state, unwhitened(state, direction)));
    const double curvature = dot(direction, image);
    // A step magnifies the residual by the inverse of the share, so rounding needs a large one.
    if (!(curvature > (squares > doubtful ? kLeastShare : 0.5) * dot(direction, direction))) break;
    add_multiple(earlier.emplace_back(best.size()), 1 / std::sqrt(squares), residual);
    add_multiple(step, squares / curvature, direction);
    add_multiple(residual, -squares / curvature, image);
    for (const Unknowns& unit : earlier) add_multiple(residual, -dot(residual, unit), unit);
    const double ratio = dot(residual, residual) / squares;
    for (size_t j = 0; j < best.size(); ++j) direction[j] = residual[j] + ratio * direction[j];
    squares *= ratio;
  }
  add_multiple(best, 1, unwhitened(state, step));
  return best;
}

}  // namespace ftrl::detail
