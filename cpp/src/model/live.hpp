#pragma once

#include "input/delays.hpp"
#include "model/delayed_rounds.hpp"
#include "model/series.hpp"
#include "model/tickets.hpp"

namespace ftrl::detail {

/// A model whose outcomes may come late. It writes a ticket for each forecast, and later learns
/// from that ticket. A backtest and live use differ only in who keeps the tickets, so they agree to
/// the bit.
class LiveModel : public SeriesModel {
 public:
  /// Every state starts with these.
  enum : std::uint8_t { kRounds, kLoss };
  /// Learns from the outcome of a ticket, and returns its loss, which is NaN if it taught nothing.
  using Resolver = std::function<double(double* state, const double* ticket, double outcome)>;

  /// For one thread, and any series with these settings.
  [[nodiscard]] virtual Resolver resolver() const = 0;
  /// NaN is allowed. `first_row` is for the message, and is empty for the outcome of a lone round.
  virtual void check_outcomes(std::span<const double> outcomes,
                              std::optional<size_t> first_row) const = 0;

  [[nodiscard]] std::uint64_t rounds() const final {
    return static_cast<std::uint64_t>(state[kRounds]);
  }
  [[nodiscard]] std::uint64_t headway() const final { return rounds() + issued.size(); }
  void reset() final;
  [[nodiscard]] size_t packed_size() const final { return state.size(); }
  void pack(double* packed) const final { std::ranges::copy(state, packed); }
  void unpack(const double* packed) final { std::copy_n(packed, state.size(), state.data()); }
  void write_series(ByteWriter& out) const final;
  void read_series(ByteReader& in) final;
  void read_issued(ByteReader& in);

  /// Room for the ticket of a key that is not waiting.
  double* new_ticket(const Key& key);
  // These take the guard.
  double resolve(const Key& key, double outcome);
  void cancel(const Key& key);
  [[nodiscard]] std::vector<Key> waiting() const;
  [[nodiscard]] double cumulative_loss() const;

  std::vector<double> state;  // packed
  DelayedRounds delayed;      // each record is a ticket and its outcome
  Tickets issued;             // of the one series 0

 protected:
  LiveModel(const ModelClass& of, std::vector<double> first, size_t ticket_size)
      : SeriesModel(of), state(std::move(first)), issued(ticket_size) {}

  [[nodiscard]] virtual std::vector<double> first_state() const = 0;
  // These read any version, and check what they read.
  virtual void read_state(ByteReader& in) = 0;
  virtual void read_ticket(ByteReader& in, std::span<double> ticket) const = 0;
  /// Whether that version has delayed rounds after the state.
  [[nodiscard]] virtual bool saves_delays(std::uint32_t version) const = 0;

 private:
  Tickets::Place place_of(const Key& key);
};

/// Null where rows with these delays need no queue, as none is delayed and none waits in it.
inline DelayedRounds* in_use(DelayedRounds* held, const Delays& delays) {
  return held != nullptr && (delays.any() || held->size() > 0) ? held : nullptr;
}

/// Resolves a ticket, and counts its round.
inline double resolve_round(const LiveModel::Resolver& resolver, double* state,
                            const double* ticket, double outcome) {
  const double loss = resolver(state, ticket, outcome);
  state[LiveModel::kRounds] += 1;
  if (!std::isnan(loss)) state[LiveModel::kLoss] += loss;
  return loss;
}

constexpr const char* kDoesNotWait = "it was never issued, or is already resolved or cancelled";

}  // namespace ftrl::detail
