#include "tables/schema.hpp"

#include <algorithm>

#include "tables/times.hpp"
#include "tables/tokens.hpp"

namespace ftrl::detail::tables {

namespace {

void require_time(const KnownColumn& column, const Cell& cell, std::optional<size_t> row) {
  const Cell time = time_in(cell);
  if (!time.is_null() && time.clock == column.clock.value_or(time.clock)) return;
  const std::string found =
      text(where("the column " + in_quotes(column.name), row), " has ", describe(cell));
  if (time.is_null()) {
    refuse_type(found,
                ", but the column holds times; make it a timestamp or ISO text such as "
                "2024-05-17T08:30, or train with the column in categorical or numeric");
  }
  constexpr std::array kClocks{"times with no zone", "times with a zone", "times of day"};
  refuse(found, ", but the column holds ",
         kClocks[static_cast<size_t>(column.clock.value_or(time.clock))],
         "; give it only that kind, or train with it in categorical");
}

}  // namespace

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
}

ColumnId Schema::find_or_add(std::string_view name) {
  if (const ColumnId id = find(name); id != kNoColumn) return id;
  if (columns_.size() >= kMostColumns + options().ignore.size())
    refuse("a model takes at most ", kMostColumns, " columns, and ", in_quotes(name),
           " is one more");
  if (4 * columns_.size() >= index_.size()) {
    index_.assign(2 * index_.size(), kNoColumn);
    for (ColumnId id = 0; id < columns_.size(); ++id) index_[place_of(columns_[id].name)] = id;
  }
  __uint128_t prefix = 0;
  for (size_t k = 0; k < sizeof prefix; ++k)
    prefix = prefix << 8U | (k < name.size() ? static_cast<std::uint8_t>(name[k]) : 0U);
  const Hash key = xxh64(name, options().seed);
  columns_.push_back({{}, std::string(name), key, value_token(key), prefix});
  return index_[place_of(name)] = static_cast<ColumnId>(columns_.size() - 1);
}

std::map<std::string, Role> Schema::learned() const {
  std::map<std::string, Role> roles;
  for (const KnownColumn& column : columns_) {
    if (column.learned && column.role) roles.emplace(column.name, *column.role);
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

ColumnId Schema::Draft::admit(std::string_view name, Role role, const Cell& first) {
  const ColumnId id = schema_.find_or_add(name);
  ColumnState& column = schema_.columns_[id];
  before_.emplace_back(id, column);
  column.learned = true;
  column.role = column.role.value_or(role);
  if (const Cell time = column.role == Role::kTime ? time_in(first) : Cell(); !time.is_null())
    column.clock = time.clock;
  return id;
}

void Schema::Draft::keep() {
  known_ = schema_.size();
  array_width_ = schema_.array_width_;
  before_.clear();
}

Schema::Draft::~Draft() {
  schema_.array_width_ = array_width_;
  for (; !before_.empty(); before_.pop_back())
    static_cast<ColumnState&>(schema_.columns_[before_.back().first]) = before_.back().second;
  // The last to enter the index leaves first, so no other's probe is cut short.
  for (; schema_.size() > known_; schema_.columns_.pop_back())
    schema_.index_[schema_.place_of(schema_.columns_.back().name)] = kNoColumn;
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
  }
  out.field(static_cast<std::uint32_t>(array_width_));
}

Schema Schema::read(ByteReader& in) {
  FeatureOptions given;
  read_options(in, fields_of(given), "categorical numeric text ignore crosses ngrams bins seed");
  Schema schema{Features(given)};
  for (size_t left = in.count(sizeof(std::uint32_t) + 1); left > 0; --left) {
    KnownColumn& column = schema.columns_[schema.find_or_add(in.text())];
    ColumnState saved{{}, true};
    read_options(in, {{"role", &saved.role}}, "role");
    if (saved.role == Role::kTime) saved.clock = static_cast<Clock>(in.get<std::uint8_t>());
    if (column.learned || column.ignored || !saved.role || saved.clock > Clock::kTimeOfDay ||
        (column.role ? saved.role != column.role : saved.role == Role::kText))
      refuse("a column does not fit the features");
    static_cast<ColumnState&>(column) = saved;
  }
  if (in.version >= 3) schema.array_width_ = in.get<std::uint32_t>();
  return schema;
}

void require_fit(const KnownColumn& column, const Cell& cell, std::optional<size_t> row) {
  const auto place = [&] { return where("the column " + in_quotes(column.name), row); };
  const auto require_single = [&](const Cell& one, const char* holder) {
    if (one.kind == Cell::Kind::kOther || one.kind == Cell::Kind::kList) {
      refuse_type(place(), " has ", holder, describe(one),
                  "; convert it to numbers or strings, or put the column in ignore");
    }
    if (one.is_number() && std::abs(one.number()) > kLimit)
      refuse(place(), " has ", holder, describe(one),
             "; a number must be finite, and at most 1e100 in size");
  };
  if (cell.kind != Cell::Kind::kList) require_single(cell, "");
  if (cell.is_null()) return;
  if (column.role == Role::kTime) return require_time(column, cell, row);
  if (column.role == Role::kNumeric && !cell.is_number() &&
      !(cell.kind == Cell::Kind::kTime && column.has_named_role)) {
    refuse_type(place(), " has ", describe(cell),
                ", but the column is numeric; make it a number, or train with it in categorical");
  }
  if (column.role == Role::kText && cell.kind != Cell::Kind::kText)
    refuse_type(place(), " has ", describe(cell), ", but the column is text");
  if (cell.kind != Cell::Kind::kList) return;
  if (cell.size > kMostFeatures)
    refuse(place(), " has a list of more than ", kMostFeatures, " items");
  for (const Cell& item : cell.items()) {
    require_single(item, "a list with ");
    if (item.kind == Cell::Kind::kReal && !is_whole(item.as.real) && !column.has_named_role) {
      refuse_type(place(), " has a list with ", describe(item),
                  ", but a list holds categories; give each number a column of its own");
    }
  }
}

}  // namespace ftrl::detail::tables
