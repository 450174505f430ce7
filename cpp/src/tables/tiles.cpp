#include "tables/tiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace ftrl::detail::tables {
namespace {

struct TileShape {
  size_t axes;
  std::uint32_t cells;  // along each
};
constexpr std::array<TileShape, 8> kTileShapes{
    {{2, 8}, {2, 4}, {3, 4}, {3, 6}, {4, 3}, {4, 4}, {5, 3}, {6, 2}}};

struct Bid {
  double price;  // the lowest win
  size_t axis;
  auto operator<=>(const Bid&) const = default;
};

/// For each tile, the lowest bids, in ascending order of their axes.
std::vector<std::vector<Bid>> winning_bids(std::span<const Axis> axes, size_t count) {
  std::vector<std::vector<Bid>> won(count);
  std::vector<size_t> order(count);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const Hash key = axes[axis].key;
    std::iota(order.begin(), order.end(), 0);
    for (size_t k = 0; k < count; ++k) {
      const Hash random = xxh64_of_words(key, k);
      std::swap(order[k], order[k + ((random >> 32U) * (count - k) >> 32U)]);
      const double price = static_cast<double>(k) + static_cast<std::uint32_t>(random) * 0x1p-32;
      const Bid bid{price * (1U << 2 * axes[axis].rarity), axis};
      std::vector<Bid>& bids = won[order[k]];
      if (bids.size() < kTileShapes[order[k] % kTileShapes.size()].axes) {
        bids.push_back(bid);
      } else if (const auto highest = std::ranges::max_element(bids); bid < *highest) {
        bids.erase(highest);
        bids.push_back(bid);
      }
    }
  }
  return won;
}

}  // namespace

Tiles::Tiles(std::span<const Axis> axes, size_t count, Hash seed) {
  // A tile of one category would only repeat its feature.
  if (axes.empty() || (axes.size() == 1 && !axes[0].is_ordered)) return;
  for (const std::vector<Bid>& bids : winning_bids(axes, count)) {
    const size_t number = tiles_.size();
    const std::uint32_t cells = kTileShapes[number % kTileShapes.size()].cells;
    Hash key = xxh64_of_words(seed, number);
    unsigned bits = 0;
    for (const Bid& bid : bids) {
      const Axis& axis = axes[bid.axis];
      key = xxh64_of_words(key, axis.key);
      const std::uint32_t shift = xxh64_of_words(axis.key, number, seed) & 0xFFU;
      const auto place = static_cast<std::uint32_t>(bid.axis);
      cuts_.push_back(axis.is_ordered ? TileCut{cells << bits, shift << bits, 0xF00U << bits, place}
                                      : TileCut{1, 0, ~0U, place});
      bits += axis.is_ordered ? 4 : 0;
    }
    tiles_.push_back({static_cast<std::uint32_t>(key) & ~kNeighbourBits,
                      static_cast<std::uint32_t>(cuts_.size())});
  }
}

std::vector<size_t> Tiles::axes_of(size_t tile) const {
  std::vector<size_t> places;
  for (size_t k = tile == 0 ? 0 : tiles_[tile - 1].end; k < tiles_[tile].end; ++k)
    places.push_back(cuts_[k].axis);
  return places;
}

}  // namespace ftrl::detail::tables
