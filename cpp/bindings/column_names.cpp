#include "column_names.hpp"

#include <algorithm>
#include <set>

#include "gil.hpp"

namespace ftrl::python {
namespace {

std::vector<std::string_view> split_names(std::string_view joined) {
  std::vector<std::string_view> names;
  for (std::size_t first = 0; first <= joined.size(); first += names.back().size() + 1)
    names.push_back(joined.substr(first, joined.find('\0', first) - first));
  return names;
}

/// Labels that are no text, such as the dates of a sliding window, may move.
void compare_names(std::string_view known, std::string_view given, bool are_text,
                   const char* argument) {
  const std::vector<std::string_view> before = split_names(known);
  const std::vector<std::string_view> now = split_names(given);
  const std::multiset<std::string_view> all(before.begin(), before.end());
  for (std::size_t place = 0; place < std::min(now.size(), before.size()); ++place) {
    if (now[place] == before[place] || !all.contains(now[place])) continue;
    if (are_text || std::multiset(now.begin(), now.end()) == all) {
      detail::refuse(argument, " has the column ", detail::in_quotes(now[place]), " at position ",
                     place, ", where the learner first saw ", detail::in_quotes(before[place]),
                     "; columns go by position, so put them in the same order, or pass .to_numpy() "
                     "if the labels don't name columns");
    }
    return;
  }
}

}  // namespace

std::string check_names(std::string known, const Numbers& given, std::size_t dim,
                        const char* argument) {
  if (dim == 1 || !given.names) return known;
  for (const py::handle names : given.names) {  // each is an ftrl._names.Names
    const py::object spelling = call(attribute(names, "spelled"), dim, !known.empty());
    if (spelling.is_none()) continue;
    const auto [joined, are_text] = spelling.cast<std::pair<std::string, bool>>();
    if (known.empty()) known = joined;
    if (joined != known) compare_names(known, joined, are_text, argument);
  }
  return known;
}

void NamedRounds::take_names(detail::Model& model, const Numbers& given, const char* argument) {
  std::string names = check_names(model.column_names, given, model.dim(), argument);
  if (names.empty() || !model.column_names.empty()) return;
  const detail::AccessGuard::Writer pass(model.guard);
  model.column_names = std::move(names);
  named_ = &model;
  headway_before_ = model.headway();
}

void NamedRounds::forget_unless_played() noexcept {
  try {
    const detail::AccessGuard::Writer pass(named_->guard);
    if (named_->headway() == headway_before_) named_->column_names.clear();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Another thread has the model by now, and may be reading them.
  }
}

}  // namespace ftrl::python
