#include "learners/self_tuning/settings.hpp"
#include "tables/tuned_features.hpp"

namespace ftrl::detail::tables {

/// Writes one row. With `Traces`, it also lists where each feature comes from.
template <bool Traces>
class TunedFeatures::RowMaker {
 public:
  FTRL_INLINE RowMaker(TunedFeatures& out, const Schema& schema, const Profiles& profiles,
                       RowReadings row)
      : out_(out),
        schema_(schema),
        profiles_(profiles),
        row_(row),
        slots_(profiles.slots()),
        has_bins_(schema.options().bins) {
    out.make_room(1 + TimeFeatures::kWidth * (row.size() + profiles.watched().size()) +
                  profiles.tiles().size());
    next_slot_ = out.slots_.data() + out.offsets_.back();
    next_value_ = out.values_.data() + out.offsets_.back();
    out.places_.resize(profiles.axes().size());
    places_ = out.places_.data();
    out.of_watched_.assign(profiles.watched().size(), kNoPlace);
    if (out.others_.size() < row_.size()) out.others_.resize(row_.size());
    out.novel_.clear();
  }

  FTRL_INLINE void add_served() {
    put(static_cast<std::int32_t>(slots_), 1, [] { return "intercept"; });
    std::uint32_t* const of_watched = out_.of_watched_.data();
    std::uint32_t* const others = out_.others_.data();
    size_t other_count = 0;
    for (std::uint32_t k = 0; k < row_.size(); ++k) {
      const ColumnProfile* const column = profiles_.find(row_[k].source);
      if (column != nullptr && column->place != kNoPlace && is_first_item(k)) {
        of_watched[column->place] = k;
      } else if (column != nullptr || profiles_.knows_cross(schema_, row_[k].source)) {
        others[other_count++] = k;
      } else {
        out_.novel_.push_back(k);
      }
    }
    for (const ColumnId id : profiles_.watched()) {
      const ColumnProfile& column = profiles_[id];
      source_ = id;
      of_watched[column.place] == kNoPlace ? add_gap(column)
                                           : add_cell(column, of_watched[column.place]);
    }
    for (const std::uint32_t k : std::span(others, other_count))
      add_other(k, profiles_.find(row_[k].source));
    add_tiles();
    out_.served_.push_back(static_cast<std::uint32_t>(written() - out_.offsets_.back()));
  }

  /// A column's first cell, or the ranges of a number beyond all those learned.
  FTRL_INLINE void add_novel() {
    for (size_t next = 0; next < out_.novel_.size(); ++next) {
      const std::uint32_t k = out_.novel_[next];
      const size_t source = row_[k].source;
      if (const ColumnProfile* const column = profiles_.find(source)) {
        const auto x = std::bit_cast<double>(row_[k].token);
        add_range<CoarseBin>(column->keys[0], x,
                             CoarseBin::word(x) != CoarseBin::word(column->held(x)));
        add_range<FineBin>(column->keys[1], x, true);
      } else if (source < schema_.size()) {
        ColumnProfile first =
            profiles_.start(schema_[static_cast<ColumnId>(source)], row_[k].token);
        first.skips_zeros = true;
        add_other(k, &first);
      } else {
        add_other(k, nullptr);
      }
    }
  }

  FTRL_INLINE void finish() { out_.offsets_.push_back(written()); }

  std::vector<FeatureOrigin>* origins = nullptr;
  const std::vector<std::string>* names = nullptr;

 private:
  [[nodiscard]] FTRL_INLINE size_t written() const {
    return static_cast<size_t>(next_slot_ - out_.slots_.data());
  }
  [[nodiscard]] FTRL_INLINE bool is_first_item(size_t k) const {
    return k == 0 || row_[k - 1].source != row_[k].source;
  }
  [[nodiscard]] const KnownColumn& known() const { return schema_[static_cast<ColumnId>(source_)]; }

  FTRL_INLINE void put(std::int32_t slot, double value, auto name) {
    *next_slot_++ = slot;
    *next_value_++ = value;
    if constexpr (Traces) {
      origins->push_back({names == nullptr ? std::string() : std::string(name()), {}});
      if (source_ != kNoColumn) origins->back().sources = {source_};
    }
  }
  FTRL_INLINE void put_amount(std::int32_t slot, double value, auto name) {
    if (const auto narrow = static_cast<float>(value); narrow != 0) put(slot, narrow, name);
  }
  FTRL_INLINE void put_token(Hash token, auto name) { put(slot_of_token(token, slots_), 1, name); }

  FTRL_INLINE void add_other(std::uint32_t k, const ColumnProfile* column) {
    source_ = row_[k].source;
    column == nullptr ? put_token(row_[k].token, [&] { return (*names)[k]; })
                      : add_cell(*column, k);
  }

  FTRL_INLINE void add_cell(const ColumnProfile& column, std::uint32_t k) {
    const Hash word = row_[k].token;
    const auto name = [&] { return (*names)[k]; };
    if (column.role == Role::kNumeric) {
      add_number(column, word);
      if (has_bins_ && column.is_beyond(std::bit_cast<double>(word))) [[unlikely]]
        out_.novel_.push_back(k);
    } else if (column.role == Role::kCategorical) {
      const bool is_first = is_first_item(k);
      if (column.first_axis != kNoPlace)
        places_[column.first_axis] =
            static_cast<std::uint32_t>(word) + (is_first ? 0 : places_[column.first_axis]);
      if (column.skips_zeros && word == column.zero_word) return;
      put_token(word, name);
      if (!column.marks_gaps() && !column.skips_zeros && is_first)
        put_token(column.presence_token(), [&] { return known().name + " is present"; });
    } else if (column.role == Role::kTime) {
      add_time(column, TimeFeatures(std::bit_cast<double>(word)));
    } else {
      if (is_first_item(k)) word_value_ = word_value(k);
      put(slot_of_token(word, slots_), word_value_, name);
    }
  }

  /// Of the text that starts there. A word counts for less in a longer one.
  [[nodiscard]] FTRL_INLINE double word_value(size_t first) const {
    size_t end = first + 1;
    while (end < row_.size() && row_[end].source == row_[first].source) ++end;
    return std::sqrt(4 / std::sqrt(static_cast<double>(end - first)));
  }

  template <class Range>
  FTRL_INLINE void add_range(std::uint32_t key, double x, bool is_given) {
    if (is_given)
      put(slot_of_word(key + static_cast<std::uint32_t>(Range::word(x)), slots_), 1,
          [&] { return Range::name(known(), x); });
  }

  /// A gap has the features of the median, if it has any.
  FTRL_INLINE void add_number(const ColumnProfile& column, Hash word) {
    const NumberForm form = column.scale.form();
    const double x = word == kGapWord ? form.median : std::bit_cast<double>(word);
    const double rank = form.knot_count == 32 ? form.rank<32>(x) : form.rank(x);
    if (column.first_axis != kNoPlace) places_[column.first_axis] = Axis::position(rank);
    if (word == kGapWord && !column.marks_gaps()) return;
    const auto name = [&] { return OwnValue::name(known(), x); };
    put_amount(column.amount_slots[0], rank - form.centre_rank, name);
    put_amount(column.amount_slots[1], form.amount(x), name);
    if (!has_bins_) return;
    const double held = column.held(x);
    const bool has_ranges = !form.skips_zeros || FineBin::word(held) != 0;
    add_range<CoarseBin>(column.keys[0], held, has_ranges);
    add_range<FineBin>(column.keys[1], held, has_ranges);
    const auto id = static_cast<std::uint32_t>(id_word(std::abs(x), word));
    if (id != 0 && word != kGapWord)
      put(slot_of_word(column.keys[2] + id, slots_), 1,
          [&] { return known().name + "=" + spelling(Cell::of_real(x)); });
  }

  FTRL_INLINE void add_time(const ColumnProfile& column, const TimeFeatures& time) {
    for (size_t k = 0; k < TimeFeatures::kIndicators; ++k)
      put(slot_of_word(column.keys[k] + time.parts[k], slots_), 1,
          [&] { return time.indicator_name(known(), k); });
    for (size_t k = 0; k < TimeFeatures::kWaves; ++k)
      put_amount(column.amount_slots[k], time.waves[k],
                 [&] { return TimeFeatures::wave_name(known(), k); });
    place(column, &time);
  }
  FTRL_INLINE void place(const ColumnProfile& column, const TimeFeatures* time) {
    if (column.first_axis == kNoPlace) return;
    place_time(column, time, [places = places_ + column.first_axis](size_t k, std::uint32_t found) {
      places[k] = found;
    });
  }

  FTRL_INLINE void add_gap(const ColumnProfile& column) {
    const size_t first = Traces ? origins->size() : 0;
    if (column.role == Role::kNumeric) add_number(column, kGapWord);
    if (column.role == Role::kTime) place(column, nullptr);
    if (column.role == Role::kCategorical && column.first_axis != kNoPlace)
      places_[column.first_axis] = static_cast<std::uint32_t>(column.gap_token);
    if (column.marks_gaps())
      put_token(column.gap_token, [&] { return known().name + " is missing"; });
    for (size_t k = first; Traces && k < origins->size(); ++k)
      (*origins)[k].name = origins->back().name;
  }

  FTRL_INLINE void add_tiles() {
    const Tiles& tiles = profiles_.tiles();
    const auto first_slot = static_cast<std::int32_t>(first_tile_slot(slots_));
    // One running sum over all the cuts spares each tile a short loop of its own.
    const size_t cuts = tiles.size() == 0 ? 0 : tiles.grids()[tiles.size() - 1].end;
    out_.cells_.resize(std::max(out_.cells_.size(), cuts + 1));
    std::uint32_t* const sums = out_.cells_.data();
    std::uint32_t sum = 0;
    size_t done = 0;
#pragma GCC unroll 4
    for (const TileCut& cut : std::span(tiles.cuts(), cuts))
      sums[++done] = sum += (places_[cut.axis] * cut.factor + cut.shift) & cut.mask;
    sum = 0;
    for (const TileGrid grid : std::span(tiles.grids(), tiles.size())) {
      const std::uint32_t cell = grid.key + sums[grid.end] - std::exchange(sum, sums[grid.end]);
      const std::int32_t slot = slot_of_word(cell & ~kNeighbourBits, slots_) +
                                static_cast<std::int32_t>((cell & kNeighbourBits) >> 8U);
      *next_slot_++ = first_slot + std::min(slot, static_cast<std::int32_t>(slots_) - 1);
    }
    next_value_ = std::fill_n(next_value_, tiles.size(), 1.0);
    for (size_t tile = 0; Traces && tile < tiles.size(); ++tile) trace_tile(tile);
  }

  void trace_tile(size_t tile) {
    FeatureOrigin& origin = origins->emplace_back();
    for (const size_t axis : profiles_.tiles().axes_of(tile)) {
      source_ = profiles_.axes()[axis].column;
      if (!origin.sources.empty() && origin.sources.back() == source_) continue;
      if (names != nullptr)
        origin.name += (origin.sources.empty() ? "" : " & ") + OwnValue::name(known(), 0);
      origin.sources.push_back(source_);
    }
  }

  TunedFeatures& out_;
  const Schema& schema_;
  const Profiles& profiles_;
  const RowReadings row_;
  const size_t slots_;
  const bool has_bins_;
  std::int32_t* next_slot_;
  double* next_value_;
  std::uint32_t* places_;
  double word_value_ = 1;
  size_t source_ = kNoColumn;  // of the features being made
};

void TunedFeatures::clear() {
  offsets_.resize(1);
  served_.clear();
}

void TunedFeatures::add(const Schema& schema, const Profiles& profiles, RowReadings row,
                        bool learns) {
  RowMaker<false> maker(*this, schema, profiles, row);
  maker.add_served();
  if (learns) maker.add_novel();
  maker.finish();
}

void TunedFeatures::add_with_origins(const Schema& schema, const Profiles& profiles,
                                     RowReadings row, const std::vector<std::string>* names,
                                     std::vector<FeatureOrigin>& origins) {
  RowMaker<true> maker(*this, schema, profiles, row);
  maker.origins = &origins;
  maker.names = names;
  maker.add_served();
  maker.finish();
}

TableRows TunedFeatures::rows() const {
  return {{offsets_.data(), slots_.data(), values_.data(), served_.size(), offsets_.back(), {}},
          served_.data()};
}

}  // namespace ftrl::detail::tables
