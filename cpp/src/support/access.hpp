#pragma once

#include <array>
#include <utility>

#include "ftrl/keys.hpp"
#include "ftrl/learner.hpp"

namespace ftrl::detail {

/// The library's way into its own public classes.
struct Access {
  static Engine& engine(const Learner& learner) { return learner.engine(); }
  static Learner make(const Settings& settings) { return Learner(settings); }
  /// For the classes that are a handle on what they hold.
  template <class Handle, class Contents>
  static Handle wrap(Contents contents) {
    return Handle(std::move(contents));
  }
  template <class Handle>
  static auto& contents(const Handle& handle) {
    return *handle.contents_;
  }
  static const auto& keys(const Keys& given) { return given.keys_; }
  static const Array& array(const Indices& indices) { return indices.array_; }
  static const Array& values(const Rows& rows) { return rows.values_; }
  static const std::optional<CsrView>& sparse(const Rows& rows) { return rows.sparse_; }
  static const FloatColumns* columns(const Rows& rows) { return rows.columns_; }
  /// Only a Learner and a Snapshot take these.
  static Rows rows_of(const FloatColumns& columns) {
    Rows rows{std::span<const double>()};
    rows.columns_ = &columns;
    return rows;
  }
  /// indptr, indices and values.
  static std::array<Array, 3> arrays(const CsrView& view) {
    return {view.indptr_, view.indices_.array_, view.values_};
  }
};

}  // namespace ftrl::detail
