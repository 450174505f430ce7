// Raw rows, and the recipe that turns them into hashed features.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ftrl/arrow.hpp"

namespace ftrl {

/// A value of a type that does not fit its column.
class WrongType : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// One cell: a null, a bool, a number, UTF-8 text, a time, or a list of categories. NaN is a null.
class Value {
 public:
  using List = std::vector<Value>;
  using Utc = std::chrono::sys_time<std::chrono::microseconds>;
  using Naive = std::chrono::local_time<std::chrono::microseconds>;
  using Variant = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double,
                               std::string, List, Utc, Naive>;

  Value() = default;
  Value(std::nullopt_t /*null*/) {}
  template <std::same_as<bool> T>
  Value(T flag) : held_(flag) {}
  template <std::signed_integral T>
  Value(T integer) : held_(std::int64_t{integer}) {}
  template <std::unsigned_integral T>
    requires(!std::same_as<T, bool>)
  Value(T integer) : held_(std::uint64_t{integer}) {}
  Value(double real) : held_(real) {}
  Value(const char* text) : held_(text == nullptr ? Variant() : Variant(std::string(text))) {}
  Value(std::string_view text) : held_(std::string(text)) {}
  Value(std::string text) : held_(std::move(text)) {}
  Value(List items) : held_(std::move(items)) {}
  template <class Unit>
  Value(std::chrono::sys_time<Unit> zoned) : held_(std::chrono::floor<Utc::duration>(zoned)) {}
  template <class Unit>
  Value(std::chrono::local_time<Unit> naive) : held_(std::chrono::floor<Naive::duration>(naive)) {}
  Value(std::chrono::year_month_day date) : Value(std::chrono::local_days(date)) {}

  [[nodiscard]] const Variant& get() const { return held_; }

 private:
  Variant held_;
};

/// (name, value) pairs in any order. A name that is absent is a null.
using Row = std::vector<std::pair<std::string, Value>>;

enum class Role : std::uint8_t { kCategorical, kNumeric, kText, kTime };

/// A column that is not named here is numeric if it holds numbers, a time if it holds times, and
/// otherwise categorical.
struct FeatureOptions {
  std::vector<std::string> categorical{};
  std::vector<std::string> numeric{};
  std::vector<std::string> text{};
  std::vector<std::string> ignore{};
  std::vector<std::vector<std::string>> crosses{};  ///< each of 2 or 3 columns
  std::int64_t ngrams = 2;                          ///< the longest run of words, up to 64
  bool bins = true;  ///< a number also gives indicators of a coarse and a fine range
  std::uint64_t seed = 0;
  std::vector<std::string> time{};  ///< these may also hold text in ISO 8601
};

/// Sparse rows in CSR form. The indices of a row are distinct, and not sorted.
struct HashedRows {
  std::vector<std::int64_t> indptr{0};
  std::vector<std::int32_t> indices;
  std::vector<double> values;
};

/// An immutable recipe. docs/tables.md gives its features, and docs/checkpoints.md their hashes.
class Features {
 public:
  Features() : Features(FeatureOptions()) {}
  explicit Features(const FeatureOptions& options);
  // Nothing is moved, so that none is ever empty.
  Features(const Features&) = default;
  Features& operator=(const Features&) = default;

  [[nodiscard]] const FeatureOptions& options() const { return *options_; }
  /// The rows that a model would give a learner of that `dim`. The caller releases the stream.
  [[nodiscard]] HashedRows transform(ArrowArrayStream& table, std::size_t dim) const;

 private:
  std::shared_ptr<const FeatureOptions> options_;
};

}  // namespace ftrl
