#include "play.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "blocks.hpp"
#include "certificate.hpp"
#include "checks.hpp"
#include "mirror.hpp"

namespace ftrl::detail {
namespace {

/// A chunk is a few milliseconds of work: between two, the caller may stop the call.
constexpr size_t kChunkEntries = size_t{1} << 21U;
/// Rows per chunk where the caller keeps no losses, and they go to the stack.
constexpr size_t kUnkeptRows = 1024;
/// Fewer rows than this are not worth setting up blocks for.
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
    if (call.hints) {
      require_hints(engine.settings);
      const Array& hints = Access::values(*call.hints);
      require_size(hint_name(), hints.size, rows_.count * rows_.dim);
      hints_ = {hints.data, hints.narrow, rows_.count, rows_.dim};
    }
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

  [[nodiscard]] const char* hint_name() const {
    return call_.options != nullptr ? "next_hints" : "next_hint";
  }

  Stop play_chunks() {
    std::array<double, kUnkeptRows> unkept;
    const size_t dim = rows_.dim;
    const size_t poll_rows = rows_per_poll();
    size_t most_rows = wants_curves() || has_callbacks() ? 1 : poll_rows;
    if (call_.out.losses.empty()) most_rows = std::min(most_rows, kUnkeptRows);
    const bool averages = engine_.action_sum != nullptr;
    if (averages) most_rows = std::min(most_rows, engine_.played.size() / dim);

    size_t polled = 0;
    for (size_t done = 0; done < rows_.count;) {
      Sinks out{call_.out.losses.empty() ? unkept.data() : from(call_.out.losses, done),
                from(call_.out.actions, done * dim)};
      if (averages && out.actions == nullptr) out.actions = engine_.played.data();
      const size_t count = std::min(most_rows, rows_.count - done);
      const Stop stop =
          engine_.supervised ? supervise(done, count, out) : advance(done, count, out);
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

  [[nodiscard]] bool has_callbacks() const {
    return engine_.mirror_map() != nullptr || rate_function(engine_.settings) != nullptr;
  }

  [[nodiscard]] size_t rows_per_poll() const {
    if (has_callbacks()) return 1;  // they may take any time
    const bool blocks = engine_.fused() && !wants_curves() && rows_.dim <= kChunkEntries;
    return std::max<size_t>(kChunkEntries / (rows_.dim + 32), blocks ? 32 : 1);
  }

  /// `advance`, with the work that the host does around rounds.
  Stop supervise(size_t first, size_t count, Sinks out) {
    Model& model = engine_.model;
    const Totals before = model.totals;
    if (const Rates::Function* rate = rate_function(engine_.settings)) {
      // A round of FTRL ends by forming the next action, so it needs the next round's rate.
      const std::uint64_t t = before.rounds + (model.rule == Rule::kGreedy ? 1 : 2);
      model.schedule.scale = next_rate(t, (*rate)(t), before.eta);
    }
    const size_t epoch_rest =
        engine_.closed_sum != nullptr ? engine_.rounds_left_in_epoch() : SIZE_MAX;
    const Stop stop = advance(first, std::min(count, epoch_rest), out);
    if (model.rule == Rule::kMirror && stop.done == 1) finish_mirror_round(engine_, before);
    for (size_t r = 0; engine_.action_sum != nullptr && r < stop.done; ++r) {
      for (size_t i = 0; i < rows_.dim; ++i)
        engine_.action_sum[i] += out.actions[r * rows_.dim + i];
    }
    if (stop.done == epoch_rest) engine_.begin_epoch();
    return stop;
  }

  /// Plays at least the first of these rows, unless it has a fault.
  Stop advance(size_t first, size_t count, Sinks out) {
    DenseRows rows = rows_.slice(first, count);
    if (!engine_.fused() || call_.hints) {
      engine_.place();
      if (rows.is_float || hints_.is_float)
        rows.count = std::min(count, engine_.widened.size() / rows.dim);
      DenseBatch batch{as_doubles(rows, engine_.widened), rows.count};
      if (call_.hints)
        batch.hints = as_doubles(hints_.slice(first, rows.count), engine_.widened_hints);
      return engine_.kernel.rounds->play(engine_.model, batch, out);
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
    const Fault fault = engine_.kernel.fused->round(
        engine_.model, as_doubles(rows.slice(0, 1), engine_.widened), place, out.losses);
    engine_.placed = place;
    return {fault == Fault::kNone ? 1U : 0U, fault};
  }

  const double* as_doubles(DenseRows rows, const Buffer& scratch) {
    if (!rows.is_float) return static_cast<const double*>(rows.data);
    engine_.kernel.rounds->widen(static_cast<const float*>(rows.data), rows.count * rows.dim,
                                 scratch.data());
    return scratch.data();
  }

  void record_curves(size_t row) {
    const Certificate now = certifier_->certify();
    if (!call_.out.regret.empty()) call_.out.regret[row] = now.regret;
    if (!call_.out.bound.empty()) call_.out.bound[row] = now.bound;
  }

  [[noreturn]] void fail(Stop stop) {
    const bool hint = stop.fault == Fault::kBadHint;
    const std::string place =
        where(hint ? hint_name() : call_.name,
              call_.options != nullptr ? std::optional(stop.done) : std::nullopt);
    if (stop.fault != Fault::kOverflow) {
      if (rows_.count > 1) engine_.roll_back();
      refuse_row(place, {as_doubles((hint ? hints_ : rows_).slice(stop.done, 1), engine_.widened),
                         rows_.dim});
    }
    throw std::overflow_error(
        text(place, " makes the learner diverge; it stopped before that row, after ",
             engine_.model.totals.rounds, " rounds. Use a smaller rate, or scale the data down"));
  }

  Engine& engine_;
  const Call& call_;
  DenseRows rows_;
  DenseRows hints_{};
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

std::span<const double> apart_from_action(const Engine& engine, std::span<const double> row,
                                          const Buffer& scratch) {
  if (row.data() != engine.model.action || row.size() != engine.dim()) return row;
  std::ranges::copy(row, scratch.data());
  return {scratch.data(), row.size()};
}

void play_one(Engine& engine, std::string_view name, std::span<const double> gradient, bool place) {
  require_size(name, gradient.size(), engine.dim());
  gradient = apart_from_action(engine, gradient, engine.widened);
  double loss = 0;
  if (!engine.supervised && engine.fused()) {
    if (engine.kernel.fused->round(engine.model, gradient.data(), place, &loss) == Fault::kNone) {
      engine.placed = place;
      return;
    }
  } else if (!engine.supervised && engine.placed) {
    if (engine.kernel.rounds->play(engine.model, {gradient.data(), 1}, {&loss, nullptr}).done == 1)
      return;
  }
  play(engine, {name, gradient});  // which also words any fault
  if (place) engine.place();
}

}  // namespace ftrl::detail
