// The columns that a model knows, from its recipe and from what it has learned.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "saving/fields.hpp"
#include "support/xxh64.hpp"
#include "tables/names.hpp"
#include "tables/spellings.hpp"
#include "tables/tally.hpp"

namespace ftrl::detail::tables {

/// The options of Features by name, for saving, loading and Python.
std::vector<Field> fields_of(FeatureOptions& options);

using ColumnId = std::uint32_t;
constexpr ColumnId kNoColumn = ~ColumnId{0};
/// Once a model has all the columns that it may, further keys are categories of this one.
constexpr std::string_view kOtherKeys = "(other keys)";

/// What learning leaves in a column. It is saved, copied into snapshots, and taken
/// back with a bad batch.
struct ColumnState {
  std::optional<Role> role;      // none if it is ignored, or only crossed and not yet seen
  bool learned = false;          // only such a column is saved
  std::optional<Clock> clock{};  // of its times
  Spelling spelling = Spelling::kAsGiven;
  std::uint32_t positions = 0;  // the length of its vectors
  bool has_fields = false;
  Tally tally{};

  /// It then gives nothing itself, since each position or field is a column.
  [[nodiscard]] bool has_parts() const { return positions != 0 || has_fields; }
  /// Whether the cells that it learns may still change this state.
  [[nodiscard]] bool is_unsettled() const {
    return tally.is_open() || spelling == Spelling::kUnseen;
  }
};

struct KnownColumn : ColumnState {
  KnownColumn(std::string_view of_name, Hash seed);

  std::string name;
  Hash key;
  Hash of_value;           // the token of its value as a number
  __uint128_t prefix = 0;  // its first bytes, which order most names
  NameSketch sketch;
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
  /// Takes on the columns of a copy of it that has learned on. It refuses one that it reads in
  /// another way.
  void merge(const Schema& copy);
  /// A copy without what only learning needs.
  [[nodiscard]] Schema frozen() const;

  [[nodiscard]] const Features& recipe() const { return recipe_; }
  [[nodiscard]] const FeatureOptions& options() const { return recipe_.options(); }
  [[nodiscard]] const KnownColumn& operator[](ColumnId id) const { return columns_[id]; }
  [[nodiscard]] const KnownColumn* if_known(ColumnId id) const {
    return id == kNoColumn ? nullptr : &columns_[id];
  }
  [[nodiscard]] size_t size() const { return columns_.size(); }
  /// The columns that the recipe names come first.
  [[nodiscard]] size_t named_count() const { return named_count_; }
  [[nodiscard]] bool is_full() const { return size() >= kMostColumns + options().ignore.size(); }
  /// It differs between schemas whose names do.
  [[nodiscard]] Hash fingerprint() const { return fingerprint_; }
  /// Whether a struct of this name may hold a column.
  [[nodiscard]] bool has_fields_of(std::string_view name) const {
    return holders_.contains(xxh64(name, 0));
  }
  [[nodiscard]] bool is_position(ColumnId id) const;
  [[nodiscard]] bool has_ascii_words() const { return has_ascii_words_; }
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
    /// Marks a column as learned, at its first cell that is not blank. It takes `role` unless it
    /// has one.
    ColumnId admit(std::string_view name, Role role, const Cell& first);
    void admit_array(size_t width) { schema_.array_width_ = width; }
    [[nodiscard]] bool has_admitted() const { return has_admitted_; }
    /// For an unsettled column, and a cell that is not null.
    void observe(ColumnId id, const Cell& cell, std::optional<size_t> row);
    void trust(ColumnId id) { change(id).tally = {}; }
    /// Refuses a column whose tally speaks against its role.
    void require_roles() const;
    void keep();

   private:
    KnownColumn& change(ColumnId id);

    Schema& schema_;
    size_t known_, array_width_;
    bool has_admitted_ = false;
    std::map<ColumnId, ColumnState> before_;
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
  std::set<Hash> holders_;  // what comes before a dot in a name
  size_t array_width_ = 0, named_count_ = 0;
  Hash fingerprint_ = 0;
  bool has_ascii_words_ = false;
};

}  // namespace ftrl::detail::tables
