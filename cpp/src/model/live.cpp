// The layout of the saved form is in docs/checkpoints.md.
#include "model/live.hpp"

namespace ftrl::detail {

void LiveModel::reset() {
  state = first_state();
  delayed = {};
  issued.clear();
}

void LiveModel::write_series(ByteWriter& out) const {
  out.doubles(state);
  out.field(static_cast<std::uint32_t>(delayed.size()));
  delayed.each([&](std::uint64_t delay, const double* record) {
    out.field(delay);
    out.doubles({record, issued.width() + 1});
  });
  out.field(static_cast<std::uint32_t>(issued.size()));
  issued.each(0, [&](KeyView id, std::span<const double> ticket) {
    write_key(out, id);
    out.doubles(ticket);
  });
}

void LiveModel::read_series(ByteReader& in) {
  read_state(in);
  require_finite("the state", std::span(state));
  if (!is_count(state[kRounds])) refuse("a total is out of range");
  for (size_t left = saves_delays(in.version) ? in.count(sizeof(double)) : 0; left > 0; --left) {
    const auto delay = in.get<std::uint64_t>();
    if (!is_count(static_cast<double>(delay))) refuse("a delay is out of range");
    const std::span record = delayed.add(delay, issued.width() + 1);
    read_ticket(in, record.first(issued.width()));
    in.field(record.back());
    check_outcomes(record.last(1), std::nullopt);
  }
  if (in.version >= 3) read_issued(in);
}

void LiveModel::read_issued(ByteReader& in) {
  for (size_t left = in.count(sizeof(double)); left > 0; --left) {
    const auto place = issued.add(0, read_key(in));
    if (!place) refuse("a key is repeated");
    read_ticket(in, {issued.record(*place), issued.width()});
  }
}

double* LiveModel::new_ticket(const Key& key) {
  const KeyBuilder id(key);
  const auto place = issued.add(0, id.view());
  if (!place)
    refuse("the key ", describe(id.view()),
           " is repeated: it was already issued, and waits for resolve or cancel");
  return issued.record(*place);
}

Tickets::Place LiveModel::place_of(const Key& key) {
  const KeyBuilder id(key);
  const auto place = issued.find(0, id.view());
  if (!place)
    throw UnknownKey(text("the key ", describe(id.view()), " is unknown: ", kDoesNotWait));
  return *place;
}

double LiveModel::resolve(const Key& key, double outcome) {
  const AccessGuard::Writer pass(guard);
  const Tickets::Place place = place_of(key);
  check_outcomes({&outcome, 1}, std::nullopt);
  const double loss = resolve_round(resolver(), state.data(), issued.record(place), outcome);
  issued.remove(place);
  return loss;
}

void LiveModel::cancel(const Key& key) {
  const AccessGuard::Writer pass(guard);
  issued.remove(place_of(key));
}

std::vector<Key> LiveModel::waiting() const {
  const AccessGuard::Reader pass(guard);
  return issued.ids(0);
}

double LiveModel::cumulative_loss() const {
  const AccessGuard::Reader pass(guard);
  return state[kLoss];
}

}  // namespace ftrl::detail
