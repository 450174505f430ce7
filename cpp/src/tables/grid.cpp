#include "tables/grid.hpp"

#include "kernels/interface.hpp"

namespace ftrl::detail::tables {

void Grid::fill(const MatchedBatch& batch, size_t first, size_t rows, size_t dim) {
  const Schema& schema = batch.schema();
  first_ = first;
  rows_ = rows;
  dim_ = dim;
  lay_out(batch);
  for (const MatchedBatch::Input& input : batch.inputs()) {
    const KnownColumn& known = schema[input.id];
    Tokens& tokens = known.crossed ? crossed_[input.id] : unused_;
    tokens.hashes.resize(rows + kGridStep);
    arena_.clear();
    if (known.role == Role::kNumeric) {
      add_numbers(input.column, known, schema.options(), tokens);
    } else if (known.role == Role::kTime) {
      add_times(input.column, known.key, tokens);
    } else {
      add_categories(input, known.key, tokens);
    }
  }
  for (const Cross& cross : schema.crosses()) add_cross(cross, schema.options().seed);
}

void Grid::lay_out(const MatchedBatch& batch) {
  const Schema& schema = batch.schema();
  bool all_ones = true;
  lanes_ = schema.crosses().size();
  for (const MatchedBatch::Input& input : batch.inputs()) {
    all_ones = all_ones && schema[input.id].role == Role::kCategorical;
    lanes_ += cell_width(schema, input.id);
  }
  lane_ = 0;
  stride_ = lane_stride(rows_);
  slots_.resize(lanes_ * stride_ + kGridStep);
  unused_.hashes.resize(rows_ + kGridStep);
  values_.assign(all_ones ? 0 : lanes_ * stride_, 1.0);
  crossed_.resize(schema.crosses().empty() ? 0 : schema.size());
  for (Tokens& tokens : crossed_) tokens.slots = nullptr;
}

void Grid::add_categories(const MatchedBatch::Input& input, Hash key, Tokens& tokens) {
  const std::int32_t absent = gap();
  std::int32_t* const lane = next_lane();
  tokens.slots = lane;
  input.hash_categories(first_, {rows_, key, dim_, tokens.hashes.data(), lane}, absent, arena_);
}

template <class Indicator>
void Grid::hash_indicator(const KnownColumn& known, Hash* hashes, std::int32_t* slots,
                          std::int32_t absent) {
  const double* const numbers = numbers_.data();
  const size_t rows = rows_;
  for (size_t k = 0; k < rows; ++k) hashes[k] = Indicator::word(numbers[k]);
  hash_kernels().words(hashes, {rows, known.key + Indicator::kSalt, dim_, hashes, slots});
  for (size_t k = 0; k < rows; ++k) slots[k] = std::isnan(numbers[k]) ? absent : slots[k];
}

void Grid::add_numbers(const Column& column, const KnownColumn& known,
                       const FeatureOptions& options, Tokens& tokens) {
  const size_t rows = rows_;
  numbers_.resize(rows);
  double* const numbers = numbers_.data();
  column.each(first_, rows, arena_, [numbers](size_t k, const Cell& cell) FTRL_INLINE {
    numbers[k] = cell.is_null() ? std::numeric_limits<double>::quiet_NaN() : cell.number();
  });
  each_number_feature(options, [&]<class Kind>(Kind /*feature*/) {
    const std::int32_t absent = gap();
    double* const values = &values_[lane_ * stride_];
    std::int32_t* const slots = next_lane();
    if constexpr (Amount<Kind>) {
      const std::int32_t slot = slot_of(Kind::token(known), dim_);
      for (size_t k = 0; k < rows; ++k) {
        values[k] = Kind::value(known, numbers[k]);
        slots[k] = std::abs(values[k]) > 0 ? slot : absent;
      }
    } else {
      Tokens& kept = std::is_same_v<Kind, CrossedFeature> ? tokens : unused_;
      kept.slots = slots;
      hash_indicator<Kind>(known, kept.hashes.data(), slots, absent);
    }
  });
  if (!known.crossed || tokens.slots != nullptr) return;
  tokens.own_slots.resize(rows + kGridStep);
  tokens.slots = tokens.own_slots.data();
  hash_indicator<CrossedFeature>(known, tokens.hashes.data(), tokens.own_slots.data(), -1);
}

void Grid::add_times(const Column& column, Hash key, Tokens& tokens) {
  constexpr size_t kIndicators = TimeFeatures::kIndicators;
  std::int32_t* const slots = &slots_[lane_ * stride_];
  double* const values = &values_[lane_ * stride_];
  tokens.slots = slots + TimeFeatures::kCrossed * stride_;
  column.each(first_, rows_, arena_, [&](size_t row, const Cell& cell) {
    const TimeFeatures time(cell.is_null() ? 0 : whole_seconds(cell));
    for (size_t k = 0; k < TimeFeatures::kWidth; ++k) {
      const Hash token = k < kIndicators ? time.indicator_token(key, k)
                                         : TimeFeatures::wave_token(key, k - kIndicators);
      const double value = values[k * stride_ + row] =
          k < kIndicators ? 1 : time.waves[k - kIndicators];
      slots[k * stride_ + row] = cell.is_null() || value == 0 ? gap() - static_cast<std::int32_t>(k)
                                                              : slot_of(token, dim_);
      if (k == TimeFeatures::kCrossed) tokens.hashes[row] = token;
    }
  });
  lane_ += TimeFeatures::kWidth;
}

void Grid::add_cross(const Cross& cross, Hash seed) {
  const std::int32_t absent = gap();
  std::int32_t* const slots = next_lane();
  const Tokens& a = crossed_[cross.members.front()];
  const Tokens& b = crossed_[cross.members[1]];
  const Tokens& c = crossed_[cross.members.back()];
  if (a.slots == nullptr || b.slots == nullptr || c.slots == nullptr) {
    std::fill_n(slots, rows_, absent);
    return;
  }
  const bool triple = cross.members.size() == 3;
  for (size_t k = 0; k < rows_; ++k) {
    const Hash token = cross_token(seed, a.hashes[k], b.hashes[k], triple ? &c.hashes[k] : nullptr);
    slots[k] = std::min({a.slots[k], b.slots[k], c.slots[k]}) < 0 ? absent : slot_of(token, dim_);
  }
}

}  // namespace ftrl::detail::tables
