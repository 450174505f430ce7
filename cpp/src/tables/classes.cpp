#include "tables/classes.hpp"

#include <algorithm>

namespace ftrl::detail::tables {
namespace {

bool is_string(const Label& label) { return std::holds_alternative<std::string>(label); }

/// Orders labels by value, with numbers before strings.
bool is_before(const Cell& a, const Cell& b) {
  const bool a_text = a.kind == Cell::Kind::kText;
  if (a_text != (b.kind == Cell::Kind::kText)) return !a_text;
  return a_text ? a.text() < b.text() : a.as.integer < b.as.integer;
}

/// Of a model that would have `count` classes, with the `first` ones and those `added`.
void require_classes(size_t count, const std::vector<Label>& first,
                     const std::vector<Label>& added) {
  if (count < 2 || count > kMostClasses)
    refuse("a model has from 2 to ", kMostClasses, " classes, but got ",
           count < 2 ? text(count) : "more");
  for (const Label& label : added) {
    if (is_string(label) != is_string(first[0]))
      refuse_type("the classes must be all strings or all integers, but they are mixed");
  }
}

}  // namespace

Cell cell_of(const Label& label) {
  return std::visit(Match{[](bool flag) { return Cell::of_bool(flag); },
                          [](std::int64_t integer) { return Cell::of_integer(integer); },
                          [](const std::string& words) { return Cell::of_text(words); }},
                    label);
}

Label label_of(const Cell& cell, std::string_view name, std::optional<size_t> row) {
  if (cell.kind == Cell::Kind::kBool) return cell.as.integer != 0;
  if (const auto whole = whole_number(cell)) return *whole;
  if (cell.kind == Cell::Kind::kText && cell.source == Cell::Source::kItself &&
      is_utf8(cell.text()))
    return std::string(cell.text());

  const std::string message = text(where(name, row), " has ", describe(cell),
                                   ", but a label is a bool, a 64-bit integer or a string",
                                   may_be_rounded(cell) ? kMayBeRounded : "");
  if (cell.is_null() || cell.is_number()) refuse(message);
  refuse_type(message);
}

Classes::Classes(const std::vector<Label>& labels) {
  require_classes(labels.size(), labels, labels);
  append(labels);
}

std::vector<Label> Classes::new_among(const std::vector<Label>& labels) const {
  std::vector<Label> added;
  for (const Label& label : labels) {
    const auto is_same = [&](const Label& other) {
      return !is_before(cell_of(label), cell_of(other)) &&
             !is_before(cell_of(other), cell_of(label));
    };
    if (size() + added.size() <= kMostClasses && find(cell_of(label)) == size() &&
        std::ranges::none_of(added, is_same))
      added.push_back(label);
  }
  require_classes(size() + added.size(), labels_, added);
  return added;
}

void Classes::append(const std::vector<Label>& labels) {
  for (const Label& label : labels) {
    const Cell cell = cell_of(label);
    const bool is_new = is_string(label) ? strings_.emplace(cell.text(), size()).second
                                         : integers_.emplace(cell.as.integer, size()).second;
    if (!is_new) refuse("classes has ", describe(cell), " twice");
    counts_from_zero_ &= !is_string(label) && static_cast<size_t>(cell.as.integer) == size();
    labels_.push_back(label);
    if (label.index() == labels_[0].index()) continue;
    // Beside an integer, a bool is one too.
    for (Label& known : labels_) known = cell_of(known).as.integer;
  }
}

size_t Classes::look_up(Cell label) const {
  const auto place_in = [&](const auto& places, auto key) {
    const auto found = places.find(key);
    return found == places.end() ? size() : found->second;
  };
  if (label.kind == Cell::Kind::kText) return place_in(strings_, label.text());
  const std::optional<std::int64_t> whole = whole_number(label);
  return whole ? place_in(integers_, *whole) : size();
}

void Classes::refuse_label(Cell label, std::optional<size_t> row) const {
  label_of(label, "y", row);
  refuse(where("y", row), " has ", describe(label), ", which is none of the model's ", size(),
         " classes; give them all in classes, or call add_classes");
}

void Classes::write(ByteWriter& out) const {
  out.field(static_cast<std::uint8_t>(labels_[0].index()));
  out.field(static_cast<std::uint32_t>(size()));
  for (const Label& label : labels_) {
    std::visit(Match{[&](const std::string& words) { out.text(words); },
                     [&](auto number) { out.field(number); }},
               label);
  }
}

std::shared_ptr<const Classes> Classes::read(ByteReader& in) {
  const auto kind = in.get<std::uint8_t>();
  const size_t count = in.count(1);
  if (kind >= std::variant_size_v<Label> || count > kMostClasses)
    refuse("the classes are malformed");
  std::vector<Label> labels(count);
  for (Label& label : labels) {
    if (kind == 0) label = in.get<bool>();
    if (kind == 1) label = in.get<std::int64_t>();
    if (kind == 2) label = std::string(in.text());
  }
  return std::make_shared<Classes>(labels);
}

void ClassFinder::add(Cell label, std::optional<size_t> row) {
  if (label.kind != Cell::Kind::kText && label.kind != Cell::Kind::kInteger &&
      label.kind != Cell::Kind::kBool)
    label = cell_of(label_of(label, "y", row));
  const auto place = std::ranges::lower_bound(sorted_, label, is_before,
                                              [](const Label& known) { return cell_of(known); });
  if (place != sorted_.end() && !is_before(label, cell_of(*place))) return;
  if (sorted_.size() == kMostClasses)
    refuse("y has more than ", kMostClasses, " classes; for numbers, use TableRegressor");
  sorted_.insert(place, label_of(label, "y", row));
}

std::shared_ptr<const Classes> ClassFinder::classes() const {
  if (sorted_.empty()) return nullptr;
  if (sorted_.size() > 1) return std::make_shared<Classes>(sorted_);
  const Cell only = cell_of(sorted_[0]);
  if (only.kind == Cell::Kind::kBool)
    return std::make_shared<Classes>(std::vector<Label>{false, true});
  if (only.kind == Cell::Kind::kText || (only.as.integer != 0 && only.as.integer != 1))
    refuse("the first labels show one class only, ", describe(only), "; give them all in classes");
  return std::make_shared<Classes>(std::vector<Label>{std::int64_t{0}, std::int64_t{1}});
}

}  // namespace ftrl::detail::tables
