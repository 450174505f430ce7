// Arrow streams made by hand. Each buffer has its exact size, so a sanitizer sees any read past it.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <ftrl/ftrl.hpp>

namespace arrow_builder {

using Values = std::vector<ftrl::Value>;

class Stream {
 public:
  /// "+l" is a list of strings, and "dictionary" has strings and 8-bit codes.
  using Formats = std::vector<std::pair<const char*, const char*>>;

  /// Each batch is a slice of a struct, whose columns are slices too.
  Stream(const Formats& formats, const std::vector<ftrl::Row>& rows,
         const std::vector<std::size_t>& cuts) {
    std::vector<ArrowSchema*> fields;
    for (const auto& [name, format] : formats) fields.push_back(field(name, format));
    schema_ = *field("", "+s");
    schema_.n_children = std::ssize(fields);
    schema_.children = keep(fields);
    for (std::size_t k = 0; k + 1 < cuts.size(); ++k) {
      const std::size_t skipped = cuts[k] == 0 ? 0 : 5;
      std::vector<ArrowArray*> columns;
      for (std::size_t c = 0; c < formats.size(); ++c) {
        Values values(3 + skipped, rows[1][c].second);
        for (std::size_t r = cuts[k]; r < cuts[k + 1]; ++r) values.push_back(rows[r][c].second);
        columns.push_back(column(formats[c].second, values));
        columns.back()->offset = 3;
        columns.back()->length -= 3;
      }
      ArrowArray* batch = array(cuts[k + 1] - cuts[k], {nullptr}, columns);
      batch->offset = static_cast<std::int64_t>(skipped);
      batches_.push_back(batch);
    }
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// From the start.
  ArrowArrayStream& get() {
    next_ = 0;
    stream_ = {[](ArrowArrayStream* stream, ArrowSchema* out) {
                 Stream& self = *static_cast<Stream*>(stream->private_data);
                 *out = self.lend(self.schema_);
                 return 0;
               },
               [](ArrowArrayStream* stream, ArrowArray* out) {
                 Stream& self = *static_cast<Stream*>(stream->private_data);
                 *out = self.next_ < self.batches_.size() ? self.lend(*self.batches_[self.next_++])
                                                          : ArrowArray{};
                 return 0;
               },
               [](ArrowArrayStream*) -> const char* { return nullptr; }, [](ArrowArrayStream*) {},
               this};
    return stream_;
  }

  int unreleased = 0;

 private:
  template <class Struct>
  Struct lend(Struct copy) {
    ++unreleased;
    copy.private_data = this;
    copy.release = [](Struct* lent) {
      --static_cast<Stream*>(lent->private_data)->unreleased;
      lent->release = nullptr;
    };
    return copy;
  }

  template <class T>
  T* keep(const std::vector<T>& items) {
    const auto copy = std::make_shared<std::vector<T>>(items);
    kept_.push_back(copy);
    return copy->data();
  }

  ArrowSchema* field(const char* name, const char* format) {
    ArrowSchema& made = *keep(std::vector{ArrowSchema{}});
    made.name = name;
    made.format = format;
    if (format == std::string_view("dictionary")) {
      made.format = "c";
      made.dictionary = field("", "u");
    } else if (format == std::string_view("+l")) {
      made.n_children = 1;
      made.children = keep(std::vector{field("", "u")});
    }
    return &made;
  }

  ArrowArray* array(std::size_t length, const std::vector<const void*>& buffers,
                    const std::vector<ArrowArray*>& children = {}) {
    return keep(std::vector{ArrowArray{static_cast<std::int64_t>(length), -1, 0,
                                       std::ssize(buffers), std::ssize(children), keep(buffers),
                                       keep(children), nullptr, nullptr, nullptr}});
  }

  template <class T>
  static T held(const ftrl::Value& value) {
    const T* found = std::get_if<T>(&value.get());
    return found == nullptr ? T() : *found;
  }

  const void* bits(const Values& values, bool (*is_set)(const ftrl::Value&)) {
    std::vector<std::uint8_t> bytes((values.size() + 7) / 8);
    for (std::size_t k = 0; k < values.size(); ++k)
      bytes[k / 8] |= (is_set(values[k]) ? 1U : 0U) << (k % 8);
    return keep(bytes);
  }

  template <class Stored, class Held>
  const void* numbers(const Values& values) {
    std::vector<Stored> stored;
    for (const ftrl::Value& value : values)
      stored.push_back(static_cast<Stored>(held<Held>(value)));
    return keep(stored);
  }

  /// The offsets of strings or lists, whose contents go to `all`.
  template <class Offset, class Held, class All>
  const void* offsets(const Values& values, All& all) {
    std::vector<Offset> ends{0};
    for (const ftrl::Value& value : values) {
      for (const auto& item : held<Held>(value)) all.push_back(item);
      ends.push_back(static_cast<Offset>(all.size()));
    }
    return keep(ends);
  }

  ArrowArray* views(const Values& values, const void* validity) {
    std::vector<std::array<std::uint32_t, 4>> views;
    std::vector<char> chars;
    for (const ftrl::Value& value : values) {
      const auto text = held<std::string>(value);
      // Under a null, a view may hold anything.
      const auto size = static_cast<std::uint32_t>(value.get().index() == 0 ? 999 : text.size());
      views.push_back({size, 0, 0, static_cast<std::uint32_t>(chars.size())});
      std::memcpy(&views.back()[1], text.data(), text.size() <= 12 ? text.size() : 4);
      if (text.size() > 12) chars.insert(chars.end(), text.begin(), text.end());
    }
    return array(values.size(),
                 {validity, keep(views), keep(chars), keep(std::vector{std::ssize(chars)})});
  }

  ArrowArray* column(std::string_view format, const Values& values) {
    const void* validity =
        bits(values, [](const ftrl::Value& value) { return value.get().index() != 0; });
    const std::size_t length = values.size();
    if (format == "b") return array(length, {validity, bits(values, held<bool>)});
    if (format == "s")
      return array(length, {validity, numbers<std::int16_t, std::int64_t>(values)});
    if (format == "l")
      return array(length, {validity, numbers<std::int64_t, std::int64_t>(values)});
    if (format == "d:9,0,32")
      return array(length, {validity, numbers<std::int32_t, std::int64_t>(values)});
    if (format == "g") return array(length, {validity, numbers<double, double>(values)});
    if (format == "vu") return views(values, validity);
    if (format == "+l") {
      Values items;
      const void* ends = offsets<std::int32_t, Values>(values, items);
      return array(length, {validity, ends}, {column("u", items)});
    }
    if (format == "dictionary") {
      Values distinct;
      Values codes;
      for (const ftrl::Value& value : values) {
        const auto found = std::ranges::find_if(distinct, [&](const ftrl::Value& known) {
          return known.get().index() == value.get().index() &&
                 held<std::string>(known) == held<std::string>(value);
        });
        codes.emplace_back(found - distinct.begin());
        if (found == distinct.end()) distinct.push_back(value);
      }
      ArrowArray* made = array(length, {nullptr, numbers<std::int8_t, std::int64_t>(codes)});
      made->dictionary = column("u", distinct);
      return made;
    }
    std::vector<char> chars;
    const void* ends = format == "u" ? offsets<std::int32_t, std::string>(values, chars)
                                     : offsets<std::int64_t, std::string>(values, chars);
    return array(length, {validity, ends, keep(chars)});
  }

  std::vector<std::shared_ptr<void>> kept_;
  ArrowSchema schema_{};
  std::vector<ArrowArray*> batches_;
  std::size_t next_ = 0;
  ArrowArrayStream stream_{};
};

}  // namespace arrow_builder
