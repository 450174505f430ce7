#include "mixture/input.hpp"

#include <cmath>

#include "kernels/host.hpp"

namespace ftrl::detail::mixing {
namespace {

struct Offender {
  size_t row, column;
  double value;
};

/// The first entry of these rows that is outside the range, or else a NaN that is not allowed.
std::optional<Offender> find_outside(const DenseRows& rows, size_t first, size_t end, Range range) {
  const size_t count = (end - first) * rows.dim;
  const auto search = [&](const auto* values, auto all_within) -> std::optional<Offender> {
    if (all_within(values, count, range)) return std::nullopt;
    size_t k = 0;
    while (k + 1 < count && all_within(values + k, 1, range)) ++k;
    return Offender{first + k / rows.dim, k % rows.dim, values[k]};
  };
  const void* const data = rows.slice(first, end - first).data;
  return rows.is_float ? search(static_cast<const float*>(data), common_kernels().all_within32)
                       : search(static_cast<const double*>(data), common_kernels().all_within64);
}

}  // namespace

MixInput::MixInput(const MixtureSettings& settings, const MixCall& call)
    : forecasts(
          dense_input(settings.dim(), {"forecasts", call.is_batch}, call.forecasts, "a Mixture")),
      delays(call.delay, count()),
      settings_(settings),
      is_batch_(call.is_batch) {
  const size_t dim = settings.dim();
  if (call.y) {
    require_size("y", call.y->size(), count());
    y = call.y->data();
  }
  if (!call.awake) return;
  Input given = dense_input(dim, {"awake", is_batch_}, *call.awake, "a Mixture");
  if (given.count() == count()) {
    awake.emplace(std::move(given));
    return;
  }
  if (given.count() != 1)
    refuse("awake must have ", count(), " rows, or one for all, but has ", given.count());
  check_awake(given, false, 0, 1);
  shared_awake_ = Buffer::scratch(dim);
  const double* const row = given.doubles(0, 1, shared_awake_);
  if (given.in_place()) std::copy_n(row, dim, shared_awake_.data());
}

void MixInput::check(size_t first, size_t end) const {
  check_outcomes(first, end);
  check_forecasts(first, end);
  if (awake) check_awake(*awake, is_batch_, first, end);
  delays.check(first, end);
}

void MixInput::check_outcomes(size_t first, size_t end) const {
  if (y != nullptr) settings_.check_outcomes({y + first, end - first}, first);
}

void MixInput::check_forecasts(size_t first, size_t end) const {
  const bool is_poisson = settings_.mixing.loss.loss == LossKind::kPoisson;
  const Range range{-kMostForecast, is_poisson ? kMostLogMean : kMostForecast, true};
  const auto bad = find_outside(forecasts.dense(), first, end, range);
  if (!bad) return;
  refuse(Origin{"forecasts", is_batch_}.row(bad->row), " has ", bad->value, " for ",
         expert(bad->column), ", but ",
         std::abs(bad->value) <= kMostForecast
             ? "under the Poisson loss a forecast is the logarithm of a mean, and at most 230"
             : "a forecast must be finite, and at most 1e100 in size; NaN marks an absent expert");
}

void MixInput::check_awake(const Input& input, bool is_batch, size_t first, size_t end) const {
  const auto bad = find_outside(input.dense(), first, end, {0, 1, false});
  if (!bad) return;
  refuse(Origin{"awake", is_batch}.row(bad->row), " has ",
         std::isnan(bad->value) ? "a NaN, masked or missing entry" : text(bad->value), " for ",
         expert(bad->column), ", but a confidence must be from 0 to 1");
}

std::string MixInput::expert(size_t i) const {
  return settings_.names.empty() ? text("expert ", i) : in_quotes(settings_.names[i]);
}

MixRows MixInput::rows(const double* its_forecasts, const double* its_awake, const double* its_y,
                       const double* its_delays, size_t count) const {
  return {{its_forecasts, awake ? its_awake : shared_awake_.data(), awake ? settings_.dim() : 0,
           its_y, count},
          delays.with(its_delays)};
}

void MixInput::each_chunk(const std::function<void(const MixRows&, size_t)>& play) const {
  const size_t dim = settings_.dim();
  const bool in_place = forecasts.in_place() && (!awake || awake->in_place());
  const size_t most_rows =
      std::min(count(), std::max<size_t>((in_place ? 1U << 19U : 1U << 12U) / (dim + 16), 1));
  const Buffer for_forecasts = in_place ? Buffer() : Buffer::scratch(most_rows * dim);
  const Buffer for_awake = in_place ? Buffer() : Buffer::scratch(most_rows * dim);
  for (size_t first = 0; first < count(); first += most_rows) {
    const size_t taken = std::min(most_rows, count() - first);
    play(rows(forecasts.doubles(first, taken, for_forecasts),
              awake ? awake->doubles(first, taken, for_awake) : nullptr,
              y == nullptr ? nullptr : y + first, delays.from(first).each, taken),
         first);
  }
}

}  // namespace ftrl::detail::mixing
