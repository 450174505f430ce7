// Telling a slip in a column's name from another name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ftrl::detail::tables {

/// Whether they differ only in case, spaces, quotes and the like, and by one slip of the keys
/// inside a word. A series of names, such as lag_1 and lag_2 or side_a and side_b, has no slips.
bool nearly_same(std::string_view a, std::string_view b);

/// The first of `names` that is nearly the same as one of `others`, and that one.
std::optional<std::pair<std::string, std::string>> first_slip(
    const std::vector<std::string>& names, const std::vector<std::string>& others);

/// What rules most pairs of names out at once.
class NameSketch {
 public:
  explicit NameSketch(std::string_view name);
  [[nodiscard]] bool may_match(NameSketch other) const;
  /// Only names of one group may match.
  [[nodiscard]] std::uint32_t group() const { return rest_; }

 private:
  std::uint32_t letters_ = 0;  // a bit for each
  std::uint32_t rest_ = 0;     // a hash of all else, in which no slip is allowed
};

}  // namespace ftrl::detail::tables
