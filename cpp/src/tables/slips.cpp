#include "tables/slips.hpp"

#include <algorithm>

namespace ftrl::detail::tables {
namespace {

/// A row that lacks more columns than this, and more than it has, is taken for a bag of words. In
/// one of those "cards" is no slip for "card".
constexpr size_t kMostGaps = 64;
/// A model with more columns is taken for one of words, to which a row may well be all new.
constexpr size_t kFewestWords = 1024;

std::string holder_of(std::optional<size_t> row) { return row ? text("row ", *row) : "the row"; }

bool is_near(const KnownColumn& column, std::string_view name, NameSketch sketch) {
  return column.sketch.may_match(sketch) && nearly_same(column.name, name);
}

/// The columns that a row has, null or not, in ascending order.
std::vector<ColumnId> columns_in(const Schema& schema, std::span<const NamedCell> row) {
  std::vector<ColumnId> ids;
  for (const NamedCell& named : row) {
    if (const ColumnId id = schema.find(named.name); id != kNoColumn) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

/// The learned columns that are not `present`, or none if there are more than `most`. The positions
/// of a list are left to the list.
std::vector<ColumnId> learned_absent(const Schema& schema, std::span<const ColumnId> present,
                                     size_t most) {
  std::vector<ColumnId> absent;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    if (!schema[id].learned || std::ranges::binary_search(present, id) || schema[id].has_fields ||
        schema.is_position(id))
      continue;
    if (absent.size() == most) return {};
    absent.push_back(id);
  }
  return absent;
}

std::string first_few(std::span<const std::string> names) {
  constexpr size_t kShown = 5;
  std::string shown;
  for (const std::string& name : names.first(std::min(names.size(), kShown)))
    shown += (shown.empty() ? "" : ", ") + in_quotes(name);
  return names.empty() ? "none" : shown + (names.size() > kShown ? " and more" : "");
}

}  // namespace

void refuse_absent(std::string_view column, std::string_view reason,
                   std::span<const std::string> names) {
  const auto twin =
      std::ranges::find_if(names, [&](std::string_view name) { return nearly_same(name, column); });
  refuse("the table lacks the column ", in_quotes(column), ", which ", reason, "; it has ",
         twin == names.end() ? first_few(names) : in_quotes(*twin));
}

void require_no_slip(const Schema& schema, std::span<const ColumnId> absent, std::string_view name,
                     std::string_view holder) {
  if (absent.empty()) return;
  const NameSketch sketch(name);
  for (const ColumnId id : absent) {
    if (!is_near(schema[id], name, sketch)) continue;
    const std::string known = in_quotes(schema[id].name);
    if (schema[id].ignored) {
      refuse("ignore names ", known, ", which ", holder, " lacks, but it has ", in_quotes(name),
             "; put that name in ignore, or give it a role in Features if it is to be learned");
    }
    refuse(holder, " lacks the column ", known, ", but has ", in_quotes(name),
           "; spell the two alike, or give ", known, " as None if the other is something else");
  }
}

void require_no_slip_in_request(const Schema& schema, std::span<const NamedCell> row,
                                std::optional<size_t> number, MatchedRow& matched) {
  const auto mark_of = [&](const NamedCell& named) {
    return xxh64(named.name, schema.fingerprint());
  };
  const auto remembered = [&](Hash mark) -> Hash& {
    return matched.harmless[mark % matched.harmless.size()];
  };
  if (!matched.entries.empty() &&
      std::ranges::all_of(matched.strangers, [&](const NamedCell& named) {
        const Hash mark = mark_of(named);
        return remembered(mark) == mark;
      }))
    return;
  const std::vector<ColumnId> present = columns_in(schema, row);
  const size_t most = std::max(kMostGaps, present.size());
  const std::vector<ColumnId> absent = learned_absent(schema, present, most);
  const std::string holder = holder_of(number);
  for (const NamedCell& named : matched.strangers) {
    require_no_slip(schema, absent, named.name, holder);
    if (schema.size() > present.size() + most || matched.strangers.size() > matched.harmless.size())
      continue;
    const NameSketch sketch(named.name);
    ColumnId id = 0;
    while (id < schema.size() && !is_near(schema[id], named.name, sketch)) ++id;
    if (id == schema.size()) remembered(mark_of(named)) = mark_of(named);
  }
  if (!present.empty()) return;
  std::vector<std::string> learned;
  for (ColumnId id = 0; id < schema.size(); ++id) {
    if (schema[id].learned && !schema.is_position(id)) learned.push_back(schema[id].name);
    if (learned.size() > kFewestWords) return;
  }
  if (learned.empty()) return;
  std::ranges::sort(learned);
  refuse(holder, " has ", in_quotes(matched.strangers[0].name),
         ", but none of the model's columns: ", first_few(learned),
         "; use those names, or give one of them as None if all are unknown");
}

void require_no_slip_in_new_keys(const Schema& schema, std::span<const NamedCell> row,
                                 std::optional<size_t> number,
                                 std::span<const NamedCell> strangers) {
  const std::vector<ColumnId> present = columns_in(schema, row);
  std::vector<ColumnId> absent =
      learned_absent(schema, present, std::min(strangers.size(), kMostGaps));
  const auto has_twin = [&](ColumnId id) {
    return std::ranges::any_of(strangers, [&](const NamedCell& named) {
      return is_near(schema[id], named.name, NameSketch(named.name));
    });
  };
  if (!std::ranges::all_of(absent, has_twin)) absent.clear();
  for (ColumnId id = 0; id < schema.named_count(); ++id) {
    if (!schema[id].learned && !std::ranges::binary_search(present, id)) absent.push_back(id);
  }
  if (absent.empty()) return;
  const std::string holder = holder_of(number);
  for (const NamedCell& named : strangers) require_no_slip(schema, absent, named.name, holder);
}

}  // namespace ftrl::detail::tables
