#include "backend/opencl/tiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/integer.h"

namespace trivet::opencl {
namespace {

// Large register tiles are for desktop GPUs; those of phones have registers for 16 or 32 sums.
constexpr std::array kTiles = {
    Tile{128, 128, 8, 8, 8}, Tile{128, 64, 8, 4, 16}, Tile{64, 64, 8, 8, 8}, Tile{64, 64, 4, 4, 16},
    Tile{64, 32, 4, 4, 16}, Tile{32, 64, 4, 4, 16}, Tile{32, 32, 4, 4, 16},
    Tile{128, 16, 4, 4, 8},  // few columns: groups, and a network's first
                             // layers
    Tile{4, 256, 4, 4, 8},   // few rows: a classifier
    Tile{16, 16, 4, 4, 8},   // for the smallest work-groups
};

constexpr int64_t kMostSplits = 32;
constexpr int64_t kLeastSplitDepth = 64;

// Costs count multiply-adds on one compute unit, which does some 128 in a cycle.
constexpr double kCostOfLocalRead = 2;
constexpr double kCostOfFetch = 16;
constexpr double kCostOfStore = 32;
constexpr double kCostOfLaunch = 5e5;
constexpr double kItemsThatHideLatency = 256;

bool fits(const Tile& tile, const Limits& limits) {
  const int64_t factors = tile.step * (tile.rows + 4 + tile.columns);
  return tile.items() <= limits.group_items && factors * 4 <= limits.local_bytes;
}

double cost_of(const Tiling& tiling, const ProductSize& size, const Limits& limits) {
  const Tile& tile = tiling.tile;
  const double area = tile.rows * tile.columns;
  const double step = area +
                      (kCostOfLocalRead * tile.items() * (tile.item_rows + tile.item_columns)) +
                      (kCostOfFetch * (tile.rows + tile.columns));
  const double group = (static_cast<double>(tiling.split_depth) * step) + (kCostOfStore * area);
  const auto turns = static_cast<double>(ceil_divide(tiling.groups(size), limits.compute_units));
  double cost = group * std::max(turns, kItemsThatHideLatency / tile.items());
  if (tiling.splits > 1) {
    const auto partials =
        static_cast<double>(size.batch * size.rows * size.columns * tiling.splits);
    cost += kCostOfLaunch + (kCostOfStore * partials / static_cast<double>(limits.compute_units));
  }
  return cost;
}

}  // namespace

std::string Tile::options() const {
  return fmt::format(" -DROWS={} -DCOLUMNS={} -DITEM_ROWS={} -DITEM_COLUMNS={} -DSTEP={}", rows,
                     columns, item_rows, item_columns, step);
}

std::string Tile::name() const {
  return fmt::format("{}x{} {}x{} {}", rows, columns, item_rows, item_columns, step);
}

int64_t Tiling::groups(const ProductSize& size) const {
  return size.batch * splits * ceil_divide<int64_t>(size.rows, tile.rows) *
         ceil_divide<int64_t>(size.columns, tile.columns);
}

std::string Tiling::name() const {
  return fmt::format("{} /{}", tile.name(), splits);
}

// Each tile comes with the split that the model likes best, and unsplit.
std::vector<Tiling> rank_tilings(const ProductSize& size, const Limits& limits) {
  std::multimap<double, Tiling> ranked;
  for (const Tile& tile : kTiles) {
    if (!fits(tile, limits)) {
      continue;
    }
    Tiling best{tile, 1, round_up<int64_t>(size.depth, tile.step)};
    ranked.emplace(cost_of(best, size, limits), best);
    for (int64_t splits = 2; splits <= std::min(kMostSplits, size.depth / kLeastSplitDepth);
         splits *= 2) {
      const auto depth = round_up<int64_t>(ceil_divide(size.depth, splits), tile.step);
      const Tiling split{tile, ceil_divide(size.depth, depth), depth};
      best = cost_of(split, size, limits) < cost_of(best, size, limits) ? split : best;
    }
    if (best.splits > 1) {
      ranked.emplace(cost_of(best, size, limits), best);
    }
  }
  std::vector<Tiling> tilings;
  tilings.reserve(ranked.size());
  for (const auto& [cost, tiling] : ranked) {
    tilings.push_back(tiling);
    tilings.back().cost = cost;
  }
  return tilings;
}

}  // namespace trivet::opencl
