#include "play.hpp"

#include <algorithm>
#include <array>

#include "blocks.hpp"
#include "certificate.hpp"
#include "checks.hpp"

namespace ftrl::detail {
namespace {

/// A chunk is a few milliseconds of work: between two, the caller may stop the call.
constexpr size_t kChunkEntries = size_t{1} << 21U;
/// Rows per chunk where the caller keeps no losses, and they go to the stack.
constexpr size_t kUnkeptRows = 1024;
/// Fewer entries than this are not worth setting up blocks for.
constexpr size_t kLeastBlockRows = 4;

double* from(std::span<double> all, size_t first) {
  return all.empty() ? nullptr : all.data() + first;
}

class Player {
 public:
  Player(Engine& engine, const Call& call)
      : engine_(engine),
        call_(call),
        rows_{Access::values(call.rows).data, Access::values(call.rows).narrow,
              count_rows(engine, call.name, call.rows), engine.dim()} {
    const TraceView& out = call.out;
    for (const auto curve : {out.losses, out.regret, out.bound}) {
      if (!curve.empty()) require_size("each curve of the trace", curve.size(), rows_.count);
    }
    if (!out.actions.empty()) require_size("actions", out.actions.size(), rows_.count * rows_.dim);
    if (call.options != nullptr && (wants_curves() || call.options->comparator)) {
      certifier_.emplace(engine, call.options->comparator);
    }
  }

  void play() {
    // A single row is checked before it changes anything.
    if (rows_.count > 1) engine_.snapshot();
    Stop stop = play_chunks();
    if (stop.fault == Fault::kOverflow && used_blocks_) {
      // Blocks overshoot. Row by row gives the same bits, and stops at the very round.
      engine_.roll_back();
      blocks_allowed_ = false;
      stop = play_chunks();
    }
    if (stop.fault != Fault::kNone) fail(stop);
  }

 private:
  [[nodiscard]] bool wants_curves() const {
    return !call_.out.regret.empty() || !call_.out.bound.empty();
  }

  Stop play_chunks() {
    std::array<double, kUnkeptRows> unkept;
    const size_t poll_rows = std::max<size_t>(
        kChunkEntries / (rows_.dim + 32), engine_.fused() && rows_.dim <= kChunkEntries ? 32 : 1);
    size_t most_rows = wants_curves() ? 1 : poll_rows;
    if (call_.out.losses.empty()) most_rows = std::min(most_rows, kUnkeptRows);

    size_t polled = 0;
    for (size_t done = 0; done < rows_.count;) {
      const Sinks out{call_.out.losses.empty() ? unkept.data() : from(call_.out.losses, done),
                      from(call_.out.actions, done * rows_.dim)};
      const Stop stop = advance(rows_.slice(done, std::min(most_rows, rows_.count - done)), out);
      done += stop.done;
      if (stop.fault != Fault::kNone) return {done, stop.fault};
      if (wants_curves()) record_curves(done - 1);
      if (done - polled >= poll_rows || done == rows_.count) {
        polled = done;
        if (call_.options != nullptr && call_.options->progress) call_.options->progress(done);
      }
    }
    return {rows_.count, Fault::kNone};
  }

  /// Plays at least the first row, unless it has a fault.
  Stop advance(DenseRows rows, Sinks out) {
    if (!engine_.fused()) {
      engine_.place();
      if (rows.is_float) rows.count = std::min(rows.count, engine_.widened.size() / rows.dim);
      return engine_.kernel.rounds->play(engine_.model, {as_doubles(rows), rows.count}, out);
    }
    if (blocks_allowed_ && rows.count >= kLeastBlockRows && suits_blocks(engine_.model)) {
      used_blocks_ = true;
      engine_.placed = false;
      return play_blocks(engine_, rows, out);
    }
    const bool place = out.actions != nullptr;
    if (place) {
      engine_.place();
      std::copy_n(engine_.model.action, rows.dim, out.actions);
    }
    const Fault fault =
        engine_.kernel.fused->round(engine_.model, as_doubles(rows.slice(0, 1)), place, out.losses);
    engine_.placed = place;
    return {fault == Fault::kNone ? 1U : 0U, fault};
  }

  const double* as_doubles(DenseRows rows) {
    if (!rows.is_float) return static_cast<const double*>(rows.data);
    engine_.kernel.rounds->widen(static_cast<const float*>(rows.data), rows.count * rows.dim,
                                 engine_.widened.data());
    return engine_.widened.data();
  }

  void record_curves(size_t row) {
    const Certificate now = certifier_->certify();
    if (!call_.out.regret.empty()) call_.out.regret[row] = now.regret;
    if (!call_.out.bound.empty()) call_.out.bound[row] = now.bound;
  }

  [[noreturn]] void fail(Stop stop) {
    const std::string place =
        where(call_.name, call_.options != nullptr ? std::optional(stop.done) : std::nullopt);
    if (stop.fault == Fault::kBadRow) {
      if (rows_.count > 1) engine_.roll_back();
      refuse_row(place, {as_doubles(rows_.slice(stop.done, 1)), rows_.dim});
    }
    throw std::overflow_error(
        text(place, " makes the learner diverge; it stopped before that row, after ",
             engine_.model.totals.rounds, " rounds. Use a smaller rate, or scale the data down"));
  }

  Engine& engine_;
  const Call& call_;
  DenseRows rows_;
  std::optional<Certifier> certifier_;
  bool blocks_allowed_ = true;
  bool used_blocks_ = false;
};

}  // namespace

size_t count_rows(const Engine& engine, std::string_view name, const Rows& rows) {
  const size_t size = Access::values(rows).size;
  if (size % engine.dim() != 0) {
    refuse(name, " must hold whole rows of ", engine.dim(), " entries, but has ", size, " entries");
  }
  return size / engine.dim();
}

void play(Engine& engine, const Call& call) { Player(engine, call).play(); }

void play_one(Engine& engine, std::string_view name, std::span<const double> gradient, bool place) {
  require_size(name, gradient.size(), engine.dim());
  if (gradient.data() == engine.model.action) {  // as in x = learner.step(x)
    std::ranges::copy(gradient, engine.widened.data());
    gradient = {engine.widened.data(), gradient.size()};
  }
  double loss = 0;
  if (engine.fused() &&
      engine.kernel.fused->round(engine.model, gradient.data(), place, &loss) == Fault::kNone) {
    engine.placed = place;
    return;
  }
  play(engine, {name, gradient});  // which also words any fault
  if (place) engine.place();
}

}  // namespace ftrl::detail
