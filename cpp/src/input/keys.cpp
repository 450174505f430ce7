#include "input/keys.hpp"

#include "support/access.hpp"
#include "support/calendar.hpp"

namespace ftrl::detail {
namespace {

using KeyKind = KeyView::Kind;
constexpr auto kFirstTimeKind = static_cast<unsigned>(KeyKind::kLocal);

TimeKey time_of(KeyView key) {
  const auto kind = static_cast<TimeKey::Kind>(static_cast<unsigned>(key.kind) - kFirstTimeKind);
  const bool is_date = key.kind == KeyKind::kLocal && key.dates != 0;
  return {TimeKey::Microseconds(static_cast<std::int64_t>(key.bits)),
          is_date ? TimeKey::Kind::kDate : kind};
}

template <class Variant>
Variant copy_of_part(KeyView part) {
  if (part.kind == KeyKind::kSigned) return static_cast<std::int64_t>(part.bits);
  if (part.kind == KeyKind::kUnsigned) return part.bits;
  if (part.kind == KeyKind::kText) return std::string(part.text);
  return time_of(part);
}

/// Calls visit(part) on those of a tuple.
template <class Visit>
void each_part(KeyView tuple, Visit visit) {
  ByteReader in(tuple.text);
  for (unsigned dates = tuple.dates; in.left() > 0; dates >>= 1U) {
    KeyView part = read_identity(in);
    part.dates = dates & 1U;
    visit(part);
  }
}

std::string describe_time(TimeKey key) {
  constexpr std::int64_t kSecond = 1'000'000;
  if (key.kind == TimeKey::Kind::kDuration)
    return text(static_cast<double>(key.time.count()) / kSecond, " seconds");
  const Clock clock = key.kind == TimeKey::Kind::kUtc         ? Clock::kUtc
                      : key.kind == TimeKey::Kind::kTimeOfDay ? Clock::kTimeOfDay
                                                              : Clock::kNaive;
  return iso_text(floor_divided(key.time.count(), kSecond),
                  static_cast<std::uint32_t>(1000 * floor_remainder(key.time.count(), kSecond)),
                  clock);
}

bool may_have_dates(KeyView key) {
  return key.kind == KeyKind::kLocal || key.kind == KeyKind::kTuple;
}

}  // namespace

bool is_valid(TimeKey key) {
  constexpr std::int64_t kDay = 1'000'000 * kSecondsInDay;
  constexpr std::int64_t kFirstDay = -719'162;  // of the year 1
  constexpr std::int64_t kEndDay = 2'932'897;   // after the year 9999
  const std::int64_t day = floor_divided(key.time.count(), kDay);
  if (key.kind == TimeKey::Kind::kDuration) return true;
  if (key.kind == TimeKey::Kind::kTimeOfDay) return day == 0;
  if (key.kind == TimeKey::Kind::kDate && key.time.count() % kDay != 0) return false;
  return key.kind <= TimeKey::Kind::kDate && day >= kFirstDay && day < kEndDay;
}

KeyView KeyView::of(TimeKey key) {
  if (!is_valid(key)) refuse("a key's time is out of range");
  const auto bits = static_cast<std::uint64_t>(key.time.count());
  if (key.kind == TimeKey::Kind::kDate) return {bits, {}, Kind::kLocal, 1};
  return {bits, {}, static_cast<Kind>(kFirstTimeKind + static_cast<unsigned>(key.kind))};
}

Key KeyView::copy() const {
  if (kind != Kind::kTuple) return copy_of_part<Key>(*this);
  std::vector<KeyPart> parts;
  each_part(*this, [&](KeyView part) { parts.push_back(copy_of_part<KeyPart>(part)); });
  return parts;
}

void KeyBuilder::assign(const Key& key) {
  clear();
  const auto add_part = [&](const auto& part) { add(KeyView::of(part)); };
  std::visit(Match{add_part,
                   [&](const std::vector<KeyPart>& parts) {
                     for (const KeyPart& part : parts) std::visit(add_part, part);
                   }},
             key);
}

void KeyBuilder::clear() {
  parts_.bytes.clear();
  count_ = 0;
  dates_ = 0;
}

void KeyBuilder::add(KeyView part) {
  if (count_ == kMostParts) refuse("a key has at most ", kMostParts, " parts");
  write_identity(parts_, part);
  dates_ = static_cast<std::uint16_t>(dates_ | static_cast<unsigned>(part.dates) << count_++);
}

KeyView KeyBuilder::view() const {
  if (count_ == 0) refuse("a key needs at least one part");
  ByteReader first(parts_.bytes);
  KeyView key = count_ == 1 ? read_identity(first) : KeyView{0, parts_.bytes, KeyKind::kTuple};
  key.dates = dates_;
  return key;
}

std::string describe(KeyView key) {
  if (key.kind != KeyKind::kTuple) {
    return std::visit(Match{[](const std::string& words) { return in_quotes(words); },
                            [](TimeKey time) { return describe_time(time); },
                            [](auto number) { return std::to_string(number); }},
                      copy_of_part<KeyPart>(key));
  }
  std::string listed;
  each_part(key, [&](KeyView part) { listed += (listed.empty() ? "(" : ", ") + describe(part); });
  return listed + ")";
}

void write_identity(ByteWriter& out, KeyView key) {
  out.field(static_cast<std::uint8_t>(key.kind));
  key.has_text() ? out.text(key.text) : out.field(key.bits);
}

KeyView read_identity(ByteReader& in) {
  KeyView key{0, {}, static_cast<KeyKind>(in.get<std::uint8_t>())};
  if (key.kind > (in.version < 3 ? KeyKind::kText : KeyKind::kDuration))
    refuse("a key is malformed");
  if (key.has_text()) {
    key.text = in.text();
  } else {
    in.field(key.bits);
  }
  return key.kind == KeyKind::kUnsigned ? KeyView::of(key.bits) : key;
}

void write_key(ByteWriter& out, KeyView key) {
  write_identity(out, key);
  if (may_have_dates(key)) out.field(key.dates);
}

KeyView read_key(ByteReader& in) {
  KeyView key = read_identity(in);
  if (may_have_dates(key)) in.field(key.dates);
  if (key.kind > KeyKind::kText) {
    // Whatever is wrong with it, it is refused on the way or does not come back the same.
    const KeyBuilder again(key.copy());
    const KeyView same = again.view();
    if (same.kind != key.kind || same.text != key.text || same.dates != key.dates)
      refuse("a key is malformed");
  }
  return key;
}

std::span<KeyBuilder> key_builders() {
  thread_local std::vector<KeyBuilder> builders(kKeysInBlock);
  return builders;
}

KeySource source_of(const Keys& keys) {
  const auto source = []<class Given>(std::span<const Given> all) {
    return KeySource{all.size(), [all](std::size_t first, std::span<KeyView> out) {
                       for (std::size_t k = 0; k < out.size(); ++k) {
                         if constexpr (std::is_same_v<Given, Key>) {
                           key_builders()[k].assign(all[first + k]);
                           out[k] = key_builders()[k].view();
                         } else {
                           out[k] = KeyView::of(all[first + k]);
                         }
                       }
                     }};
  };
  return std::visit(source, Access::keys(keys));
}

}  // namespace ftrl::detail
