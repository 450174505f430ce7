#include "column_names.hpp"

#include <algorithm>
#include <set>

#include "gil.hpp"
#include "tables/cell.hpp"

namespace ftrl::python {
namespace {

/// As ftrl._arrays.Names.
struct GivenNames {
  explicit GivenNames(const py::tuple& names)
      : joined(names[0].cast<std::string_view>()),
        count(names[1].cast<std::size_t>()),
        are_text(names[2].cast<bool>()),
        are_columns(names[3].cast<bool>()) {}

  std::string_view joined;
  std::size_t count;
  bool are_text, are_columns;
};

std::vector<std::string_view> split_names(std::string_view joined) {
  std::vector<std::string_view> names;
  for (std::size_t first = 0; first <= joined.size(); first += names.back().size() + 1)
    names.push_back(joined.substr(first, joined.find('\0', first) - first));
  return names;
}

void compare_names(std::string_view known, const GivenNames& given, const char* argument) {
  const std::vector<std::string_view> before = split_names(known);
  const std::vector<std::string_view> now = split_names(given.joined);
  const std::multiset<std::string_view> all(before.begin(), before.end());
  for (std::size_t place = 0; place < std::min(now.size(), before.size()); ++place) {
    if (now[place] == before[place] || !all.contains(now[place])) continue;
    const std::string fault =
        detail::text(argument, " has the column ", detail::tables::in_quotes(now[place]),
                     " at position ", place, ", where the learner's first frame had ",
                     detail::tables::in_quotes(before[place]), "; columns go by position");
    if (std::multiset(now.begin(), now.end()) == all)
      detail::refuse(fault, ", so put them in the same order");
    if (given.are_text) warn(fault);
    return;
  }
}

/// Returns the names that count from now on. A row's are an earlier row's, if none are known.
std::string check_names(std::string known, const Numbers& given, std::size_t dim,
                        const char* argument) {
  for (const py::handle one : given.names) {
    const GivenNames names(py::reinterpret_borrow<py::tuple>(one));
    if (dim == 1 || names.count != dim || names.joined == known) continue;
    if (!known.empty()) compare_names(known, names, argument);
    if (known.empty() && names.are_columns) known = names.joined;
  }
  return known;
}

}  // namespace

void require_same_order(const std::string& known, const Numbers& given, std::size_t dim,
                        const char* argument) {
  if (given.names) check_names(known, given, dim, argument);
}

void NamedRounds::take_names(detail::Engine& engine, const Numbers& given, const char* argument) {
  std::string names = check_names(engine.column_names, given, engine.dim(), argument);
  if (names.empty() || !engine.column_names.empty()) return;
  const detail::AccessGuard::Writer pass(engine.guard);
  engine.column_names = std::move(names);
  named_ = &engine;
  rounds_before_ = engine.core.totals.rounds;
}

void NamedRounds::forget_unless_played() noexcept {
  try {
    const detail::AccessGuard::Writer pass(named_->guard);
    if (named_->core.totals.rounds == rounds_before_) named_->column_names.clear();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Another thread has the learner by now, and may be reading them.
  }
}

}  // namespace ftrl::python
