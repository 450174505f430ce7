#include "tables/encoder.hpp"

#define FTRL_INLINED __attribute__((always_inline))

namespace ftrl::detail::tables {

SparseBatch Encoder::encode(const MatchedBatch& batch, size_t first, size_t count, size_t dim) {
  offsets_.assign(1, 0);
  if (batch.is_flat()) {
    encode_flat(batch, {first, count, 0, dim});
  } else {
    batch.each_row(first, count, scratch_, [&](size_t /*row*/, std::span<const Entry> entries) {
      append(scratch_.features.of(batch.schema(), entries), dim);
    });
  }
  return rows();
}

SparseBatch Encoder::encode(std::span<const RowFeatures::Feature> row, size_t dim) {
  offsets_.assign(1, 0);
  append(row, dim);
  return rows();
}

SparseBatch Encoder::rows() const {
  return {offsets_.data(),     indices_.data(), values_.data(),
          offsets_.size() - 1, offsets_.back(), {}};
}

void Encoder::make_room(size_t entries) {
  if (entries + kIndexSlack <= indices_.size()) return;
  indices_.resize(entries + kIndexSlack);
  values_.resize(entries + kIndexSlack, 1.0);
}

size_t Encoder::merge(size_t first, size_t count) {
  std::int32_t* const indices = indices_.data() + first;
  if (surely_distinct(common_kernels(), indices, count)) return count;
  all_ones_ = false;
  merger_.reserve(count);
  return merger_.merge(indices, values_.data() + first, count, indices, values_.data() + first);
}

void Encoder::append(std::span<const RowFeatures::Feature> row, size_t dim) {
  const size_t first = offsets_.back();
  make_room(first + row.size());
  all_ones_ = false;
  for (size_t k = 0; k < row.size(); ++k) {
    indices_[first + k] = slot_of(row[k].token, dim);
    values_[first + k] = row[k].value;
  }
  offsets_.push_back(first + merge(first, row.size()));
}

void Encoder::encode_flat(const MatchedBatch& batch, Grid grid) {
  const Schema& schema = batch.schema();
  const bool bins = schema.options().bins;
  const auto lanes_of = [&](ColumnId id) -> size_t {
    return schema[id].role == Role::kNumeric && bins ? 3 : 1;
  };
  crossed_.assign(schema.crosses().empty() ? 0 : schema.size(), std::nullopt);
  size_t tokens = 0;
  for (const MatchedBatch::Input& input : batch.inputs()) {
    grid.lanes += lanes_of(input.id);
    if (!schema[input.id].crossed) continue;
    crossed_[input.id] = tokens;
    tokens += grid.rows;
  }
  grid.lanes += schema.crosses().size();
  tokens_.resize(tokens);
  make_room(grid.rows * grid.lanes);
  if (!std::exchange(all_ones_, true)) std::ranges::fill(values_, 1.0);
  has_gaps_ = false;

  size_t lane = 0;
  for (const MatchedBatch::Input& input : batch.inputs()) {
    const KnownColumn& known = schema[input.id];
    Token* const kept = known.crossed ? &tokens_[crossed_[input.id].value_or(0)] : nullptr;
    scratch_.arena.clear();
    if (known.role == Role::kNumeric) {
      add_numbers(input.column, known.key, bins, grid, lane, kept);
    } else {
      add_categories(input, known.key, grid, lane, kept);
    }
    lane += lanes_of(input.id);
  }
  for (const Cross& cross : schema.crosses()) add_cross(schema, cross, grid, lane++);
  pack(grid);
}

void Encoder::add_categories(const MatchedBatch::Input& input, Hash key, Grid grid, size_t lane,
                             Token* tokens) {
  const Column& column = input.column;
  column.each_run(
      grid.first, grid.rows, [&](size_t number, size_t start, size_t count, size_t done) {
        const Chunk& chunk = column.chunks()[number];
        const auto put = [out = &indices_[done * grid.lanes + lane], grid, this,
                          kept = tokens == nullptr ? nullptr : tokens + done](size_t k, Token token)
                             FTRL_INLINED {
                               out[k * grid.lanes] = token ? slot_of(*token, grid.dim) : kAbsent;
                               if (!token) has_gaps_ = true;
                               if (kept != nullptr) kept[k] = token;
                             };
        if (input.dictionaries.empty() || input.dictionaries[number].tokens.empty()) {
          chunk.each(start, count, scratch_.arena,
                     [put, key](size_t k, const Cell& cell) FTRL_INLINED {
                       if (cell.is_null()) return put(k, std::nullopt);
                       put(k, category_token(cell, key));
                     });
          return;
        }
        const MatchedBatch::Dictionary& hashed = input.dictionaries[number];
        chunk.each_stored(start, count, scratch_.arena,
                          [&, put](size_t k, const Cell& code) FTRL_INLINED {
                            const size_t place = chunk.place_of(code);
                            if (place == chunk.dictionary->length ||
                                (!hashed.nulls.empty() && hashed.nulls[place]))
                              return put(k, std::nullopt);
                            put(k, hashed.tokens[place]);
                          });
      });
}

void Encoder::add_numbers(const Column& column, Hash key, bool bins, Grid grid, size_t lane,
                          Token* tokens) {
  all_ones_ = false;
  const std::int32_t own_slot = slot_of(value_token(key), grid.dim);
  Cell* const cells = scratch_.arena.allocate<Cell>(grid.rows);
  column.read(grid.first, grid.rows, cells, scratch_.arena);
  bool has_gaps = false;
  for (size_t k = 0, at = lane; k < grid.rows; ++k, at += grid.lanes) {
    const bool present = !cells[k].is_null();
    const double value = present ? cells[k].number() : 0;
    has_gaps |= value == 0;
    indices_[at] = value == 0 ? kAbsent : own_slot;
    values_[at] = value;
    if (tokens != nullptr) tokens[k] = present ? Token(coarse_token(value, key)) : std::nullopt;
    if (!bins) continue;
    indices_[at + 1] = present ? slot_of(coarse_token(value, key), grid.dim) : kAbsent;
    indices_[at + 2] = present ? slot_of(fine_token(value, key), grid.dim) : kAbsent;
  }
  has_gaps_ |= has_gaps;
}

void Encoder::add_cross(const Schema& schema, const Cross& cross, Grid grid, size_t lane) {
  const auto token = [&](size_t member, size_t row) -> Token {
    const std::optional<size_t> first = crossed_[cross.members[member]];
    return first ? tokens_[*first + row] : std::nullopt;
  };
  const bool triple = cross.members.size() == 3;
  const Hash seed = schema.options().seed;
  for (size_t row = 0; row < grid.rows; ++row) {
    const Token a = token(0, row);
    const Token b = token(1, row);
    const Token c = triple ? token(2, row) : b;
    std::int32_t& slot = indices_[row * grid.lanes + lane];
    if (a && b && c) {
      slot = slot_of(triple ? xxh64_of_words(seed, *a, *b, *c) : xxh64_of_words(seed, *a, *b),
                     grid.dim);
    } else {
      slot = kAbsent;
      has_gaps_ = true;
    }
  }
}

void Encoder::pack(Grid grid) {
  std::int32_t* const indices = indices_.data();
  double* const values = values_.data();
  for (size_t row = 0; row < grid.rows; ++row) {
    const size_t first = offsets_.back();
    const size_t from = row * grid.lanes;
    size_t end = first + grid.lanes;
    if (has_gaps_ || first != from) {
      end = first;
      for (size_t k = from; k < from + grid.lanes; ++k) {
        const std::int32_t slot = indices[k];
        indices[end] = slot;
        values[end] = values[k];
        end += slot == kAbsent ? 0 : 1;
      }
    }
    offsets_.push_back(first + merge(first, end - first));
  }
}

}  // namespace ftrl::detail::tables
