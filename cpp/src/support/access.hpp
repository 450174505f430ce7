#pragma once

#include <array>

#include "ftrl/handle.hpp"
#include "ftrl/keys.hpp"

namespace ftrl::detail {

/// The library's way into its own public classes.
struct Access {
  template <class Own = Model>
  static Own& model(const Handle& handle) {
    return handle.model<Own>();
  }
  static std::shared_ptr<Model> shared(const Handle& handle) { return handle.model_; }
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
