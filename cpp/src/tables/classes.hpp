#pragma once

#include <memory>
#include <unordered_map>

#include "ftrl/tables.hpp"
#include "saving/bytes.hpp"
#include "tables/column.hpp"

namespace ftrl::detail::tables {

/// Two or more distinct labels, which are all bools, all integers or all strings.
class Classes {
 public:
  explicit Classes(const std::vector<Label>& labels);
  Classes(const Classes&) = delete;
  Classes& operator=(const Classes&) = delete;
  static std::shared_ptr<const Classes> read(ByteReader& in);
  void write(ByteWriter& out) const;

  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }
  [[nodiscard]] size_t size() const { return labels_.size(); }
  /// The place of a label, or `size()` if it is none of them.
  [[nodiscard]] FTRL_INLINE size_t find(const Cell& label) const {
    const std::optional<std::int64_t> whole = whole_number(label);
    if (!whole || !counts_from_zero_) return look_up(label);
    return std::min(static_cast<size_t>(*whole), size());
  }
  /// Those that it lacks, once each. It refuses any that it could not take.
  [[nodiscard]] std::vector<Label> new_among(const std::vector<Label>& labels) const;
  /// Takes time for those labels alone.
  void append(const std::vector<Label>& labels);
  /// Says why a label that was not found is refused.
  [[noreturn]] void refuse_label(Cell label, std::optional<size_t> row) const;

 private:
  [[nodiscard]] size_t look_up(Cell label) const;

  std::vector<Label> labels_;
  std::unordered_map<std::int64_t, size_t> integers_;
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, size_t, TextHash, std::equal_to<>> strings_;
  bool counts_from_zero_ = true;
};

/// Refuses a cell that cannot be a label. `name` and `row` word that.
Label label_of(const Cell& cell, std::string_view name, std::optional<size_t> row);
Cell cell_of(const Label& label);

/// Finds the classes of a model that was given none.
class ClassFinder {
 public:
  void add(Cell label, std::optional<size_t> row);
  /// The sorted labels, or both of 0 and 1 if only one of them came. Null if none came.
  [[nodiscard]] std::shared_ptr<const Classes> classes() const;

 private:
  std::vector<Label> sorted_;
};

}  // namespace ftrl::detail::tables
