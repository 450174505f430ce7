#include "tables/row_features.hpp"

namespace ftrl::detail::tables {
namespace {

template <class Kind>
[[gnu::noinline]] void add_name(const KnownColumn& column, double value,
                                std::vector<std::string>& names) {
  names.push_back(Kind::name(column, value));
}

[[gnu::noinline]] RowFeatures::Feature* add_time(const KnownColumn& column, const Entry& entry,
                                                 RowFeatures::Feature* next,
                                                 std::vector<std::string>* names) {
  const TimeFeatures time(whole_seconds(entry.cell));
  for (size_t k = 0; k < TimeFeatures::kIndicators; ++k) {
    *next++ = {time.indicator_token(column.key, k), 1, entry.column};
    if (names != nullptr) names->push_back(time.indicator_name(column, k));
  }
  for (size_t k = 0; k < TimeFeatures::kWaves; ++k) {
    if (time.waves[k] == 0) continue;
    *next++ = {TimeFeatures::wave_token(column.key, k), time.waves[k], entry.column};
    if (names != nullptr) names->push_back(TimeFeatures::wave_name(column, k));
  }
  return next;
}

/// Whether it may give more than one category.
bool is_plural(const KnownColumn& column, const Cell& cell) {
  return cell.kind == Cell::Kind::kList || column.role == Role::kText;
}

}  // namespace

RowFeatures::Range RowFeatures::add_tokens(const Schema& schema, const Entry& entry,
                                           std::vector<std::string>* names) {
  const KnownColumn& column = schema[entry.column];
  const Cell& cell = entry.cell;
  const size_t first = tokens_.size();
  if (column.role == Role::kNumeric) {
    tokens_.push_back(indicator_token<CrossedFeature>(column, cell.number()));
    if (names != nullptr) add_name<CrossedFeature>(column, cell.number(), *names);
  } else if (column.role == Role::kTime) {
    const TimeFeatures time(whole_seconds(cell));
    tokens_.push_back(time.indicator_token(column.key, TimeFeatures::kCrossed));
    if (names != nullptr) names->push_back(time.indicator_name(column, TimeFeatures::kCrossed));
  } else if (column.role == Role::kText) {
    words_.append(cell.text(), column.key,
                  {static_cast<size_t>(schema.options().ngrams), schema.has_ascii_words()}, tokens_,
                  names);
    for (size_t k = first; names != nullptr && k < tokens_.size(); ++k)
      (*names)[k] = text(column.name, " has \"", (*names)[k], '"');
  } else {
    for (const Cell& item : cell.kind == Cell::Kind::kList ? cell.items() : std::span(&cell, 1)) {
      if (item.is_null()) continue;
      tokens_.push_back(category_token(item, column.key));
      if (names != nullptr) names->push_back(text(column.name, "=", spelling(item)));
    }
  }
  return {first, tokens_.size() - first};
}

RowFeatures::Feature* RowFeatures::add_cross(const Schema& schema, size_t number, Feature* next,
                                             std::vector<std::string>* names) {
  const Cross& cross = schema.crosses()[number];
  const bool triple = cross.members.size() == 3;
  const Range a = ranges_[cross.members[0]];
  const Range b = ranges_[cross.members[1]];
  const Range c = triple ? ranges_[cross.members[2]] : Range{0, 1};
  if (a.count == 0 || b.count == 0 || c.count == 0) return next;
  next = room_after(next, a.count * b.count * c.count);
  const Hash seed = schema.options().seed;
  for (size_t i = a.first; i < a.first + a.count; ++i) {
    for (size_t j = b.first; j < b.first + b.count; ++j) {
      for (size_t k = c.first; k < c.first + c.count; ++k) {
        *next++ = {cross_token(seed, tokens_[i], tokens_[j], triple ? &tokens_[k] : nullptr), 1,
                   schema.size() + number};
        if (names == nullptr) continue;
        names->push_back(text(token_names_[i], " & ", token_names_[j]));
        if (triple) names->back() += " & " + token_names_[k];
      }
    }
  }
  return next;
}

void RowFeatures::forget_row(const Schema& schema) {
  tokens_.clear();
  token_names_.clear();
  if (ranges_.size() < schema.size()) ranges_.resize(schema.size());
  for (const Cross& cross : schema.crosses()) {
    for (const ColumnId member : cross.members) ranges_[member] = {};
  }
}

template <class AddOwn>
FTRL_INLINE inline std::span<const RowFeatures::Feature> RowFeatures::gather(
    const Schema& schema, std::span<const Entry> row, std::vector<std::string>* names,
    AddOwn&& add_own) {
  forget_row(schema);
  // There is always room for each entry that is left to be a time.
  const size_t room = TimeFeatures::kWidth * row.size();
  Feature* next = room_after(features_.data(), room);
  for (const Entry& entry : row) {
    const KnownColumn& column = schema[entry.column];
    const bool has_own = column.role == Role::kNumeric || column.role == Role::kTime;
    if (has_own) next = add_own(entry, next);
    if (!column.crossed && names == nullptr && !is_plural(column, entry.cell)) {
      if (!has_own) *next++ = {category_token(entry.cell, column.key), 1, entry.column};
      continue;
    }
    const Range range = add_tokens(schema, entry, names == nullptr ? nullptr : &token_names_);
    ranges_[entry.column] = range;
    next = room_after(next, range.count + room);
    for (size_t k = range.first; !has_own && k < range.first + range.count; ++k) {
      *next++ = {tokens_[k], 1, entry.column};
      if (names != nullptr) names->push_back(token_names_[k]);
    }
  }
  for (size_t number = 0; number < schema.crosses().size(); ++number)
    next = add_cross(schema, number, next, names);
  return {features_.data(), next};
}

std::span<const RowFeatures::Feature> RowFeatures::of(const Schema& schema,
                                                      std::span<const Entry> row,
                                                      std::vector<std::string>* names) {
  return gather(schema, row, names, [&](const Entry& entry, Feature* next) FTRL_INLINE {
    const KnownColumn& column = schema[entry.column];
    if (column.role == Role::kTime) return add_time(column, entry, next, names);
    const double value = entry.cell.number();
    each_number_feature(schema.options(), [&]<class Kind>(Kind /*feature*/) FTRL_INLINE {
      if constexpr (Amount<Kind>) {
        const double amount = Kind::value(column, value);
        if (amount == 0) return;
        *next++ = {Kind::token(column), amount, entry.column};
      } else {
        *next++ = {indicator_token<Kind>(column, value), 1, entry.column};
      }
      if (names != nullptr) add_name<Kind>(column, value, *names);
    });
    return next;
  });
}

std::span<const RowFeatures::Feature> RowFeatures::readings_of(const Schema& schema,
                                                               std::span<const Entry> row,
                                                               std::vector<std::string>* names) {
  return gather(schema, row, names, [&](const Entry& entry, Feature* next) FTRL_INLINE {
    const bool is_time = schema[entry.column].role == Role::kTime;
    *next = {std::bit_cast<Hash>(is_time ? whole_seconds(entry.cell) : entry.cell.number() + 0.0),
             1, entry.column};
    if (names != nullptr) names->emplace_back();
    return next + 1;
  });
}

template <class Count>
double RowFeatures::count_features(const Schema& schema, std::span<const Entry> row,
                                   Count&& count_of) {
  forget_row(schema);
  double total = 0;
  for (const Entry& entry : row) {
    if (total > kMostFeatures) return total;
    const size_t count = ranges_[entry.column].count = count_of(entry);
    total += static_cast<double>(count * cell_width(schema, entry.column));
  }
  for (const Cross& cross : schema.crosses()) {
    double product = 1;
    for (const ColumnId member : cross.members)
      product *= static_cast<double>(ranges_[member].count);
    total += product;
  }
  return total;
}

size_t RowFeatures::require_few(const Schema& schema, std::span<const Entry> row,
                                std::optional<size_t> number) {
  static_assert(9 * kMostColumns <= kMostFeatures,
                "numbers, times and their crosses are always few");
  if (std::ranges::none_of(
          row, [&](const Entry& entry) { return is_plural(schema[entry.column], entry.cell); }))
    return number_width(schema.options()) * row.size() + schema.crosses().size();
  // A bound from sizes alone clears nearly every row.
  double count = count_features(schema, row, [&](const Entry& entry) -> size_t {
    if (schema[entry.column].role == Role::kText)
      return (size_t{entry.cell.size} + 1) / 2 * static_cast<size_t>(schema.options().ngrams);
    return entry.cell.kind == Cell::Kind::kList ? entry.cell.size : 1;
  });
  if (count > kMostFeatures) {
    count = count_features(
        schema, row, [&](const Entry& entry) { return add_tokens(schema, entry, nullptr).count; });
  }
  if (count > kMostFeatures) {
    refuse(number ? text("row ", *number) : "the row", " has more than ", kMostFeatures,
           " features; note that crosses of lists and texts multiply");
  }
  return static_cast<size_t>(count);
}

}  // namespace ftrl::detail::tables
