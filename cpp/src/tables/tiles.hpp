// Tiles: indicators of a row's cell in random grids over a few columns each.
#pragma once

#include <span>
#include <vector>

#include "tables/lane_kernels.hpp"
#include "tables/schema.hpp"

namespace ftrl::detail::tables {

/// What a grid can be laid along. A row's place on it is the low half of a category's token, or a
/// `position`.
struct Axis {
  Hash key;
  ColumnId column;
  bool is_ordered;
  unsigned rarity;  // each step up makes it a quarter as likely to be dealt

  /// Of a value from -1 to 1.
  static FTRL_INLINE std::uint32_t position(double value) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>((value + 1) * kPlacesInUnit));
  }
  bool operator==(const Axis&) const = default;
};

class Tiles {
 public:
  Tiles() = default;
  /// Each axis bids for each tile by its key alone, so a new one changes only the tiles that it
  /// wins. Its bids are spread evenly, so the axes take turns.
  Tiles(std::span<const Axis> axes, size_t count, Hash seed);

  [[nodiscard]] size_t size() const { return tiles_.size(); }
  /// The places of a tile's axes, in ascending order.
  [[nodiscard]] std::vector<size_t> axes_of(size_t tile) const;

  [[nodiscard]] const TileGrid* grids() const { return tiles_.data(); }
  [[nodiscard]] const TileCut* cuts() const { return cuts_.data(); }

 private:
  std::vector<TileCut> cuts_;
  std::vector<TileGrid> tiles_;
};

}  // namespace ftrl::detail::tables
