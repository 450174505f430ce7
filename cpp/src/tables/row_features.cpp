#include "tables/row_features.hpp"

namespace ftrl::detail::tables {
namespace {

std::string name_of_bin(const KnownColumn& column, double value, unsigned shift) {
  const Hash bin = bin_of(value, shift);
  const std::string inner = shortest(std::bit_cast<double>(bin << shift));
  const std::string outer = shortest(std::bit_cast<double>((bin + 1) << shift));
  if (value == 0) return column.name + "=0";
  return value > 0 ? text(column.name, " in [", inner, ", ", outer, ")")
                   : text(column.name, " in (", outer, ", ", inner, "]");
}

}  // namespace

RowFeatures::Range RowFeatures::add_tokens(const Schema& schema, const Entry& entry,
                                           std::vector<std::string>* names) {
  const KnownColumn& column = schema[entry.column];
  const Cell& cell = entry.cell;
  const size_t first = tokens_.size();
  if (column.role == Role::kNumeric) {
    tokens_.push_back(coarse_token(cell.number(), column.key));
    if (names != nullptr) names->push_back(name_of_bin(column, cell.number(), kCoarseShift));
  } else if (column.role == Role::kText) {
    words_.append(cell.text(), column.key, static_cast<size_t>(schema.options().ngrams), tokens_,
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

void RowFeatures::add_number(const Schema& schema, const Entry& entry,
                             std::vector<std::string>* names) {
  const KnownColumn& column = schema[entry.column];
  const double value = entry.cell.number();
  if (value != 0) {
    features_.push_back({value_token(column.key), value, entry.column});
    if (names != nullptr)
      names->push_back(column.name == "intercept" ? "intercept (column)" : column.name);
  }
  if (!schema.options().bins) return;
  features_.push_back({tokens_.back(), 1, entry.column});
  features_.push_back({fine_token(value, column.key), 1, entry.column});
  if (names == nullptr) return;
  names->push_back(token_names_.back());
  names->push_back(name_of_bin(column, value, kFineShift));
}

void RowFeatures::add_cross(const Schema& schema, size_t number, std::vector<std::string>* names) {
  const Cross& cross = schema.crosses()[number];
  const bool triple = cross.members.size() == 3;
  const Range a = ranges_[cross.members[0]];
  const Range b = ranges_[cross.members[1]];
  const Range c = triple ? ranges_[cross.members[2]] : Range{0, 1};
  if (c.count == 0) return;
  const Hash seed = schema.options().seed;
  for (size_t i = a.first; i < a.first + a.count; ++i) {
    for (size_t j = b.first; j < b.first + b.count; ++j) {
      for (size_t k = c.first; k < c.first + c.count; ++k) {
        features_.push_back({triple ? xxh64_of_words(seed, tokens_[i], tokens_[j], tokens_[k])
                                    : xxh64_of_words(seed, tokens_[i], tokens_[j]),
                             1, schema.size() + number});
        if (names == nullptr) continue;
        names->push_back(text(token_names_[i], " & ", token_names_[j]));
        if (triple) names->back() += " & " + token_names_[k];
      }
    }
  }
}

void RowFeatures::forget_row(const Schema& schema) {
  tokens_.clear();
  token_names_.clear();
  if (ranges_.size() < schema.size()) ranges_.resize(schema.size());
  for (const Cross& cross : schema.crosses()) {
    for (const ColumnId member : cross.members) ranges_[member] = {};
  }
}

std::span<const RowFeatures::Feature> RowFeatures::of(const Schema& schema,
                                                      std::span<const Entry> row,
                                                      std::vector<std::string>* names) {
  forget_row(schema);
  features_.clear();
  for (const Entry& entry : row) {
    const Range range = add_tokens(schema, entry, names == nullptr ? nullptr : &token_names_);
    ranges_[entry.column] = range;
    if (schema[entry.column].role == Role::kNumeric) {
      add_number(schema, entry, names);
      continue;
    }
    for (size_t k = range.first; k < range.first + range.count; ++k) {
      features_.push_back({tokens_[k], 1, entry.column});
      if (names != nullptr) names->push_back(token_names_[k]);
    }
  }
  for (size_t number = 0; number < schema.crosses().size(); ++number)
    add_cross(schema, number, names);
  return features_;
}

template <class Count>
double RowFeatures::count_features(const Schema& schema, std::span<const Entry> row,
                                   Count&& count_of) {
  forget_row(schema);
  double total = 0;
  for (const Entry& entry : row) {
    if (total > kMostFeatures) return total;
    const size_t count = ranges_[entry.column].count = count_of(entry);
    const bool numeric = schema[entry.column].role == Role::kNumeric;
    total += static_cast<double>(numeric && schema.options().bins ? 3 : count);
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
