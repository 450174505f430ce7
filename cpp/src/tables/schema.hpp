// The columns that a model knows, from its recipe and from what it has learned.
#pragma once

#include <map>
#include <optional>

#include "saving/fields.hpp"
#include "support/xxh64.hpp"
#include "tables/cell.hpp"

namespace ftrl::detail::tables {

/// The options of Features by name, for saving, loading and Python.
std::vector<Field> fields_of(FeatureOptions& options);

using ColumnId = std::uint32_t;
constexpr ColumnId kNoColumn = ~ColumnId{0};

/// What learning leaves in a column. It is saved, copied into snapshots, and taken
/// back with a bad batch.
struct ColumnState {
  std::optional<Role> role;      // none if it is ignored, or only crossed and not yet seen
  bool learned = false;          // only such a column is saved
  std::optional<Clock> clock{};  // of its times
};

struct KnownColumn : ColumnState {
  std::string name;
  Hash key;
  Hash of_value;       // the token of its value as a number
  __uint128_t prefix;  // its first bytes, which order most names
  bool has_named_role = false, ignored = false, crossed = false;

  [[nodiscard]] bool precedes(const KnownColumn& other) const {
    return prefix != other.prefix ? prefix < other.prefix : name < other.name;
  }
};

struct Cross {
  std::vector<ColumnId> members;  // in the order of their names
  size_t place;                   // in the recipe
};

/// For short names, a call of memcmp would cost more than the comparison.
FTRL_INLINE inline bool same_text(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || a.size() < 4 || a.size() > 16) return a == b;
  const auto differ = [&]<class T>(T /*word*/) {
    const size_t last = a.size() - sizeof(T);
    return (load_bytes<T>(a.data()) ^ load_bytes<T>(b.data())) |
           (load_bytes<T>(&a[last]) ^ load_bytes<T>(&b[last]));
  };
  return (a.size() < 8 ? differ(std::uint32_t{}) : differ(std::uint64_t{})) == 0;
}

class Schema {
 public:
  explicit Schema(const Features& recipe);
  static Schema read(ByteReader& in);
  void write(ByteWriter& out) const;

  [[nodiscard]] const Features& recipe() const { return recipe_; }
  [[nodiscard]] const FeatureOptions& options() const { return recipe_.options(); }
  [[nodiscard]] const KnownColumn& operator[](ColumnId id) const { return columns_[id]; }
  [[nodiscard]] size_t size() const { return columns_.size(); }
  /// In the order of their members' names.
  [[nodiscard]] std::span<const Cross> crosses() const { return crosses_; }
  [[nodiscard]] std::map<std::string, Role> learned() const;
  /// Of the first array learned, whose columns have only their places for names; or 0.
  [[nodiscard]] size_t array_width() const { return array_width_; }
  /// The learned columns, in the order of their names.
  [[nodiscard]] std::vector<ColumnId> learned_ids() const;
  /// kNoColumn if it is unknown.
  [[nodiscard]] ColumnId find(std::string_view name) const { return index_[place_of(name)]; }

  /// Changes to the columns. It takes them back unless it is told to keep them.
  class Draft {
   public:
    explicit Draft(Schema& schema)
        : schema_(schema), known_(schema.size()), array_width_(schema.array_width_) {}
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();
    /// Marks a column as learned, at its first cell that is not null. It takes `role` unless it has
    /// one.
    ColumnId admit(std::string_view name, Role role, const Cell& first);
    void admit_array(size_t width) { schema_.array_width_ = width; }
    [[nodiscard]] bool has_admitted() const { return !before_.empty(); }
    void keep();

   private:
    Schema& schema_;
    size_t known_, array_width_;
    std::vector<std::pair<ColumnId, ColumnState>> before_;
  };

 private:
  [[nodiscard]] size_t place_of(std::string_view name) const {
    const Hash key = xxh64(name, options().seed);
    const size_t mask = index_.size() - 1;
    size_t place = key & mask;
    while (index_[place] != kNoColumn &&
           (columns_[index_[place]].key != key || !same_text(columns_[index_[place]].name, name)))
      place = (place + 1) & mask;
    return place;
  }
  ColumnId find_or_add(std::string_view name);

  Features recipe_;
  std::vector<KnownColumn> columns_;
  std::vector<ColumnId> index_;  // a hash table by key
  std::vector<Cross> crosses_;
  size_t array_width_ = 0;
};

/// The role that a column takes from its first value.
inline Role role_for(const Cell& cell) {
  if (cell.kind == Cell::Kind::kTime) return Role::kTime;
  return cell.is_number() && cell.kind != Cell::Kind::kBool ? Role::kNumeric : Role::kCategorical;
}

/// Refuses a cell that does not fit the column, which has a role.
void require_fit(const KnownColumn& column, const Cell& cell, std::optional<size_t> row);
/// True for the common cells that it would let through.
FTRL_INLINE inline bool surely_fits(const KnownColumn& column, const Cell& cell) {
  if (column.role == Role::kTime)
    return cell.kind == Cell::Kind::kTime && cell.clock == column.clock;
  if (cell.kind == Cell::Kind::kText) return column.role != Role::kNumeric;
  if (cell.kind == Cell::Kind::kReal)
    return column.role != Role::kText && std::abs(cell.as.real) <= kLimit;
  return cell.is_null() || (cell.kind <= Cell::Kind::kInteger && column.role != Role::kText);
}

}  // namespace ftrl::detail::tables
