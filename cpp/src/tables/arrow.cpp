#include "tables/arrow.hpp"

#include <charconv>
#include <deque>
#include <system_error>
#include <utility>

namespace ftrl::detail::tables {
namespace {

void require_well_formed(bool holds, const char* rule) {
  if (!holds) refuse("the Arrow data is malformed: ", rule);
}

template <class Struct>
struct Released : Struct {
  Released() : Struct{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

class StreamReader {
 public:
  explicit StreamReader(ArrowArrayStream& stream) : stream_(stream) {
    if (stream.release == nullptr) refuse("the Arrow stream has already been released");
    require_success(stream.get_schema(&stream, &schema));
  }
  /// False at the end.
  bool next(ArrowArray& array) {
    require_success(stream_.get_next(&stream_, &array));
    return array.release != nullptr;
  }

  Released<ArrowSchema> schema;

 private:
  void require_success(int code) {
    if (code == 0) return;
    const char* reason = stream_.get_last_error(&stream_);
    throw std::runtime_error(
        text("the table's stream failed: ",
             reason != nullptr ? reason : std::generic_category().message(code)));
  }
  ArrowArrayStream& stream_;
};

struct Format {
  std::string_view code;  // one that ends in a colon has parameters
  Storage storage;
  std::ptrdiff_t stride;
  std::int64_t buffers;
};

constexpr std::array<Format, 45> kFormats{{
    {"n", Storage::kNulls, 0, 0},          {"b", Storage::kBits, 0, 2},
    {"c", Storage::kInt8, 1, 2},           {"s", Storage::kInt16, 2, 2},
    {"i", Storage::kInt32, 4, 2},          {"l", Storage::kInt64, 8, 2},
    {"C", Storage::kUInt8, 1, 2},          {"S", Storage::kUInt16, 2, 2},
    {"I", Storage::kUInt32, 4, 2},         {"L", Storage::kUInt64, 8, 2},
    {"e", Storage::kHalf, 2, 2},           {"f", Storage::kFloat, 4, 2},
    {"g", Storage::kDouble, 8, 2},         {"d:", Storage::kDecimal, 16, 2},
    {"u", Storage::kText32, 4, 3},         {"U", Storage::kText64, 8, 3},
    {"vu", Storage::kTextView, 16, 3},     {"+l", Storage::kList32, 4, 2},
    {"+L", Storage::kList64, 8, 2},        {"+vl", Storage::kListView32, 4, 3},
    {"+vL", Storage::kListView64, 8, 3},   {"+w:", Storage::kFixedList, 0, 1},
    {"tdD", Storage::kTime, 4, 2},         {"tdm", Storage::kTime, 8, 2},
    {"tts", Storage::kTime, 4, 2},         {"ttm", Storage::kTime, 4, 2},
    {"ttu", Storage::kTime, 8, 2},         {"ttn", Storage::kTime, 8, 2},
    {"tss:", Storage::kTime, 8, 2},        {"tsm:", Storage::kTime, 8, 2},
    {"tsu:", Storage::kTime, 8, 2},        {"tsn:", Storage::kTime, 8, 2},
    {"tDs", Storage::kDuration, 8, 2},     {"tDm", Storage::kDuration, 8, 2},
    {"tDu", Storage::kDuration, 8, 2},     {"tDn", Storage::kDuration, 8, 2},
    {"tin", Storage::kInterval, 16, 2},    {"z", Storage::kText32, 4, 3},
    {"Z", Storage::kText64, 8, 3},         {"vz", Storage::kTextView, 16, 3},
    {"w:", Storage::kFixedBytes, 0, 2},    {"+s", Storage::kStruct, 0, 1},
    {"+r", Storage::kRuns, 0, 0},          {"_pli128", Storage::kDecimal, 16, 2},  // Polars' own
    {"_plu128", Storage::kUInt128, 16, 2},
}};

std::string_view name_of_unread(std::string_view format) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kNames{
      {{"ti", "interval"}, {"+m", "map"}, {"+u", "union"}}};
  for (const auto& [start, name] : kNames) {
    if (format.starts_with(start)) return name;
  }
  return format;
}

/// Empty unless it is an extension type.
std::string_view extension_of(const ArrowSchema& schema) {
  const char* next = schema.metadata;
  if (next == nullptr) return {};
  const auto take_size = [&] { return load_bytes<std::uint32_t>(std::exchange(next, next + 4)); };
  const auto take_text = [&] {
    const size_t size = take_size();
    return std::string_view(std::exchange(next, next + size), size);
  };
  for (size_t pairs = take_size(); pairs > 0; --pairs) {
    const std::string_view key = take_text();
    const std::string_view value = take_text();
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

/// The numbers after the colon, with commas between them.
std::vector<std::int64_t> parameters_of(std::string_view format) {
  std::vector<std::int64_t> numbers;
  const char* const end = format.data() + format.size();
  for (const char* mark = format.data() + format.find(':'); mark != end;) {
    const auto [stop, error] = std::from_chars(mark + 1, end, numbers.emplace_back());
    require_well_formed(error == std::errc(), "a format has a bad number");
    mark = stop;
  }
  return numbers;
}

void read_parameters(std::string_view format, Chunk& chunk) {
  const std::vector<std::int64_t> numbers = parameters_of(format);
  chunk.parameter = numbers[0];
  if (chunk.storage != Storage::kDecimal) {
    require_well_formed(numbers[0] >= 0 && std::in_range<std::int32_t>(numbers[0]),
                        "a size is bad");
    if (chunk.storage == Storage::kFixedBytes) chunk.stride = numbers[0];
    return;
  }
  const std::int64_t bits = numbers.size() > 2 ? numbers[2] : 128;
  require_well_formed(numbers.size() >= 2 && numbers[1] > -1000 && numbers[1] < 1000 &&
                          (bits == 32 || bits == 64 || bits == 128 || bits == 256),
                      "a decimal has a bad scale or width");
  chunk.parameter = numbers[1];
  chunk.stride = bits / 8;
}

/// The third letter is the unit, and a timestamp's zone follows the colon.
void read_clock(std::string_view format, Chunk& chunk) {
  constexpr std::array<std::int64_t, 5> kTicks{0, 1, 1'000, 1'000'000, 1'000'000'000};
  chunk.parameter = kTicks[std::string_view("Dsmun").find(format[2])];
  if (format[1] == 't') chunk.clock = Clock::kTimeOfDay;
  if (format.size() > 4) chunk.clock = Clock::kUtc;
}

const std::uint8_t* validity_of(const ArrowArray& array) {
  const bool has_nulls = array.null_count != 0 && array.n_buffers > 0;
  return has_nulls ? static_cast<const std::uint8_t*>(array.buffers[0]) : nullptr;
}

void read_children(const ArrowSchema& schema, const ArrowArray& array, Chunk& chunk, size_t depth);

Chunk view_within(const ArrowSchema& schema, const ArrowArray& array, size_t depth) {
  require_well_formed(array.length >= 0 && array.offset >= 0, "a length or an offset is negative");
  const std::string_view format = schema.format;
  const std::string_view extension = extension_of(schema);
  Chunk chunk{.storage = Storage::kOther,
              .length = static_cast<size_t>(array.length),
              .offset = static_cast<size_t>(array.offset),
              // The first buffer of a union is no validity.
              .validity = format.starts_with("+u") ? nullptr : validity_of(array),
              .is_binary = format == "z" || format == "Z" || format == "vz",
              .name = schema.name == nullptr ? "" : schema.name};
  const auto* const known = std::ranges::find_if(kFormats, [&](const Format& one) {
    return one.code.ends_with(':') ? format.starts_with(one.code) : format == one.code;
  });
  if (known == kFormats.end()) chunk.type_name = name_of_unread(format);
  // Its storage is a count of periods, which would pass for an amount.
  if (extension == "pandas.period") chunk.type_name = extension;
  if (depth > kMostDepth) chunk.type_name = kTooDeep;
  if (!chunk.type_name.empty() || chunk.length == 0) return chunk;

  require_well_formed(array.n_buffers >= known->buffers, "a buffer is missing");
  chunk.storage = known->storage;
  chunk.stride = known->stride;
  if (known->buffers > 1) {
    chunk.data = static_cast<const char*>(array.buffers[1]);
    chunk.buffers = array.buffers + 2;
    require_well_formed(chunk.data != nullptr, "a buffer is missing");
  }
  if (chunk.storage == Storage::kTime || chunk.storage == Storage::kDuration) {
    read_clock(format, chunk);
  } else if (known->code.ends_with(':')) {
    read_parameters(format, chunk);
  }
  if (extension == "arrow.bool8" && format == "c") chunk.storage = Storage::kBools;
  if (extension == "arrow.uuid" && format == "w:16") chunk.storage = Storage::kUuid;
  read_children(schema, array, chunk, depth + 1);
  return chunk;
}

void read_children(const ArrowSchema& schema, const ArrowArray& array, Chunk& chunk, size_t depth) {
  if (schema.dictionary != nullptr) {
    require_well_formed(array.dictionary != nullptr && chunk.holds_integers(),
                        "a dictionary is missing, or its codes are no integers");
    chunk.dictionary =
        std::make_shared<Chunk>(view_within(*schema.dictionary, *array.dictionary, depth));
  }
  if (schema.format[0] != '+') return;
  const bool has_runs = chunk.storage == Storage::kRuns;
  require_well_formed(
      array.n_children == schema.n_children &&
          (chunk.storage == Storage::kStruct || array.n_children == (has_runs ? 2 : 1)),
      "a child is missing");
  std::vector<Chunk> children;
  children.reserve(static_cast<size_t>(array.n_children));
  for (std::int64_t k = 0; k < array.n_children; ++k)
    children.push_back(view_within(*schema.children[k], *array.children[k], depth));
  require_well_formed(!has_runs || children[0].holds_integers(),
                      "the ends of runs are no integers");
  chunk.children = std::make_shared<std::vector<Chunk>>(std::move(children));
}

/// The offset and the length of a struct apply to its children, on top of their own.
Column child_of(const ArrowSchema& schema, const ArrowArray& parent, size_t child) {
  return Column(view_of(*schema.children[child], *parent.children[child])
                    .slice(static_cast<size_t>(parent.offset), static_cast<size_t>(parent.length)));
}

std::vector<std::string> names_of(const ArrowSchema& schema) {
  if (std::string_view(schema.format) != "+s")
    refuse_type("a table has named columns, but this is a single column");
  std::vector<std::string> names;
  for (const ArrowSchema* child :
       std::span(schema.children, static_cast<size_t>(schema.n_children)))
    names.emplace_back(child->name == nullptr ? "" : child->name);
  return names;
}

void require_rows(const ArrowSchema& schema, const ArrowArray& array) {
  require_well_formed(array.n_children == schema.n_children, "a batch does not fit the schema");
  require_well_formed(array.length >= 0 && array.offset >= 0, "a length or an offset is negative");
  const std::uint8_t* const validity = validity_of(array);
  for (auto row = array.offset; validity != nullptr && row < array.offset + array.length; ++row) {
    if (!bit_is_set(validity, static_cast<size_t>(row))) refuse("a whole row of the table is null");
  }
}

}  // namespace

Chunk view_of(const ArrowSchema& schema, const ArrowArray& array) {
  return view_within(schema, array, 0);
}

Table read_table(ArrowArrayStream& stream, bool whole) {
  const auto reader = std::make_shared<StreamReader>(stream);
  const auto next = [reader, names = names_of(reader->schema),
                     is_first = true]() mutable -> std::optional<TableBatch> {
    const auto array = std::make_shared<Released<ArrowArray>>();
    const bool was_first = std::exchange(is_first, false);
    if (reader->next(*array)) {
      require_rows(reader->schema, *array);
      return TableBatch{static_cast<size_t>(array->length), names, [reader, array](size_t child) {
                          return child_of(reader->schema, *array, child);
                        }};
    }
    if (!was_first) return std::nullopt;
    // An empty stream still has names to check.
    return TableBatch{0, names, [](size_t /*child*/) { return Column(); }};
  };
  return {next, whole};
}

Table read_table(const ArrowSchema& schema, const ArrowArray& array) {
  const auto next = [&, names = names_of(schema),
                     is_first = true]() mutable -> std::optional<TableBatch> {
    if (!std::exchange(is_first, false)) return std::nullopt;
    require_rows(schema, array);
    return TableBatch{static_cast<size_t>(array.length), names,
                      [&](size_t child) { return child_of(schema, array, child); }};
  };
  return {next, true};
}

Column read_column(ArrowArrayStream& stream, std::shared_ptr<void>& owner) {
  struct Opened {
    explicit Opened(ArrowArrayStream& from) : reader(from) {}
    StreamReader reader;
    std::deque<Released<ArrowArray>> arrays;
  };
  const auto held = std::make_shared<Opened>(stream);
  owner = held;
  Column column;
  while (held->reader.next(held->arrays.emplace_back()))
    column.append(view_of(held->reader.schema, held->arrays.back()));
  return column;
}

}  // namespace ftrl::detail::tables
