#include "tables/matching.hpp"

#include <algorithm>

#include "kernels/interface.hpp"

namespace ftrl::detail::tables {

MatchedBatch::MatchedBatch(const Matcher& matcher, TableBatch batch, size_t first_row)
    : matcher_{matcher.schema, nullptr, KeyRule::kAny, matcher.targets},
      batch_(std::move(batch)),
      first_row_(first_row),
      flat_(batch_.column) {
  if (batch_.column) {
    columns_ = match_columns(matcher, batch_, first_row);
    flat_ = columns_.are_flat;
    longest_ += schema().crosses().size();
    for (auto& [id, column] : columns_.columns) {
      inputs_.push_back({id, std::move(column)});
      longest_ += cell_width(schema(), id);
    }
  }
  if (flat_) return;
  RowScratch scratch;
  const auto measure = [&](size_t row, std::span<const Entry> entries) {
    longest_ =
        std::max(longest_, scratch.features.require_few(schema(), entries, first_row_ + row));
  };
  if (batch_.column) {
    each_row(0, rows(), scratch, measure);
    return;
  }
  for (size_t row = 0; row < rows(); ++row) {
    matcher.match(batch_.row(row), first_row_ + row, scratch.row);
    measure(row, scratch.row.entries);
  }
}

void MatchedBatch::hash_dictionaries() {
  for (Input& input : inputs_) {
    const KnownColumn& known = schema()[input.id];
    if (!flat_ || known.role != Role::kCategorical) continue;
    for (const Chunk& chunk : input.column.chunks())
      input.dictionaries.emplace_back(chunk, known.key);
  }
}

void MatchedBatch::Input::hash_categories(size_t first, const HashRun& run, std::int32_t absent,
                                          Arena& arena) const {
  column.each_run(first, run.count, [&](size_t number, size_t start, size_t count, size_t done) {
    tables::hash_categories(
        column.chunks()[number], dictionaries.empty() ? nullptr : &dictionaries[number], start,
        {count, run.seed, run.dim, run.hashes + done, run.slots + done}, absent, arena);
  });
}

size_t MatchedBatch::block_rows() const {
  if (flat_)
    return std::clamp<size_t>(8192 / longest_ / kGridStep, 1, kMostRunRows / kGridStep) * kGridStep;
  return std::clamp<size_t>(32768 / longest_, 1, 256);  // the bound on a text is loose
}

void MatchedBatch::each_row(
    size_t first, size_t count, RowScratch& scratch,
    const std::function<void(size_t, std::span<const Entry>)>& visit) const {
  if (!batch_.column) {
    for (size_t row = first; row < first + count; ++row) {
      matcher_.match(batch_.row(row), row, scratch.row);
      visit(row, scratch.row.entries);
    }
    return;
  }
  constexpr size_t kRun = 16;
  scratch.cells.resize(kRun * inputs_.size());
  for (size_t start = first; start < first + count; start += kRun) {
    const size_t run = std::min(kRun, first + count - start);
    scratch.arena.clear();
    for (size_t c = 0; c < inputs_.size(); ++c)
      inputs_[c].column.read(start, run, &scratch.cells[c * kRun], scratch.arena);
    for (size_t k = 0; k < run; ++k) {
      scratch.row.entries.clear();
      for (size_t c = 0; c < inputs_.size(); ++c) {
        const Cell& cell = scratch.cells[c * kRun + k];
        if (!cell.is_null()) scratch.row.entries.push_back({inputs_[c].id, cell});
      }
      visit(start + k, scratch.row.entries);
    }
  }
}

}  // namespace ftrl::detail::tables
