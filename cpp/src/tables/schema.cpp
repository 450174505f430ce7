#include "tables/schema.hpp"

#include <algorithm>

#include "tables/fitting.hpp"
#include "tables/tokens.hpp"

namespace ftrl::detail::tables {

namespace {

ColumnState read_column_state(ByteReader& in) {
  ColumnState saved{{}, true};
  read_options(in, {{"role", &saved.role}}, "role");
  if (saved.role == Role::kTime) saved.clock = static_cast<Clock>(in.get<std::uint8_t>());
  if (in.version < 3) return saved;
  saved.spelling = static_cast<Spelling>(in.get<std::uint8_t>());
  in.field(saved.positions);
  in.field(saved.has_fields);
  saved.tally = Tally::read(in);
  return saved;
}

bool fits_role(const ColumnState& saved) {
  return saved.role && saved.clock <= Clock::kTimeOfDay && is_known(saved.spelling) &&
         (saved.spelling == Spelling::kAsGiven || saved.role == Role::kCategorical) &&
         saved.positions <= (saved.role == Role::kNumeric ? kMostColumns : 0);
}

/// Columns that differ in this read their cells in different ways.
std::string kind_of_cells(const ColumnState& column) {
  if (column.has_fields) return "structs";
  if (column.positions != 0) return text("lists of ", column.positions, " numbers");
  if (column.clock) return name_of_times(*column.clock);
  if (column.role == Role::kNumeric) return "numbers";
  return column.spelling == Spelling::kBools ? "bools" : "categories";
}

}  // namespace

KnownColumn::KnownColumn(std::string_view of_name, Hash seed)
    : name(of_name), key(xxh64(name, seed)), of_value(value_token(key)), sketch(name) {
  for (size_t k = 0; k < sizeof prefix; ++k)
    prefix = prefix << 8U | (k < name.size() ? static_cast<std::uint8_t>(name[k]) : 0U);
}

Schema::Schema(const Features& recipe) : recipe_(recipe), index_(64, kNoColumn) {
  for (const std::string& name : options().ignore) columns_[find_or_add(name)].ignored = true;
  for (const auto& [names, role] : {std::pair{&options().categorical, Role::kCategorical},
                                    {&options().numeric, Role::kNumeric},
                                    {&options().text, Role::kText},
                                    {&options().time, Role::kTime}}) {
    for (const std::string& name : *names) {
      KnownColumn& column = columns_[find_or_add(name)];
      column.role = role;
      column.has_named_role = true;
    }
  }
  const auto by_name = [this](ColumnId a, ColumnId b) { return columns_[a].precedes(columns_[b]); };
  for (const std::vector<std::string>& names : options().crosses) {
    Cross cross{{}, crosses_.size()};
    for (const std::string& name : names) cross.members.push_back(find_or_add(name));
    for (const ColumnId id : cross.members) columns_[id].crossed = true;
    std::ranges::sort(cross.members, by_name);
    crosses_.push_back(std::move(cross));
  }
  std::ranges::sort(crosses_, [&](const Cross& a, const Cross& b) {
    return std::ranges::lexicographical_compare(a.members, b.members, by_name);
  });
  named_count_ = size();
}

ColumnId Schema::find_or_add(std::string_view name) {
  if (const ColumnId id = find(name); id != kNoColumn) return id;
  if (is_full() && name != kOtherKeys)
    refuse("a model takes at most ", kMostColumns, " columns, and ", in_quotes(name),
           " is one more");
  if (4 * columns_.size() >= index_.size()) {
    index_.assign(2 * index_.size(), kNoColumn);
    for (ColumnId id = 0; id < columns_.size(); ++id) index_[place_of(columns_[id].name)] = id;
  }
  fingerprint_ += columns_.emplace_back(name, options().seed).key;
  for (size_t dot = 0, depth = 0;
       depth++ <= kMostDepth && (dot = name.find('.', dot + 1)) != std::string_view::npos;)
    holders_.insert(xxh64(name.substr(0, dot), 0));
  return index_[place_of(name)] = static_cast<ColumnId>(columns_.size() - 1);
}

std::map<std::string, Role> Schema::learned() const {
  std::map<std::string, Role> roles;
  for (const KnownColumn& column : columns_) {
    if (column.learned && column.role && !column.has_parts() && column.name != kOtherKeys)
      roles.emplace(column.name, *column.role);
  }
  return roles;
}

std::vector<ColumnId> Schema::learned_ids() const {
  std::vector<ColumnId> ids;
  for (ColumnId id = 0; id < size(); ++id) {
    if (columns_[id].learned) ids.push_back(id);
  }
  std::ranges::sort(ids,
                    [this](ColumnId a, ColumnId b) { return columns_[a].precedes(columns_[b]); });
  return ids;
}

bool Schema::is_position(ColumnId id) const {
  const std::string_view name = columns_[id].name;
  const ColumnId list = name.ends_with(']') ? find(name.substr(0, name.rfind('['))) : kNoColumn;
  return list != kNoColumn && columns_[list].positions != 0;
}

Schema Schema::frozen() const {
  Schema copy = *this;
  for (KnownColumn& column : copy.columns_) column.tally = {};
  return copy;
}

void Schema::merge(const Schema& copy) {
  if (array_width_ != 0 && copy.array_width_ != 0 && array_width_ != copy.array_width_)
    refuse("one shard has an array of ", array_width_, " columns, and another of ",
           copy.array_width_);
  array_width_ = std::max(array_width_, copy.array_width_);
  for (const ColumnId id : copy.learned_ids()) {
    const KnownColumn& its = copy[id];
    ColumnState& own = columns_[find_or_add(its.name)];
    if (!own.learned) own = its;
    if (own.spelling == Spelling::kUnseen) own.spelling = its.spelling;
    if (!its.tally.is_open()) own.tally = {};
    if (const auto kinds = std::pair(kind_of_cells(own), kind_of_cells(its));
        kinds.first != kinds.second &&
        (its.spelling != Spelling::kUnseen || own.role != its.role)) {
      refuse("the column ", in_quotes(its.name), " has ", kinds.first, " in one shard, and ",
             kinds.second,
             " in another; give it one type, or have the model learn some rows of it first");
    }
  }
}

KnownColumn& Schema::Draft::change(ColumnId id) {
  if (id < known_) before_.try_emplace(id, schema_.columns_[id]);
  return schema_.columns_[id];
}

ColumnId Schema::Draft::admit(std::string_view name, Role role, const Cell& first) {
  if (!is_utf8(name)) refuse("the name of the column ", in_quotes(name), " is not UTF-8");
  const ColumnId id = schema_.find_or_add(name);
  KnownColumn& column = change(id);
  has_admitted_ = column.learned = true;
  column.has_fields = first.kind == Cell::Kind::kStruct && id >= schema_.named_count_;
  if (!column.has_named_role) {
    column.role = role;
    column.tally = {role, first};
  }
  if (column.role == Role::kCategorical) column.spelling = spelling_for(first);
  if (column.role == Role::kNumeric && first.kind == Cell::Kind::kList && !column.crossed) {
    if (first.size > kMostColumns)
      refuse(in_column(name, std::nullopt), " has a list of more than ", kMostColumns, " numbers");
    column.positions = first.size;
  }
  if (const Cell time = column.role == Role::kTime ? time_in(first) : Cell(); !time.is_null())
    column.clock = time.clock;
  return id;
}

void Schema::Draft::observe(ColumnId id, const Cell& cell, std::optional<size_t> row) {
  if (is_blank(cell)) return;
  KnownColumn& column = change(id);
  if (column.spelling == Spelling::kUnseen) {
    if (!column.has_named_role && role_for(cell) == Role::kTime) {
      refuse(
          in_column(column.name, row), " has ", describe(cell),
          ", but the column began with text that is no time; name it in time, with nulls or \"\" "
          "for its gaps, or in categorical");
    }
    column.spelling = spelling_for(cell);
  }
  column.tally.take(cell, column.name, row);
}

void Schema::Draft::require_roles() const {
  const auto require = [&](size_t id) {
    schema_.columns_[id].tally.require_no_amounts(schema_.columns_[id].name);
  };
  for (const auto& changed : before_) require(changed.first);
  for (size_t id = known_; id < schema_.size(); ++id) require(id);
}

void Schema::Draft::keep() {
  known_ = schema_.size();
  array_width_ = schema_.array_width_;
  before_.clear();
}

Schema::Draft::~Draft() {
  schema_.array_width_ = array_width_;
  for (auto& [id, state] : before_)
    static_cast<ColumnState&>(schema_.columns_[id]) = std::move(state);
  // The last to enter the index leaves first, so no other's probe is cut short.
  for (; schema_.size() > known_; schema_.columns_.pop_back()) {
    schema_.index_[schema_.place_of(schema_.columns_.back().name)] = kNoColumn;
    schema_.fingerprint_ -= schema_.columns_.back().key;
  }
}

void Schema::write(ByteWriter& out) const {
  FeatureOptions given = options();
  write_options(out, fields_of(given));
  const std::vector<ColumnId> ids = learned_ids();
  out.field(static_cast<std::uint32_t>(ids.size()));
  for (const ColumnId id : ids) {
    ColumnState column = columns_[id];
    out.text(columns_[id].name);
    write_options(out, {{"role", &column.role}});
    if (column.clock) out.field(static_cast<std::uint8_t>(*column.clock));
    out.field(static_cast<std::uint8_t>(column.spelling));
    out.field(column.positions);
    out.field(column.has_fields);
    column.tally.write(out);
  }
  out.field(static_cast<std::uint32_t>(array_width_));
  out.field(has_ascii_words_);
}

Schema Schema::read(ByteReader& in) {
  FeatureOptions given;
  read_options(in, fields_of(given), "categorical numeric text ignore crosses ngrams bins seed");
  Schema schema{Features(given)};
  std::optional<ColumnState>
      of_other_keys;  // which must be the last to come, if it is one too many
  const auto restore = [&](std::string_view name, const ColumnState& saved) {
    KnownColumn& column = schema.columns_[schema.find_or_add(name)];
    if (column.learned || column.ignored || !fits_role(saved) ||
        (column.role ? saved.role != column.role : saved.role == Role::kText))
      refuse("a column does not fit the features");
    static_cast<ColumnState&>(column) = saved;
  };
  for (size_t left = in.count(sizeof(std::uint32_t) + 1); left > 0; --left) {
    const std::string_view name = in.text();
    if (name == kOtherKeys) {
      of_other_keys = read_column_state(in);
    } else {
      restore(name, read_column_state(in));
    }
  }
  if (of_other_keys) restore(kOtherKeys, *of_other_keys);
  if (in.version >= 3) schema.array_width_ = in.get<std::uint32_t>();
  schema.has_ascii_words_ = in.version < 3 || in.get<bool>();
  return schema;
}

}  // namespace ftrl::detail::tables
