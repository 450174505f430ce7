#include "saving/fields.hpp"

#include <algorithm>

namespace ftrl::detail {
namespace {

using Tag = std::uint8_t;

/// How many tags of each kind version 1 has.
template <class Kind>
constexpr Tag kTagsOfVersion1 = 0;
template <>
constexpr Tag kTagsOfVersion1<Family> = 6;
template <>
constexpr Tag kTagsOfVersion1<Domain> = 5;
template <>
constexpr Tag kTagsOfVersion1<Rate> = 7;
template <>
constexpr Tag kTagsOfVersion1<Regularizer> = 4;

/// Added to the tag of a part that is written with its later arguments.
constexpr Tag kHasLaterArguments = 128;

/// The byte before a list of numbers.
enum ListForm : Tag { kAbsent, kScalar, kVector };

class FieldWriter {
 public:
  explicit FieldWriter(ByteWriter& out) : out_(out) {}

  void operator()(const Field& field) {
    std::visit([this](const auto* value) { this->put(*value); }, field.value);
  }
  template <class Kind>
  void put_tag(size_t tag) {
    if (tag >= kTagsOfVersion1<Kind>) version = 2;
    out_.field(static_cast<Tag>(tag));
  }

  std::uint32_t version = 1;

 private:
  void put(bool value) { out_.field(value); }
  void put(std::int64_t value) { out_.field(value); }
  void put(double value) { out_.field(value); }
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
  void put(const RateValues& values) {
    const auto* table = std::get_if<std::vector<double>>(&values);
    put(table == nullptr ? std::nullopt : std::optional<Coordinates>(*table));
  }
  template <class Signature>
  void put(const std::function<Signature>& /*function*/) {
    throw std::logic_error("a function cannot be saved");
  }
  void put(const StartingWeights& start) {
    out_.field(static_cast<Tag>(start.form));
    out_.field(start.size);
    put(Coordinates(start.weights));
    for (const std::int64_t index : start.indices) out_.field(static_cast<std::uint32_t>(index));
  }
  template <PartVariant Variant>
  void put(const Variant& part) {
    const PartType<Variant>& type = part_types<Variant>()[part.index()];
    bool has_later = false;
    type.write(part,
               [&](const Field& field) { has_later |= field.age == Field::Age::kLaterAndSet; });
    put_tag<Variant>(part.index() + (has_later ? kHasLaterArguments : 0));
    if constexpr (std::is_same_v<Variant, Regularizer>) {
      if (holds_function(part)) return;  // the tag alone marks its place
    }
    type.write(part, [&](const Field& field) {
      if (has_later || field.age == Field::Age::kOriginal) (*this)(field);
    });
  }

  ByteWriter& out_;
};

class FieldReader {
 public:
  FieldReader(ByteReader& in, std::uint32_t version, const FieldVisitor& supply)
      : in_(in), version_(version), supply_(supply) {}

  void operator()(const Field& field) {
    std::visit(Match{[&](PartVariant auto* part) { this->take_part(field, *part); },
                     [&](auto* value) { this->take(*value); }},
               field.value);
  }
  template <class Kind>
  Tag take_tag() {
    const auto tag = in_.get<Tag>();
    if (version_ == 1 && tag >= kTagsOfVersion1<Kind>) refuse("a learner or a part is unknown");
    return tag;
  }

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
  void take(std::int64_t& value) { in_.field(value); }
  void take(double& value) { in_.field(value); }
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
    if (form > StartingWeights::Form::kPairs ||
        (form == StartingWeights::Form::kNone && !indices.empty()))
      refuse("the start is malformed");
    start = StartingWeights::from_pairs(indices, weights.values());
    start.form = form;
    start.size = size;
  }
  template <class Function>
  void take(Function& /*function*/) {
    throw std::logic_error("a function cannot be loaded");
  }

  template <class Variant>
  void take_part(const Field& field, Variant& part) {
    const Tag written = take_tag<Variant>();
    const auto tag = static_cast<Tag>(written % kHasLaterArguments);
    if (tag >= part_types<Variant>().size()) throw UnknownToThisRelease(text("a ", field.name));
    if (!marks_function(tag, part)) {
      bool took_later = false;
      part = part_types<Variant>()[tag].read([&](const Field& argument) {
        const bool is_later = argument.age != Field::Age::kOriginal;
        if (!is_later || written != tag) (*this)(argument);
        took_later |= is_later;
      });
      if (written != tag && !took_later) throw UnknownToThisRelease(text("a ", field.name));
      return;
    }
    if (supply_) supply_(field);
    if (!holds_function(part)) refuse("it needs a function that it does not hold");
  }
  static bool marks_function(Tag /*tag*/, const Domain& /*kind*/) { return false; }
  static bool marks_function(Tag tag, const Regularizer& /*kind*/) {
    return tag == tag_of<MirrorMap, Regularizer>();
  }
  bool marks_function(Tag tag, const Rate& /*kind*/) {
    return tag == tag_of<Rates, Rate>() && in_.skip(kAbsent);
  }

  ByteReader& in_;
  std::uint32_t version_;
  const FieldVisitor& supply_;
};

}  // namespace

std::uint32_t write_settings(ByteWriter& out, Settings& settings, std::uint32_t least_version) {
  FieldWriter write(out);
  write.version = least_version;
  write.put_tag<Family>(settings.family.tag);
  out.field(static_cast<std::uint32_t>(settings.dim));
  std::vector<Field> later;
  for (const Field& field : settings.fields()) {
    if (field.age == Field::Age::kOriginal) write(field);
    if (field.age == Field::Age::kLaterAndSet) later.push_back(field);
  }
  if (write.version == 1 && later.empty()) return 1;
  out.field(static_cast<std::uint8_t>(later.size()));
  for (const Field& field : later) {
    out.name(field.name);
    write(field);
  }
  return 2;
}

std::unique_ptr<Settings> read_settings(ByteReader& in, std::uint32_t version,
                                        const FieldVisitor& supply) {
  FieldReader read(in, version, supply);
  const auto all = families();
  const auto family = std::ranges::find(all, read.take_tag<Family>(), &Family::tag);
  if (family == all.end()) throw UnknownToThisRelease("a learner");
  std::unique_ptr<Settings> settings = (*family)->default_settings(**family);
  settings->dim = in.get<std::uint32_t>();
  const std::vector<Field> fields = settings->fields();
  for (const Field& field : fields) {
    if (field.age == Field::Age::kOriginal) read(field);
  }
  for (size_t later = version == 1 ? 0 : in.get<std::uint8_t>(); later > 0; --later) {
    const auto field = std::ranges::find(fields, in.name(), &Field::name);
    if (field == fields.end()) throw UnknownToThisRelease("an option");
    read(*field);
  }
  return settings;
}

}  // namespace ftrl::detail
