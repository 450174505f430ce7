#include "tables/column_matching.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "tables/slips.hpp"

namespace ftrl::detail::tables {
namespace {

/// Of a column of dicts, each of whose rows costs time for all the fields that any has.
constexpr size_t kMostFields = 4096;
/// A dictionary of up to this many values is taken at its word: they are categories.
constexpr size_t kFewCategories = 100;
/// As kMostExact, for a float32.
constexpr double kMostExactSingle = 0x1p24;

/// Whether the type alone shows that every cell fits as it is.
bool fits_by_type(const Chunk& chunk, const KnownColumn& known) {
  if (chunk.dictionary) return fits_by_type(*chunk.dictionary, known);
  if (chunk.storage == Storage::kNulls) return true;
  if (known.role == Role::kTime)
    return chunk.storage == Storage::kTime && chunk.clock == known.clock;
  if (chunk.holds_text()) return known.role != Role::kNumeric && keeps_text(known.spelling);
  return chunk.holds_integers() && known.role != Role::kText && keeps_bools(known.spelling);
}

/// A quick pass over plain floats: whether all are below that size.
bool is_below(const Chunk& chunk, double limit) {
  const auto pass = [&]<class T>(T /*type*/) {
    const char* place = chunk.data + static_cast<std::ptrdiff_t>(chunk.offset) * chunk.stride;
    size_t too_large = 0;
    for (size_t k = 0; k < chunk.length; ++k, place += chunk.stride)
      too_large += std::abs(load_bytes<T>(place)) >= limit ? 1 : 0;
    return too_large == 0;
  };
  if (chunk.storage == Storage::kFloat) return pass(float{});
  return chunk.storage == Storage::kDouble && pass(double{});
}

bool holds_singles(const Chunk& chunk) {
  return (chunk.dictionary ? *chunk.dictionary : chunk).storage == Storage::kFloat;
}

bool fits_by_size(const Chunk& chunk, const KnownColumn& known) {
  if (known.role == Role::kNumeric) return is_below(chunk, kLimit);
  return known.role == Role::kCategorical && keeps_bools(known.spelling) &&
         is_below(chunk, holds_singles(chunk) ? kMostExactSingle : kMostExact);
}

bool is_struct_or_blank(const Column& column) {
  bool is_so = true;
  column.scan(0, column.length(), [&](size_t /*row*/, const Cell& cell) {
    is_so = is_blank(cell) || cell.kind == Cell::Kind::kStruct;
    return is_blank(cell);
  });
  return is_so;
}

class ColumnMatcher {
 public:
  ColumnMatcher(const Matcher& matcher, const TableBatch& batch, size_t first_row)
      : matcher_(matcher), schema_(matcher.schema), batch_(batch), first_row_(first_row) {}

  MatchedColumns run() && {
    require_width();
    for (const std::string& name : batch_.names) note(name);
    for (size_t place = 0; place < batch_.names.size(); ++place)
      match(batch_.names[place], [&] { return batch_.column(place); });
    if (matcher_.keys == KeyRule::kChecked) require_columns();
    std::ranges::sort(out_.columns, [&](const auto& a, const auto& b) {
      return schema_[a.first].precedes(schema_[b.first]);
    });
    for (auto& [id, column] : out_.columns) {
      if (matcher_.draft != nullptr && schema_[id].is_unsettled()) observe(id, column);
      column = fitted_column(schema_[id], column);
    }
    return std::move(out_);
  }

 private:
  void require_width() const {
    const size_t width = batch_.names.size();
    if (!batch_.is_array) return;
    if (schema_.array_width() != 0 && width > schema_.array_width()) {
      refuse("the array has ", width, " columns, but the model has learned from one with ",
             schema_.array_width(),
             "; pass the same columns in the same order, or a table with names");
    }
    if (schema_.array_width() == 0 && matcher_.draft != nullptr) matcher_.draft->admit_array(width);
  }

  void note(std::string_view name) {
    const ColumnId id = schema_.find(name);
    const bool used = id == kNoColumn ? matcher_.takes_on(name) : !schema_[id].ignored;
    if (!present_.insert(name).second && (used || matcher_.is_target(name)))
      refuse("the table has two columns named ", in_quotes(name));
    features_ += used && !matcher_.is_target(name) ? 1 : 0;
    if (features_ > kMostColumns)
      refuse("a model takes at most ", kMostColumns, " columns, but the table has more");
  }

  /// A column is read only if it is wanted, since another may hold anything.
  void match(std::string_view name, const std::function<Column()>& read) {
    ColumnId id = schema_.find(name);
    if (matcher_.is_target(name) || (id != kNoColumn && schema_[id].ignored)) return;
    if (id == kNoColumn && !Matcher::is_saved_index(name)) strangers_.push_back(name);
    const bool learns = id == kNoColumn ? matcher_.takes_on(name) : matcher_.draft != nullptr;
    if (!learns && !(id == kNoColumn ? schema_.has_fields_of(name) : schema_[id].role.has_value()))
      return;
    Column column = read();
    if (column.length() != batch_.rows)
      refuse("the column ", in_quotes(name), " has ", column.length(), " rows, and the table ",
             batch_.rows);
    if (id == kNoColumn || (learns && !schema_[id].learned)) id = meet(name, id, column, learns);
    // A model that has learned user.age as a plain column takes it from a struct too.
    if (id == kNoColumn ? is_struct_or_blank(column) : schema_[id].has_fields)
      return match_fields(name, column);
    if (id == kNoColumn) return;
    if (schema_[id].positions != 0) return match_positions(name, id, column);
    out_.columns.emplace_back(id, std::move(column));
  }

  /// Goes by the first cell that is not blank. Returns the column that it has become, if any.
  ColumnId meet(std::string_view name, ColumnId id, const Column& column, bool learns) {
    ColumnId met = kNoColumn;
    column.scan(0, learns ? column.length() : 0, [&](size_t /*row*/, const Cell& cell) {
      const KnownColumn* const known = schema_.if_known(id);
      if (is_gap(known, cell)) return true;
      const bool has_parts = cell.kind == Cell::Kind::kStruct || begins_vectors(known, cell);
      const Role role = has_parts                       ? Role::kNumeric
                        : column.chunks()[0].dictionary ? Role::kCategorical
                                                        : role_for(cell);
      met = matcher_.draft->admit(name, role, cell);
      return false;
    });
    return met;
  }

  void match_fields(std::string_view name, const Column& column) {
    holders_.insert(name);
    std::map<std::string_view, size_t> fields;  // each with a place at which it has been
    column.each_run(
        0, column.length(), [&](size_t number, size_t /*start*/, size_t count, size_t first) {
          const Chunk& chunk = column.chunks()[number];
          if (chunk.storage == Storage::kStruct) {
            std::map<std::string_view, size_t> own;
            for (const Chunk& child : *chunk.children) {
              if (!own.emplace(child.name, own.size()).second)
                refuse("the column ", in_quotes(name), " has two fields named ",
                       in_quotes(child.name));
            }
            return fields.merge(own);
          }
          column.scan(first, count, [&](size_t row, const Cell& cell) {
            if (is_blank(cell)) return true;
            if (cell.kind != Cell::Kind::kStruct) {
              KnownColumn holder(name, 0);
              holder.has_fields = true;
              refuse_shape(holder, cell, first_row_ + row);
            }
            for (size_t k = 0; k < cell.size; ++k) fields.try_emplace(cell.fields()[k].name, k);
            if (fields.size() > kMostFields)
              refuse("the column ", in_quotes(name), " has more than ", kMostFields,
                     " fields; pass the table as a list of dicts, which may have any number");
            return true;
          });
        });
    for (const auto& field : fields) {
      match_part(name_of_field(name, field.first, out_.arena), column,
                 [&](const Chunk& chunk) { return chunk.field(field.first, field.second); });
    }
  }

  void match_positions(std::string_view name, ColumnId id, const Column& column) {
    const size_t length = schema_[id].positions;
    column.each_run(
        0, column.length(), [&](size_t number, size_t /*start*/, size_t count, size_t first) {
          const Chunk& chunk = column.chunks()[number];
          size_t done = 0;
          for (size_t row = chunk.offset; chunk.holds_lists() && done < count; ++row, ++done) {
            if (chunk.is_valid(row) && chunk.items_of(row).second != length) break;
          }
          column.scan(first + done, count - done, [&](size_t row, const Cell& cell) {
            if ((cell.kind != Cell::Kind::kList || cell.size != length) && !is_blank(cell))
              refuse_shape(schema_[id], cell, first_row_ + row);
            return true;
          });
        });
    const Column vectors = column.changed(&Chunk::regular);
    for (size_t place = 0; place < length; ++place) {
      match_part(name_of_position(name, place, out_.arena), vectors,
                 [&](const Chunk& chunk) { return chunk.position(place); });
    }
  }

  template <class Part>
  void match_part(std::string_view name, const Column& whole, Part part) {
    note(name);
    match(name, [&] { return whole.changed(part); });
  }

  /// Whether it is a field of a column that the table has, in which it would be a null.
  [[nodiscard]] bool is_held(std::string_view name) const {
    for (size_t dot = 0; (dot = name.find('.', dot + 1)) != std::string_view::npos;) {
      if (holders_.contains(name.substr(0, dot))) return true;
    }
    return false;
  }

  void require_columns() const {
    std::vector<ColumnId> absent;
    for (ColumnId id = 0; id < schema_.size(); ++id) {
      const KnownColumn& column = schema_[id];
      if (present_.contains(column.name) || column.has_fields || column.name == kOtherKeys)
        continue;
      if (column.ignored || is_held(column.name)) {
        if (matcher_.draft != nullptr || !column.ignored) absent.push_back(id);
        continue;
      }
      refuse_absent(column.name,
                    column.learned ? "the model has learned from" : "the features name",
                    batch_.names);
    }
    for (const std::string_view name : strangers_)
      require_no_slip(schema_, absent, name, "the table");
  }

  void observe(ColumnId id, const Column& column) {
    column.scan(0, column.length(), [&](size_t row, const Cell& cell) {
      if (!cell.is_null()) matcher_.draft->observe(id, cell, first_row_ + row);
      return schema_[id].is_unsettled();
    });
    if (schema_[id].tally.shows_amounts() &&
        std::ranges::all_of(column.chunks(), [](const Chunk& chunk) {
          return chunk.dictionary && chunk.dictionary->length <= kFewCategories;
        }))
      matcher_.draft->trust(id);
  }

  Column fitted_column(const KnownColumn& known, const Column& column) {
    out_.are_flat = out_.are_flat && known.role != Role::kText;
    size_t first = first_row_;
    return column.changed([&](const Chunk& chunk) {
      const size_t row = std::exchange(first, first + chunk.length);
      return fits_by_type(chunk, known) || fits_by_size(chunk, known)
                 ? chunk
                 : fitted_chunk(known, chunk, row);
    });
  }

  /// The chunk itself, unless one of its cells is read as another.
  Chunk fitted_chunk(const KnownColumn& known, const Chunk& chunk, size_t first) {
    const bool may_be_ids = known.role == Role::kCategorical && holds_singles(chunk);
    bool is_changed = false;
    Arena unkept;
    Column(chunk).scan(0, chunk.length, [&](size_t row, const Cell& cell) {
      if (may_be_ids && !cell.is_null() && std::abs(cell.number()) >= kMostExactSingle)
        refuse(in_column(known.name, first + row), " has ", describe(cell), " in float32",
               kMayBeRounded);
      if (surely_fits(known, cell)) return true;
      unkept.clear();
      const Cell fit = fitted(known, cell, first + row, unkept);
      const bool is_list = cell.kind == Cell::Kind::kList && known.role == Role::kCategorical;
      out_.are_flat = out_.are_flat && !is_list;
      is_changed = is_changed ||
                   (!is_list && (fit.kind != cell.kind ||
                                 (fit.kind == Cell::Kind::kText && fit.text() != cell.text())));
      return true;
    });
    if (!is_changed) return chunk;
    std::vector<Cell>& cells = out_.cells.emplace_back(chunk.length);
    chunk.read(0, chunk.length, cells.data(), out_.arena);
    for (Cell& cell : cells) cell = fitted(known, cell, std::nullopt, out_.arena);
    return Chunk::of_cells(cells);
  }

  const Matcher& matcher_;
  const Schema& schema_;
  const TableBatch& batch_;
  size_t first_row_;
  MatchedColumns out_;
  std::unordered_set<std::string_view> present_;
  std::unordered_set<std::string_view> holders_;  // of fields
  std::vector<std::string_view> strangers_;       // the names that the model did not know
  size_t features_ = 0;
};

}  // namespace

MatchedColumns match_columns(const Matcher& matcher, const TableBatch& batch, size_t first_row) {
  return ColumnMatcher(matcher, batch, first_row).run();
}

}  // namespace ftrl::detail::tables
