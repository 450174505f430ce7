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
  if (cell.kind == Cell::Kind::kText) return std::string(cell.text());

  const std::string message = text(where(name, row), " has ", describe(cell),
                                   ", but a label is a bool, a 64-bit integer or a string");
  if (cell.is_null() || cell.is_number()) refuse(message);
  refuse_type(message);
}

Classes::Classes(std::vector<Label> labels) : labels_(std::move(labels)) {
  if (size() < 2 || size() > kMostClasses)
    refuse("a model has from 2 to ", kMostClasses, " classes, but got ", size());
  const bool all_bools = std::ranges::all_of(
      labels_, [](const Label& label) { return std::holds_alternative<bool>(label); });
  for (size_t place = 0; place < size(); ++place) {
    Label& label = labels_[place];
    if (is_string(label) != is_string(labels_[0]))
      refuse_type("the classes must be all strings or all integers, but they are mixed");
    const Cell cell = cell_of(label);
    const bool is_new = is_string(label) ? strings_.emplace(cell.text(), place).second
                                         : integers_.emplace(cell.as.integer, place).second;
    if (!is_new) refuse("classes has ", describe(cell), " twice");
    if (!is_string(label) && !all_bools) label = cell.as.integer;
    counts_from_zero_ &= !is_string(label) && static_cast<size_t>(cell.as.integer) == place;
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
         " classes; give them all in classes", size() > 2 ? ", or call add_classes" : "");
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
  return std::make_shared<const Classes>(std::move(labels));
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
  if (sorted_.size() > 1) return std::make_shared<const Classes>(sorted_);
  const Cell only = cell_of(sorted_[0]);
  if (only.kind == Cell::Kind::kBool)
    return std::make_shared<const Classes>(std::vector<Label>{false, true});
  if (only.kind == Cell::Kind::kText || (only.as.integer != 0 && only.as.integer != 1))
    refuse("the first labels show one class only, ", describe(only), "; give them all in classes");
  return std::make_shared<const Classes>(std::vector<Label>{std::int64_t{0}, std::int64_t{1}});
}

}  // namespace ftrl::detail::tables
