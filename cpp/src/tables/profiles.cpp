#include "tables/profiles.hpp"

#include <algorithm>

#include "learners/self_tuning/settings.hpp"

namespace ftrl::detail::tables {
namespace {

/// A row costs time for its cells, and for this many other columns at most.
constexpr size_t kMostWatched = 256;
constexpr std::uint8_t kMostRarity = 4;
/// After this many rows a column can only become less rare, so the tiles settle.
constexpr std::uint64_t kSettlingRows = 1024;

/// Of a column that has something other than its usual value in that many rows.
std::uint8_t rarity_of(std::uint64_t unusual, std::uint64_t rows) {
  if (unusual == 0) return kNeverDealt;
  std::uint8_t rarity = 0;
  for (unusual *= 16; unusual < rows && rarity < kMostRarity; unusual *= 4) ++rarity;
  return rarity;
}

/// It turns on above `on`, and off below `off`.
bool is_above(bool was, std::uint64_t part, std::uint64_t whole, double on, double off) {
  return static_cast<double>(part) > (was ? off : on) * static_cast<double>(whole);
}

bool is_midnight(Hash word) {
  return static_cast<std::int64_t>(std::min(std::bit_cast<double>(word), 0x1p62)) % kSecondsInDay ==
         0;
}

/// The value has `count` before it.
FTRL_INLINE inline void sample_number(ColumnProfile& column, Hash word, std::uint64_t count) {
  if (!column.sample.take(std::bit_cast<double>(word), count)) [[likely]]
    return;
  column.renew_scale();
}

/// As Profiles::steady_rows, for one column. A row that ends a stretch is the last.
size_t steady_words(const ColumnProfile* column, const Hash* words, size_t count) {
  std::uint64_t left = column == nullptr ? 0 : column->sample.stretch_end() - column->count;
  for (size_t k = 0; k < count; ++k) {
    if (words[k] == kGapWord) continue;
    if (column == nullptr || column->is_beyond(std::bit_cast<double>(words[k]))) return k;
    if (--left == 0) return k + 1;
  }
  return count;
}

void add_axes(const KnownColumn& known, ColumnId id, ColumnProfile& column,
              std::vector<Axis>& axes) {
  const size_t first = axes.size();
  const auto add = [&](size_t group, Hash number, bool is_ordered) {
    if (column.rarity[group] != kNeverDealt)
      axes.push_back(
          {xxh64_of_words(known.key + kAxisSalt, number), id, is_ordered, column.rarity[group]});
  };
  if (column.role == Role::kTime) {
    for (size_t k = 0; k < kHourAxes; ++k) add(1, k, k >= 1);
    for (size_t k = 0; k < kDateAxes; ++k) add(0, kHourAxes + k, k >= 2);
  } else {
    add(0, 0, column.role == Role::kNumeric);
  }
  if (axes.size() > first) column.first_axis = static_cast<std::uint32_t>(first);
}

}  // namespace

void ColumnProfile::renew_scale() {
  if (sample.points().empty()) return;
  NumberScale renewed = NumberScale::of(sample.points(), scale.form().skips_zeros);
  if (!scale.is_near(renewed)) scale = std::move(renewed);
}

ColumnProfile Profiles::start(const KnownColumn& column, Hash word) const {
  ColumnProfile profile;
  profile.role = column.role.value_or(Role::kText);
  for (size_t k = 0; k < profile.keys.size(); ++k) {
    const Hash token = xxh64_of_words(column.key + kProfileSalt, k);
    profile.keys[k] = static_cast<std::uint32_t>(token);
    // The first slot for amounts is the intercept's.
    profile.amount_slots[k] =
        static_cast<std::int32_t>(slots_) + 1 + slot_of(token, kAmountSlots - 1);
  }
  profile.zero_word = profile.role == Role::kCategorical ? integer_token(0, column.key) : 0;
  profile.gap_token = xxh64_of_words(column.key + kGapSalt);
  profile.first_row = rows_;
  profile.first_word = word;
  if (profile.role != Role::kNumeric) return profile;
  profile.least = profile.greatest = std::bit_cast<double>(word);
  profile.scale = NumberScale::of({&profile.least, 1}, false);
  return profile;
}

bool Profiles::knows_cross(const Schema& schema, size_t source) const {
  return source >= schema.size() &&
         std::ranges::all_of(schema.crosses()[source - schema.size()].members,
                             [&](ColumnId id) { return find(id) != nullptr; });
}

void Profiles::learn(const Schema& schema, RowReadings row) {
  if (columns_.size() < schema.size()) columns_.resize(schema.size());
  size_t last = schema.size();
  for (const auto& [word, value, source] : row) {
    if (source >= schema.size() || std::exchange(last, source) == source) continue;
    ColumnProfile& column = columns_[source];
    if (column.count == 0) [[unlikely]]
      column = start(schema[static_cast<ColumnId>(source)], word);
    if (column.role == Role::kNumeric) {
      column.least = std::min(column.least, std::bit_cast<double>(word));
      column.greatest = std::max(column.greatest, std::bit_cast<double>(word));
      sample_number(column, word, column.count);
    }
    column.zeros +=
        (column.role == Role::kTime ? is_midnight(word) : word == column.zero_word) ? 1 : 0;
    column.like_first += word == column.first_word ? 1 : 0;
    ++column.count;
  }
  count_rows(schema, 1);
}

size_t Profiles::steady_rows(const Schema& schema, ColumnReadings rows,
                             std::vector<Survey>& surveys) const {
  size_t count = std::min<std::uint64_t>(rows.count, next_review_ - rows_);
  surveys.resize(rows.sources.size());
  const auto survey = [&](size_t lane, const ColumnProfile* column) -> const Survey& {
    return surveys[lane] =
               lane_kernels().survey(rows[lane], count, column == nullptr ? 0 : column->zero_word,
                                     column == nullptr ? 0 : column->first_word);
  };
  size_t outdated = 0;  // surveys
  for (size_t lane = 0; lane < surveys.size() && rows.sources[lane] < schema.size() && count > 0;
       ++lane) {
    const ColumnProfile* const column = find(rows.sources[lane]);
    const Survey& found = survey(lane, column);
    if (found.present == 0 ||
        (column != nullptr &&
         (column->role != Role::kNumeric ||
          (column->count + found.present < column->sample.stretch_end() &&
           !column->is_beyond(found.least) && !column->is_beyond(found.greatest)))))
      continue;
    count = steady_words(column, rows[lane], count);
    outdated = lane + 1;
  }
  for (size_t lane = 0; lane < outdated; ++lane) survey(lane, find(rows.sources[lane]));
  return count;
}

void Profiles::learn(const Schema& schema, const ColumnReadings& rows,
                     std::span<const Survey> surveys) {
  for (size_t lane = 0; lane < surveys.size() && rows.sources[lane] < schema.size(); ++lane) {
    const Survey& found = surveys[lane];
    if (found.present == 0) continue;
    ColumnProfile& column = columns_[rows.sources[lane]];
    const std::span words(rows[lane], rows.count);
    const std::uint64_t end = column.count + found.present;
    if (column.role == Role::kNumeric) {
      column.least = std::min(column.least, found.least);
      column.greatest = std::max(column.greatest, found.greatest);
      for (std::uint64_t next = 0;
           found.present == words.size() && (next = column.sample.next()) < end;)
        sample_number(column, words[next - column.count], next);
      for (std::uint64_t k = 0, count = column.count; column.sample.next() < end; ++k) {
        if (words[k] != kGapWord) sample_number(column, words[k], count++);
      }
    }
    column.zeros += column.role != Role::kTime
                        ? found.zeros
                        : static_cast<size_t>(std::ranges::count_if(words, [](Hash word) {
                            return word != kGapWord && is_midnight(word);
                          }));
    column.like_first += found.like_first;
    column.count = end;
  }
  count_rows(schema, rows.count);
}

void Profiles::count_rows(const Schema& schema, size_t count) {
  rows_ += count;
  if (rows_ >= next_review_) review(schema);
}

void Profiles::review(const Schema& schema) {
  next_review_ = rows_ + 1 + rows_ / 16;
  if (std::exchange(scales_are_due_, false))
    std::ranges::for_each(columns_, &ColumnProfile::renew_scale);
  bool has_changed = false;
  for (ColumnId id = 0; id < columns_.size(); ++id) {
    ColumnProfile& column = columns_[id];
    if (column.count == 0 || column.role == Role::kText) continue;
    const auto before = std::pair(column.skips_gaps, column.rarity);
    const std::uint64_t rows = rows_ - column.first_row;
    const std::uint64_t gaps = rows - column.count;
    // A column that came late has to show first that it is here to stay.
    const bool is_proven = column.first_row == 0 || rows >= 16;
    column.skips_gaps = !is_proven || is_above(column.skips_gaps, gaps, rows, 0.9, 0.75);
    column.skips_zeros = column.role == Role::kCategorical &&
                         is_above(column.skips_zeros, column.zeros, column.count, 0.75, 0.5);
    if (!is_proven) continue;
    const std::uint64_t unusual = rows - std::max(gaps, column.like_first);
    const std::uint64_t nonzero = std::min(unusual, rows - column.zeros);
    std::array rarity{rarity_of(nonzero, rows), kNeverDealt};
    if (column.role == Role::kTime) {
      rarity = {schema[id].clock == Clock::kTimeOfDay ? kNeverDealt : rarity_of(unusual, rows),
                rarity_of(std::min(unusual, column.count - column.zeros), rows)};
    }
    for (size_t k = 0; k < rarity.size(); ++k)
      column.rarity[k] = rows < kSettlingRows ? rarity[k] : std::min(rarity[k], column.rarity[k]);
    has_changed = has_changed || before != std::pair(column.skips_gaps, column.rarity);
  }
  if (has_changed) lay_out(schema);
}

void Profiles::lay_out(const Schema& schema) {
  std::vector<ColumnId> watched;
  for (ColumnId id = 0; id < columns_.size(); ++id) {
    ColumnProfile& column = columns_[id];
    column.first_axis = column.place = kNoPlace;
    if (column.role != Role::kText &&
        (!column.skips_gaps || std::ranges::min(column.rarity) != kNeverDealt))
      watched.push_back(id);
  }
  const auto by_name = [&](ColumnId a, ColumnId b) { return schema[a].precedes(schema[b]); };
  if (watched.size() > kMostWatched) {
    const auto standing = [&](ColumnId id) {
      return std::pair(std::ranges::min(columns_[id].rarity), columns_[id].first_row);
    };
    std::ranges::nth_element(watched, watched.begin() + kMostWatched, [&](ColumnId a, ColumnId b) {
      return standing(a) != standing(b) ? standing(a) < standing(b) : by_name(a, b);
    });
    watched.resize(kMostWatched);
  }
  std::ranges::sort(watched, by_name);
  std::vector<Axis> axes;
  for (std::uint32_t place = 0; place < watched.size(); ++place) {
    const ColumnId id = watched[place];
    columns_[id].place = place;
    if (tile_count_ > 0) add_axes(schema[id], id, columns_[id], axes);
  }
  if (axes != axes_) tiles_ = Tiles(axes, tile_count_, schema.options().seed);
  axes_ = std::move(axes);
  watched_ = std::move(watched);
}

Profiles Profiles::frozen() const {
  Profiles copy = *this;
  copy.has_samples_ = false;
  for (ColumnProfile& column : copy.columns_) column.sample = {};
  return copy;
}

void Profiles::write(ByteWriter& out, const Schema& schema) const {
  out.field(rows_);
  out.field(next_review_);
  out.field(scales_are_due_);
  for (const ColumnId id : schema.learned_ids()) {
    const ColumnProfile* const column = find(id);
    out.field(column == nullptr ? 0 : column->count);
    if (column == nullptr) continue;
    for (const std::uint64_t number :
         {column->first_word, column->first_row, column->zeros, column->like_first})
      out.field(number);
    for (const bool flag : {column->skips_zeros, column->skips_gaps}) out.field(flag);
    for (const std::uint8_t rarity : column->rarity) out.field(rarity);
    if (column->role != Role::kNumeric) continue;
    out.field(column->least);
    out.field(column->greatest);
    column->scale.write(out);
    if (has_samples_) column->sample.write(out);
  }
}

void Profiles::read(ByteReader& in, const Schema& schema) {
  in.field(rows_);
  in.field(next_review_);
  in.field(scales_are_due_);
  if (rows_ >> 52U != 0 || next_review_ <= rows_) refuse("a total is out of range");
  columns_.resize(schema.size());
  for (const ColumnId id : schema.learned_ids()) {
    const auto count = in.get<std::uint64_t>();
    if (count == 0) continue;
    ColumnProfile& column = columns_[id] = start(schema[id], 0);
    column.count = count;
    for (std::uint64_t* number :
         {&column.first_word, &column.first_row, &column.zeros, &column.like_first})
      in.field(*number);
    for (bool* flag : {&column.skips_zeros, &column.skips_gaps}) in.field(*flag);
    for (std::uint8_t& rarity : column.rarity) in.field(rarity);
    if (column.role == Role::kNumeric) {
      in.field(column.least);
      in.field(column.greatest);
      require_moderate("a column's summary", std::array{column.least, column.greatest});
      column.scale = NumberScale::read(in);
      if (has_samples_) column.sample = NumberSample::read(in, count);
    }
    if (column.first_row > rows_ || count > rows_ - column.first_row ||
        std::max(column.zeros, column.like_first) > count || column.least > column.greatest ||
        std::ranges::any_of(column.rarity, [](std::uint8_t rarity) {
          return rarity > kMostRarity && rarity != kNeverDealt;
        }))
      refuse("a column's counts are out of range");
  }
  lay_out(schema);
}

}  // namespace ftrl::detail::tables
