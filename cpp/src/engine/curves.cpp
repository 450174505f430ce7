#include "engine/curves.hpp"

#include <algorithm>

namespace ftrl::detail {

CurveWriter::CurveWriter(Batch& batch, RegretQuery& query, std::span<double> regret,
                         std::span<double> bound)
    : batch_(batch), engine_(batch.engine), query_(query), regret_(regret), bound_(bound) {
  constexpr size_t kCachedEntries = 16384;
  constexpr size_t kLeastRows = 8;  // to repay the copies of G
  block_rows_ = std::clamp(kCachedEntries / engine_.dim() / kLeastRows * kLeastRows, kLeastRows,
                           kJournalRounds);
  // A block can be taken back only if G is all the state that it changes.
  if (batch.rows.count() < kLeastRows || batch.rows.sparse() || batch.hints ||
      engine_.layout.store.in_use(engine_.core.totals).size() != 1)
    return;
  journal_ = std::make_unique<Journal>();
  std::ranges::fill(journal_->factor, 1.0);
  sum_before_ = Buffer::scratch(engine_.dim());
  if (regret.empty() || bound.empty()) unwanted_ = Buffer::scratch(block_rows_);
}

Stop CurveWriter::play_chunk(const Chunk& chunk) {
  if (journal_ && chunk.count > 1 && chunk.first >= singly_until_) {
    const CurveFormula* formula = query_.formula();
    if (const size_t done = formula == nullptr ? 0 : try_block(*formula, chunk); done > 0)
      return {done, Fault::kNone};
  }
  const Stop stop = engine_.algorithm->play_chunk(batch_, {chunk.first, 1, chunk.out});
  if (stop.fault != Fault::kNone) return stop;
  const Certificate now = query_.certify();
  if (!regret_.empty()) regret_[chunk.first] = now.regret;
  if (!bound_.empty()) bound_[chunk.first] = now.bound;
  return stop;
}

size_t CurveWriter::try_block(const CurveFormula& formula, Chunk chunk) {
  Core& core = engine_.core;
  const Totals before = core.totals;
  std::copy_n(core.sum, engine_.dim(), sum_before_.data());
  chunk.count = std::min(chunk.count, block_rows_);
  chunk.out.journal = journal_.get();
  const Stop stop = engine_.algorithm->play_chunk(batch_, chunk);
  if (stop.fault == Fault::kNone) {
    note_totals(*journal_, stop.done - 1, core.totals);
    const auto place = [&](std::span<double> curve) {
      return curve.empty() ? unwanted_.data() : &curve[chunk.first];
    };
    if (query_.replay(formula, sum_before_.data(), batch_.rows.dense_block(chunk.first, stop.done),
                      *journal_, place(regret_), place(bound_)))
      return stop.done;
  }
  core.totals = before;
  std::copy_n(sum_before_.data(), engine_.dim(), core.sum);
  engine_.resume();
  singly_until_ = chunk.first + chunk.count;
  return 0;
}

}  // namespace ftrl::detail
