#include "saving/fields.hpp"

#include <algorithm>
#include <array>

namespace ftrl::detail {
namespace {

using Tag = std::uint8_t;

/// The byte before a list of numbers.
enum ListForm : Tag { kAbsent, kScalar, kVector };
/// In place of the tag of a part that holds a function.
constexpr Tag kHoldsFunction = 255;

/// For each tag of versions 1 and 2, how many of the part's arguments follow it.
template <class Variant>
constexpr std::array<Tag, 0> kOldArguments{};
template <>
constexpr std::array kOldArguments<Domain>{0, 2, 2, 2, 0};
template <>
constexpr std::array kOldArguments<Rate>{1, 2, 1, 1, 1, 1, 1};
template <>
constexpr std::array kOldArguments<Regularizer>{1, 2, 1};
template <>
constexpr std::array kOldArguments<Loss>{0, 0, 1, 1, 0};
template <>
constexpr std::array kOldArguments<MixingRule>{0, 0, 2};
constexpr Tag kOldCappedSimplex = 132;

class FieldWriter {
 public:
  explicit FieldWriter(ByteWriter& out) : out_(out) {}

  /// Its name, the length of its value, and the value.
  void operator()(const Field& field) {
    out_.name(field.name);
    out_.field(std::uint64_t{0});
    const size_t start = out_.bytes.size();
    std::visit([this](const auto* value) { this->put(*value); }, field.value);
    const std::uint64_t length = out_.bytes.size() - start;
    std::memcpy(&out_.bytes[start - sizeof length], &length, sizeof length);
  }
  void finish() { out_.name(""); }

 private:
  void put(bool value) { out_.field(value); }
  void put(Number auto value) { out_.field(value); }
  void put(const std::string& words) { out_.text(words); }
  template <class T>
  void put(const std::vector<T>& items) {
    out_.field(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) put(item);
  }
  void put(const std::optional<Role>& role) { out_.field(static_cast<Tag>(role.value_or(Role()))); }
  void put(const std::optional<MixingRule>& rule) {
    out_.field(rule.has_value());
    if (rule) put(*rule);
  }
  void put(const Coordinates& list) {
    out_.field(Tag{list.is_scalar() ? kScalar : kVector});
    if (!list.is_scalar()) out_.field(std::uint64_t{list.values().size()});
    out_.doubles(list.values());
  }
  template <class T>
  void put(const std::optional<T>& list) {
    if constexpr (std::is_convertible_v<T, Coordinates>) {
      if (list) return put(Coordinates(*list));
    }
    out_.field(Tag{kAbsent});
  }
  void put(const RateValues& values) { put(Coordinates(std::get<std::vector<double>>(values))); }
  template <class Signature>
  void put(const std::function<Signature>& /*function*/) {
    throw std::logic_error("a function cannot be saved");
  }
  void put(const StartingWeights& start) {
    out_.field(static_cast<Tag>(start.form));
    out_.field(start.size);
    put(Coordinates(start.weights));
    for (const std::int64_t index : start.indices) out_.field(static_cast<std::uint32_t>(index));
    if (start.form == StartingWeights::Form::kModel) out_.field(start.intercept);
  }
  template <PartVariant Variant>
  void put(const Variant& part) {
    if (holds_function(part)) return out_.field(kHoldsFunction);
    out_.field(static_cast<Tag>(part.index()));
    part_types<Variant>()[part.index()].write(part, *this);
    finish();
  }

  ByteWriter& out_;
};

void read_value(ByteReader& in, const Field& field);

/// What a FieldWriter wrote, to be taken in any order.
class SavedOptions {
 public:
  explicit SavedOptions(ByteReader& in) {
    for (std::string_view name = in.name(); !name.empty(); name = in.name())
      left_.emplace_back(name, in.part(in.get<std::uint64_t>()));
  }
  void fill(const Field& field) {
    const auto found = std::ranges::find(left_, field.name, &Option::first);
    if (found == left_.end()) return;
    read_value(found->second, field);
    found->second.require_end();
    left_.erase(found);
  }
  void require_all_taken() const {
    if (!left_.empty()) throw UnknownToThisRelease("an option");
  }

 private:
  using Option = std::pair<std::string_view, ByteReader>;
  std::vector<Option> left_;
};

class ValueReader {
 public:
  ValueReader(ByteReader& in, const Field& field) : in_(in), field_(field) {}
  void operator()(auto* value) { take(*value); }

 private:
  std::optional<Coordinates> optional_list() {
    const auto form = in_.get<Tag>();
    if (form == kAbsent) return std::nullopt;
    if (form == kScalar) return in_.get<double>();
    const auto size = in_.get<std::uint64_t>();
    if (form != kVector || size > in_.left() / sizeof(double)) refuse("an argument is malformed");
    std::vector<double> values(size);
    in_.doubles(values);
    return values;
  }
  Coordinates list() {
    auto value = optional_list();
    if (!value) refuse("an argument is missing");
    return *std::move(value);
  }

  void take(bool& value) { in_.field(value); }
  void take(Number auto& value) { in_.field(value); }
  void take(std::string& words) { words = in_.text(); }
  template <class T>
  void take(std::vector<T>& items) {
    items.resize(in_.count(sizeof(std::uint32_t)));
    for (T& item : items) take(item);
  }
  void take(std::optional<Role>& role) {
    role = static_cast<Role>(in_.get<Tag>());
    if (role > Role::kTime) throw UnknownToThisRelease("a role");
  }
  void take(std::optional<MixingRule>& rule) {
    rule.reset();
    if (in_.get<bool>()) take(rule.emplace());
  }
  void take(Coordinates& value) { value = list(); }
  void take(std::optional<Coordinates>& value) { value = optional_list(); }
  void take(std::optional<double>& value) {
    const auto found = optional_list();
    if (found && !found->is_scalar()) refuse("an argument is a vector");
    value = found ? std::optional((*found)[0]) : std::nullopt;
  }
  void take(RateValues& values) {
    const Coordinates table = list();
    values = std::vector<double>(table.values().begin(), table.values().end());
  }
  void take(StartingWeights& start) {
    const auto form = static_cast<StartingWeights::Form>(in_.get<Tag>());
    const auto size = in_.get<std::uint64_t>();
    const Coordinates weights = list();
    std::vector<std::int64_t> indices(weights.values().size());
    for (std::int64_t& index : indices) index = in_.get<std::uint32_t>();
    if (form > StartingWeights::Form::kModel ||
        (form == StartingWeights::Form::kNone && !indices.empty()))
      refuse("the start is malformed");
    start = StartingWeights::from_pairs(indices, weights.values());
    start.form = form;
    start.size = size;
    if (form == StartingWeights::Form::kModel) in_.field(start.intercept);
  }
  template <class Function>
  void take(Function& /*function*/) {
    throw std::logic_error("a function cannot be loaded");
  }

  template <PartVariant Variant>
  void take(Variant& part) {
    const auto tag = in_.get<Tag>();
    if (in_.version < 3) return take_old(tag, part);
    if (tag == kHoldsFunction) return take_supplied(part);
    if (tag >= part_types<Variant>().size()) throw UnknownToThisRelease(text("a ", field_.name));
    SavedOptions options(in_);
    part = part_types<Variant>()[tag].read([&](const Field& argument) { options.fill(argument); });
    options.require_all_taken();
  }
  template <class Variant>
  void take_old(Tag tag, Variant& part) {
    if (std::is_same_v<Variant, Regularizer>
            ? tag == tag_of<MirrorMap, Regularizer>()
            : std::is_same_v<Variant, Rate> && tag == tag_of<Rates, Rate>() && in_.skip(kAbsent))
      return take_supplied(part);
    const bool is_capped = std::is_same_v<Variant, Domain> && tag == kOldCappedSimplex;
    if (is_capped) tag = tag_of<Simplex, Domain>();
    if (tag >= kOldArguments<Variant>.size()) refuse("its ", field_.name, " is unknown");
    int left = is_capped ? 1 : kOldArguments<Variant>[tag];
    part = part_types<Variant>()[tag].read([&](const Field& argument) {
      if (left-- > 0) read_value(in_, argument);
    });
  }
  void take_supplied(const auto& part) {
    if (in_.functions != nullptr) in_.functions->supply(field_);
    if (!holds_function(part)) refuse("it needs a function that it does not hold");
  }

  ByteReader& in_;
  const Field& field_;
};

void read_value(ByteReader& in, const Field& field) {
  std::visit(ValueReader(in, field), field.value);
}

}  // namespace

void write_options(ByteWriter& out, const std::vector<Field>& fields) {
  std::ranges::for_each(fields, FieldWriter(out)).fun.finish();
}

void read_options(ByteReader& in, const std::vector<Field>& fields, std::string_view old_order) {
  if (in.version >= 3) {
    SavedOptions options(in);
    for (const Field& field : fields) options.fill(field);
    return options.require_all_taken();
  }
  while (!old_order.empty()) {
    const std::string_view name = old_order.substr(0, old_order.find(' '));
    old_order.remove_prefix(std::min(name.size() + 1, old_order.size()));
    const auto field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end()) refuse("an option is unknown");
    read_value(in, *field);
  }
}

}  // namespace ftrl::detail
