#include "tables/leaks.hpp"

#include <algorithm>

namespace ftrl::detail::tables {
namespace {

constexpr std::uint64_t kFirstRows = 100, kFewestRare = 10;
/// Of the 64 marks, about 25 distinct labels set this many.
constexpr int kManyLabels = 20;
/// A column of zeros beside labels of 0 is given up on after these, since each row costs time.
constexpr std::uint64_t kMostRows = 100'000;

bool is_single(const Cell& cell) { return !cell.is_null() && cell.kind < Cell::Kind::kList; }

/// Either may have been made float32.
bool is_copy(const Cell& cell, const Cell& label) {
  const auto rounds_to = [](const Cell& exact, const Cell& rounded) {
    return std::abs(exact.number()) < std::numeric_limits<float>::max() &&
           static_cast<float>(exact.number()) == rounded.number();
  };
  return same_value(cell, label) || (cell.is_number() && label.is_number() &&
                                     (rounds_to(cell, label) || rounds_to(label, cell)));
}

[[noreturn]] void refuse_copy(const KnownColumn& column, std::uint64_t rows) {
  refuse("the column ", in_quotes(column.name), " equals y in each of the first ", rows,
         " rows, so the model would learn the label from itself; drop the column or put it in "
         "ignore, or if it is known before the label is, name its role, as in ",
         column.role == Role::kNumeric ? "numeric" : "categorical", "=[", in_quotes(column.name),
         "]");
}

}  // namespace

bool same_value(const Cell& a, const Cell& b) {
  if (a.kind == b.kind && a.kind <= Cell::Kind::kReal && a.as.integer == b.as.integer) return true;
  if (!is_single(a) || !is_single(b)) return a.is_null() && b.is_null();
  if (a.kind == Cell::Kind::kText && b.kind == a.kind) return a.text() == b.text();
  return category_token(a, 0) == category_token(b, 0);
}

LeakWatch LeakWatch::closed() {
  LeakWatch watch;
  watch.rows_ = 1;
  return watch;
}

LeakWatch LeakWatch::moved(const Schema& from, const Schema& to) const {
  LeakWatch watch = *this;
  for (ColumnId& id : watch.suspects_) id = to.find(from[id].name);
  return watch;
}

void LeakWatch::take(const Schema& schema, std::span<const Entry> row, const Cell& label) {
  if (!is_open()) return;
  std::vector<ColumnId> left;
  auto suspect = suspects_.begin();
  for (const auto& [id, cell] : row) {
    while (suspect != suspects_.end() && schema[*suspect].precedes(schema[id])) ++suspect;
    const bool is_suspect =
        rows_ == 0 ? !schema[id].has_named_role : suspect != suspects_.end() && *suspect == id;
    if (is_suspect && is_copy(cell, label)) left.push_back(id);
  }
  suspects_ = std::move(left);
  if (suspects_.empty() || (rows_ == kMostRows && !varied_at_first_ && unlike_ < kFewestRare)) {
    *this = closed();
    return;
  }
  const Hash token = category_token(label, 0);
  if (rows_++ == 0) first_label_ = token;
  unlike_ += token == first_label_ ? 0 : 1;
  marks_ |= Hash{1} << token % 64;
  if (rows_ == kFirstRows) varied_at_first_ = unlike_ > 0;
  if ((rows_ == kFirstRows && std::popcount(marks_) >= kManyLabels) || rows_ > kMostRows)
    require_no_copy(schema);
}

void LeakWatch::require_no_copy(const Schema& schema) const {
  if (varied_at_first_ || (rows_ > kFirstRows && unlike_ >= kFewestRare))
    refuse_copy(schema[suspects_[0]], rows_);
}

void LeakWatch::write(ByteWriter& out, const Schema& schema) const {
  out.field(rows_);
  out.field(static_cast<std::uint32_t>(suspects_.size()));
  for (const ColumnId id : suspects_) out.text(schema[id].name);
  if (suspects_.empty()) return;
  for (const std::uint64_t number : {unlike_, first_label_, marks_}) out.field(number);
  out.field(varied_at_first_);
}

LeakWatch LeakWatch::read(ByteReader& in, const Schema& schema) {
  LeakWatch watch;
  in.field(watch.rows_);
  watch.suspects_.resize(in.count(sizeof(std::uint32_t)));
  for (ColumnId& id : watch.suspects_) {
    id = schema.find(in.text());
    if (id == kNoColumn) refuse("a column is unknown");
  }
  if (watch.suspects_.empty()) return watch.rows_ == 0 ? watch : closed();
  for (std::uint64_t* number : {&watch.unlike_, &watch.first_label_, &watch.marks_})
    in.field(*number);
  in.field(watch.varied_at_first_);
  return watch;
}

}  // namespace ftrl::detail::tables
