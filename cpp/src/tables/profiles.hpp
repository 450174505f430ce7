// What the self-tuning model has learned of its columns, apart from any label.
#pragma once

#include "tables/number_summary.hpp"
#include "tables/readings.hpp"
#include "tables/tiles.hpp"

namespace ftrl::detail::tables {

constexpr std::uint8_t kNeverDealt = 255;
constexpr std::uint32_t kNoPlace = ~std::uint32_t{0};

/// A time's axes are its hour and the day's two waves, and then its weekday, its month and the
/// year's two waves. It has each group unless that is never dealt.
constexpr size_t kHourAxes = 3, kDateAxes = 4;

struct ColumnProfile {
  // These follow from the schema.
  Role role = Role::kText;
  std::array<std::uint32_t, 4> keys{};  // of a number's ranges and id, or of a time's parts
  /// Of a number's rank and amount, or of a time's waves.
  std::array<std::int32_t, 4> amount_slots{};
  Hash zero_word = 0;
  Hash gap_token = 0;

  // These follow from the reviews.
  /// A category of 0 or False then gives nothing, as suits one-hot columns.
  bool skips_zeros = false;
  bool skips_gaps = true;
  /// See Axis. A time has the second for the axes of its hours.
  std::array<std::uint8_t, 2> rarity{kNeverDealt, kNeverDealt};
  std::uint32_t place = kNoPlace;  // among the watched columns
  std::uint32_t first_axis = kNoPlace;

  std::uint64_t count = 0;  // of the rows that have it
  std::uint64_t first_row = 0;
  std::uint64_t zeros = 0;  // or for a time, midnights
  Hash first_word = 0;
  std::uint64_t like_first = 0;

  double least = 0, greatest = 0;
  NumberScale scale;
  NumberSample sample;

  [[nodiscard]] bool marks_gaps() const { return !skips_gaps && place != kNoPlace; }
  /// Where a gap gives nothing, this tells a new category from one.
  [[nodiscard]] Hash presence_token() const { return ~gap_token; }
  /// From the sample, unless the scale is still near enough.
  void renew_scale();
  /// The number, held inside those that were learned.
  [[nodiscard]] double held(double x) const { return std::min(std::max(x, least), greatest); }
  /// Whether its ranges lie beyond those of all the numbers learned.
  [[nodiscard]] bool is_beyond(double x) const {
    return FineBin::word(x) != FineBin::word(held(x));
  }
};

/// It changes with the rows learned alone, so their cuts change no bit. Which columns are watched,
/// and so have gap features and tiles, is reviewed whenever the rows have grown by a sixteenth.
class Profiles {
 public:
  /// A snapshot's has no samples.
  Profiles(size_t slots, size_t tiles, bool has_samples)
      : slots_(slots), tile_count_(tiles), has_samples_(has_samples) {}

  /// Takes in a row, after its features were made.
  void learn(const Schema& schema, RowReadings row);
  /// How many of these rows have the features that they would have now, and nothing new. It leaves
  /// a survey of each source over those rows.
  size_t steady_rows(const Schema& schema, ColumnReadings rows, std::vector<Survey>& surveys) const;
  /// Takes in such rows.
  void learn(const Schema& schema, const ColumnReadings& rows, std::span<const Survey> surveys);
  /// Takes in the rows that the shards have had since they were copies of it. Each has a schema of
  /// its own, whose columns `schema` has too.
  using Shard = std::pair<const Profiles*, const Schema*>;
  void merge(const Schema& schema, std::span<const Shard> shards);
  /// A copy without what only learning needs.
  [[nodiscard]] Profiles frozen() const;

  void write(ByteWriter& out, const Schema& schema) const;
  void read(ByteReader& in, const Schema& schema);

  [[nodiscard]] size_t slots() const { return slots_; }
  [[nodiscard]] size_t tile_count() const { return tile_count_; }
  /// Null for a column that no row has had yet.
  [[nodiscard]] const ColumnProfile* find(size_t id) const {
    return id < columns_.size() && columns_[id].count != 0 ? &columns_[id] : nullptr;
  }
  /// Whether it is a cross of columns that rows have had.
  [[nodiscard]] bool knows_cross(const Schema& schema, size_t source) const;
  /// That of a column whose first word is this.
  [[nodiscard]] ColumnProfile start(const KnownColumn& column, Hash word) const;

  /// In the order of their names.
  [[nodiscard]] std::span<const ColumnId> watched() const { return watched_; }
  [[nodiscard]] const ColumnProfile& operator[](ColumnId id) const { return columns_[id]; }
  [[nodiscard]] const Tiles& tiles() const { return tiles_; }
  [[nodiscard]] std::span<const Axis> axes() const { return axes_; }

 private:
  void count_rows(const Schema& schema, size_t count);
  void review(const Schema& schema);
  void lay_out(const Schema& schema);

  size_t slots_, tile_count_;
  bool has_samples_;
  bool scales_are_due_ = false;  // at the next review, after a merge
  std::uint64_t rows_ = 0, next_review_ = 1;
  std::vector<ColumnProfile> columns_;  // by id
  std::vector<ColumnId> watched_;
  std::vector<Axis> axes_;
  Tiles tiles_;
};

inline const LaneKernels& lane_kernels() { return FTRL_KERNELS(kLaneKernels); }

}  // namespace ftrl::detail::tables
