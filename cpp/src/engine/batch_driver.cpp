#include "engine/batch_driver.hpp"

#include <algorithm>
#include <array>

#include "engine/curves.hpp"
#include "engine/dynamic_regret.hpp"
#include "engine/trace.hpp"

namespace ftrl::detail {
namespace {

/// A chunk is a few milliseconds of work: between two, the caller may stop the call.
constexpr size_t kChunkEntries = size_t{1} << 21U;
/// Rows per chunk where the caller keeps no losses, and they go to the stack.
constexpr size_t kUnkeptRows = 1024;

class BatchDriver {
 public:
  /// Makes every check that can be made before a round is played.
  BatchDriver(Engine& engine, const Call& call)
      : engine_(engine),
        call_(call),
        origin_{call.name, call.options != nullptr, call.first_row},
        batch_(engine, origin_, call.rows, call.labels),
        count_(batch_.rows.count()),
        dim_(engine.dim()),
        chunk_rows_(count_ > 1 ? kChunkEntries / (engine.algorithm->round_cost(dim_) + 32) : 1) {
    if (!call.labels.present) engine.require_gradients();
    const TraceView& out = call.out;
    for (const auto curve : {out.losses, out.predictions, out.regret, out.bound}) {
      if (!curve.empty()) require_size("each curve of the trace", curve.size(), count_);
    }
    if (!out.actions.empty()) require_size("actions", out.actions.size(), count_ * dim_);
    if (call.hints) {
      engine.require_hints();
      const Input& hints = batch_.hints.emplace(
          dim_, Origin{origin_.batch ? "next_hints" : "next_hint", origin_.batch, call.first_row},
          *call.hints);
      if (hints.sparse() || hints.count() != count_)
        refuse("next_hints must be dense, with a row for each gradient");
    }
    if (origin_.batch && call.options->comparators) {
      dynamic_.emplace(batch_, *call.options->comparators, out);
    } else if (origin_.batch && (wants_curves() || call.options->comparator)) {
      regret_.emplace(engine, call.options->comparator);
    }
    if (regret_ && wants_curves()) curves_.emplace(batch_, *regret_, out.regret, out.bound);
    if (batch_.rows.sparse()) check_sparse_rows();
    // A single row is checked before it changes anything.
    rolls_back_ = count_ > 1 && (!batch_.rows.sparse() || batch_.hints || checks_late_ ||
                                 engine.algorithm->gradient_bound() < kInfinity);
    batch_.overshoot_allowed = rolls_back_;
    if (origin_.batch) batch_.threads = call.options->threads;
    if (batch_.threads == 0) refuse("threads must be at least 1");
  }

  BatchDriver(const BatchDriver&) = delete;
  BatchDriver& operator=(const BatchDriver&) = delete;
  /// A sparse model may be huge, and should not stay twice its size.
  ~BatchDriver() {
    if (checks_late_) engine_.layout.store.free_large_backups();
  }

  void play() {
    if (count_ > 0 && !batch_.has_sparse_rounds()) engine_.prepare_dense_rounds();
    if (count_ > 1 && batch_.has_sparse_rounds())
      engine_.layout.store.expect_entries(batch_.rows.sparse_entries());
    if (rolls_back_) engine_.back_up();
    Stop stop = play_chunks();
    if (stop.fault == Fault::kOverflow && batch_.overshoot_used) {
      // Row by row gives the same bits, and stops at the very round.
      engine_.roll_back();
      batch_.overshoot_allowed = false;
      stop = play_chunks();
    }
    // Bad input changes nothing, even if it lies beyond a fault.
    for (size_t r = stop.done; checks_late_ && r < count_;) r += check_late(r);
    if (stop.fault != Fault::kNone) fail(stop);
  }

 private:
  [[nodiscard]] bool wants_curves() const {
    return !call_.out.regret.empty() || !call_.out.bound.empty();
  }

  /// A pass of its own reads the rows from memory twice. Where they have far more entries than the
  /// state, it is cheaper to set the state aside, and to check each chunk just before it is played.
  void check_sparse_rows() {
    constexpr size_t kLeastEntriesPerColumn = 16;
    batch_.rows.check_offsets();
    checks_late_ = count_ > kUnkeptRows && batch_.has_sparse_rounds() && !engine_.has_callbacks &&
                   batch_.rows.sparse_entries() / kLeastEntriesPerColumn >= dim_;
    if (!checks_late_)
      batch_.rows.check_entries(origin_.batch ? &call_.options->progress : nullptr);
  }

  /// Returns how many rows from `first` on are known to be good: at least one.
  size_t check_late(size_t first) {
    try {
      return batch_.rows.check_ahead(first);
    } catch (const std::invalid_argument&) {
      engine_.roll_back();
      throw;
    }
  }

  [[nodiscard]] size_t rows_per_chunk() const {
    if (engine_.has_callbacks || count_ == 1) return 1;
    size_t rows = batch_.has_sparse_rounds() ? kUnkeptRows : chunk_rows_;
    if (dim_ <= kChunkEntries) rows = std::max(rows, engine_.algorithm->least_chunk_rows(batch_));
    if (call_.out.losses.empty()) rows = std::min(rows, kUnkeptRows);
    return std::max<size_t>(rows, 1);
  }

  [[nodiscard]] size_t rows_between_polls() const {
    // A callback may take any time, and a sparse chunk may hold an O(dim) refresh.
    if (count_ == 1 || engine_.has_callbacks || batch_.has_sparse_rounds()) return 1;
    return chunk_rows_ / 8;
  }

  Stop play_chunk(const Chunk& chunk) {
    if (curves_) return curves_->play_chunk(chunk);
    if (dynamic_ && wants_curves()) return dynamic_->play_chunk(chunk);
    return engine_.algorithm->play_chunk(batch_, chunk);
  }

  Stop play_chunks() {
    std::array<double, kUnkeptRows> unkept;
    const size_t most_rows = rows_per_chunk();
    const size_t poll_rows = rows_between_polls();
    size_t polled = 0;
    for (size_t done = 0; done < count_;) {
      const Sinks out{call_.out.losses.empty() ? unkept.data() : entry_of(call_.out.losses, done),
                      entry_of(call_.out.actions, done * dim_),
                      entry_of(call_.out.predictions, done)};
      const Chunk chunk{done, std::min(most_rows, checks_late_ ? check_late(done) : count_ - done),
                        out};
      const Stop stop = play_chunk(chunk);
      engine_.core.totals.learned |= call_.labels.present && stop.done > 0;
      done += stop.done;
      if (stop.fault != Fault::kNone) return {done, stop.fault};
      if (origin_.batch && call_.options->progress &&
          (done - polled >= poll_rows || done == count_)) {
        polled = done;
        call_.options->progress(done);
      }
    }
    return {count_, Fault::kNone};
  }

  [[noreturn]] void fail(Stop stop) {
    if (stop.fault == Fault::kBadRow || stop.fault == Fault::kBadHint) {
      if (rolls_back_) engine_.roll_back();
      (batch_.hints && stop.fault == Fault::kBadHint ? *batch_.hints : batch_.rows)
          .refuse_row(stop.done);
    }
    if (stop.fault == Fault::kLongGradient) {
      if (rolls_back_) engine_.roll_back();
      refuse_long_gradient(engine_, origin_.row(stop.done), call_.labels.present);
    }
    const std::string stopped =
        text("; the learner stopped before it, after ", engine_.core.totals.rounds, " rounds");
    if (stop.fault == Fault::kRuin) {
      refuse(origin_.row(stop.done),
             " gives a wealth that is not positive, which the log-wealth loss needs", stopped);
    }
    const bool bets = engine_.algorithm->gradient_bound() < kInfinity;
    throw std::overflow_error(
        text(origin_.row(stop.done), " makes the learner diverge", stopped,
             bets ? ". Its gradients keep pointing one way, so the loss falls without limit"
                  : ". Use a smaller rate, if it has one, or scale the data down"));
  }

  Engine& engine_;
  const Call& call_;
  Origin origin_;
  Batch batch_;
  size_t count_, dim_, chunk_rows_;
  std::optional<RegretQuery> regret_;
  std::optional<CurveWriter> curves_;
  std::optional<DynamicRegret> dynamic_;
  bool checks_late_ = false, rolls_back_;
};

}  // namespace

void require_options(const Engine& engine, const std::optional<Loss>& loss,
                     const RunOptions& options) {
  if (loss) {
    engine.require_loss(*loss);
    if (options.next_hints) refuse("next_hints is for run, not for learn");
    if (options.comparators) refuse("a comparator for each round is for run, not for learn");
  } else {
    if (options.sample_weight) refuse("sample_weight is for learn; for run, scale the gradients");
    if (options.comparator && options.comparators)
      refuse("give comparator or comparators, not both");
    engine.require_gradients();
  }
}

void refuse_long_gradient(const Engine& engine, const std::string& row, bool has_label) {
  refuse(row, has_label ? " gives a gradient whose norm is" : " has a norm",
         " above the gradient_bound of ", engine.algorithm->gradient_bound(), "; raise that, or ",
         has_label ? "take a loss whose slope is bounded" : "scale the gradients down");
}

void play(Engine& engine, const Call& call) { BatchDriver(engine, call).play(); }

}  // namespace ftrl::detail
