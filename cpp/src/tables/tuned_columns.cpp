#include "learners/self_tuning/settings.hpp"
#include "tables/tuned_features.hpp"

namespace ftrl::detail::tables {

/// Fills a lane for each feature that some row may have, and then packs them into rows. They must
/// be those that RowMaker gives, in its order, so that a table and its rows have the same bits.
class TunedFeatures::LaneMaker {
 public:
  LaneMaker(TunedFeatures& out, const Schema& schema, const Profiles& profiles,
            const ColumnReadings& rows)
      : out_(out),
        schema_(schema),
        profiles_(profiles),
        rows_(rows),
        slots_(static_cast<std::uint32_t>(profiles.slots())),
        stride_(lane_stride(rows.count)) {
    constexpr size_t kMostOfColumn = TimeFeatures::kWidth + 1;
    const size_t lanes = 1 + kMostOfColumn * (rows.sources.size() + profiles.watched().size()) +
                         profiles.tiles().size() + kGridStep;
    grow(out.cells_, lanes * stride_);
    grow(out.lane_slots_, lanes);
    grow(out.work_, lanes * kGridStep);
    grow(out.places_, (profiles.axes().size() + 1) * stride_);
    out.gaps_.resize(std::max(out.gaps_.size(), stride_), kGapWord);
  }

  void fill() {
    std::fill_n(next_lane(), rows_.count, slots_ + 1);  // the intercept
    out_.of_watched_.assign(profiles_.watched().size(), kNoPlace);
    out_.others_.clear();
    for (std::uint32_t lane = 0; lane < rows_.sources.size(); ++lane) {
      const ColumnProfile* const column = profiles_.find(rows_.sources[lane]);
      if (column != nullptr && column->place != kNoPlace) {
        out_.of_watched_[column->place] = lane;
      } else if (column != nullptr || profiles_.knows_cross(schema_, rows_.sources[lane])) {
        out_.others_.push_back(lane);
      }
    }
    for (const ColumnId id : profiles_.watched()) {
      const std::uint32_t lane = out_.of_watched_[profiles_[id].place];
      add_column(&profiles_[id], lane == kNoPlace ? out_.gaps_.data() : rows_[lane]);
    }
    for (const std::uint32_t lane : out_.others_)
      add_column(profiles_.find(rows_.sources[lane]), rows_[lane]);
    const Tiles& tiles = profiles_.tiles();
    lane_kernels().tiles({tiles.grids(), tiles.cuts(), tiles.size(),
                          static_cast<std::uint32_t>(first_tile_slot(slots_)), slots_, stride_,
                          out_.places_.data(), cells()},
                         rows_.count);
    for (size_t tile = 0; tile < tiles.size(); ++tile) next_lane();
  }

  void pack() {
    out_.make_room(lanes_ * rows_.count);
    const size_t first = out_.served_.size();
    out_.offsets_.resize(first + rows_.count + 1);
    lane_kernels().pack({out_.cells_.data(), out_.lane_slots_.data(), lanes_, stride_, rows_.count,
                         out_.work_.data()},
                        &out_.offsets_[first], out_.slots_.data(), out_.values_.data());
    out_.served_.resize(first + rows_.count);
    for (size_t r = first; r < first + rows_.count; ++r)
      out_.served_[r] = static_cast<std::uint32_t>(out_.offsets_[r + 1] - out_.offsets_[r]);
  }

 private:
  static void grow(auto& scratch, size_t size) { scratch.resize(std::max(scratch.size(), size)); }
  [[nodiscard]] std::uint32_t* cells() const { return &out_.cells_[lanes_ * stride_]; }
  std::uint32_t* next_lane(std::int32_t amount_slot = -1) {
    out_.lane_slots_[lanes_] = amount_slot;
    return &out_.cells_[lanes_++ * stride_];
  }
  /// A column with no axis has a lane that nothing reads.
  [[nodiscard]] std::uint32_t* places_of(const ColumnProfile& column) const {
    return &out_.places_[std::min<size_t>(column.first_axis, profiles_.axes().size()) * stride_];
  }
  [[nodiscard]] std::uint32_t cell_of(Hash token) const {
    return static_cast<std::uint32_t>(slot_of_token(token, slots_)) + 1;
  }
  void add_lane(const Hash* words, auto cell_of_word) {
    std::transform(words, words + rows_.count, next_lane(), cell_of_word);
  }

  /// A cross has no profile.
  void add_column(const ColumnProfile* column, const Hash* words) {
    if (column == nullptr)
      return add_lane(words, [this](Hash word) { return word == kGapWord ? 0 : cell_of(word); });
    if (column->role == Role::kCategorical) return add_categories(*column, words);
    column->role == Role::kTime ? add_times(*column, words) : add_numbers(*column, words);
    if (column->marks_gaps() &&
        lane_kernels().survey(words, rows_.count, 0, 0).present < rows_.count)
      add_lane(words, [cell = cell_of(column->gap_token)](Hash word) {
        return word == kGapWord ? cell : 0;
      });
  }

  void add_categories(const ColumnProfile& column, const Hash* words) {
    const Hash skipped = column.skips_zeros ? column.zero_word : kGapWord;
    const std::uint32_t of_gap = column.marks_gaps() ? cell_of(column.gap_token) : 0;
    std::uint32_t* const places = places_of(column);
    lane_kernels().categories({words, skipped, static_cast<std::uint32_t>(column.gap_token), of_gap,
                               slots_, next_lane(), places},
                              rows_.count);
    if (!column.marks_gaps() && !column.skips_zeros)
      add_lane(words, [cell = cell_of(column.presence_token())](Hash word) {
        return word == kGapWord ? 0 : cell;
      });
  }

  void add_numbers(const ColumnProfile& column, const Hash* words) {
    const bool has_ids = lane_kernels().numbers({column.scale.form(),
                                                 column.least,
                                                 column.greatest,
                                                 !column.marks_gaps(),
                                                 {column.keys[0], column.keys[1], column.keys[2]},
                                                 slots_,
                                                 stride_,
                                                 cells(),
                                                 places_of(column)},
                                                words, rows_.count);
    next_lane(column.amount_slots[0]);
    next_lane(column.amount_slots[1]);
    for (size_t k = 0; schema_.options().bins && k < (has_ids ? 3 : 2); ++k) next_lane();
  }

  void add_times(const ColumnProfile& column, const Hash* words) {
    constexpr size_t kParts = TimeFeatures::kIndicators;
    const size_t stride = stride_;
    for (size_t r = 0; r < rows_.count; ++r) {
      const bool is_gap = words[r] == kGapWord;
      const TimeFeatures time(is_gap ? 0 : std::bit_cast<double>(words[r]));
      std::uint32_t* const row = cells() + r;
#pragma GCC unroll 4
      for (size_t k = 0; k < kParts; ++k) {
        row[k * stride] =
            is_gap
                ? 0
                : static_cast<std::uint32_t>(slot_of_word(column.keys[k] + time.parts[k], slots_)) +
                      1;
        row[(kParts + k) * stride] =
            is_gap ? 0 : std::bit_cast<std::uint32_t>(static_cast<float>(time.waves[k]) + 0.0F);
      }
      if (column.first_axis == kNoPlace) continue;
      place_time(column, is_gap ? nullptr : &time,
                 [places = places_of(column) + r, stride](size_t k, std::uint32_t place) {
                   places[k * stride] = place;
                 });
    }
    for (size_t k = 0; k < kParts; ++k) next_lane();
    for (const std::int32_t slot : column.amount_slots) next_lane(slot);
  }

  TunedFeatures& out_;
  const Schema& schema_;
  const Profiles& profiles_;
  const ColumnReadings rows_;
  const std::uint32_t slots_;
  const size_t stride_;
  size_t lanes_ = 0;
};

void TunedFeatures::add(const Schema& schema, const Profiles& profiles,
                        const ColumnReadings& rows) {
  LaneMaker maker(*this, schema, profiles, rows);
  maker.fill();
  maker.pack();
}

}  // namespace ftrl::detail::tables
