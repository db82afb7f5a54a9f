#include "backend/cpu/tiling.h"

#include <algorithm>
#include <numeric>

namespace trivet::cpu {
namespace {

using kernels::kTileRows;
using kernels::Split;

Split in_pieces(int64_t total, int64_t pieces, int64_t multiple) {
  const int64_t piece = ceil_divide(total, std::max<int64_t>(pieces, 1));
  return {.total = total, .piece = round_up(std::max<int64_t>(piece, 1), multiple)};
}

// Even pieces of about `largest` at most.
Split up_to(int64_t total, int64_t largest, int64_t multiple) {
  return in_pieces(total, ceil_divide(total, std::max(largest, multiple)), multiple);
}

// Halves the tiles until the threads have enough of them. `cost` is a multiply-add's.
kernels::Tiling balanced(const Emitter& emitter, const ProductShape& shape, kernels::Tiling tiling,
                         double cost) {
  const int64_t width = emitter.target().panels().width;
  // Reading the right side costs about as much as multiplying a tile's rows by it.
  const int64_t wanted =
      emitter.tasks_for(cost * static_cast<double>(shape.batch * (shape.rows + kTileRows)) *
                        static_cast<double>(shape.columns) * static_cast<double>(shape.depth + 8));
  const auto is_balanced = [&](int64_t tasks) {
    return tasks >= wanted &&
           (wanted == 1 || tasks % emitter.threads() == 0 || tasks >= 3 * wanted);
  };
  while (!is_balanced(shape.batch * tiling.tiles())) {
    const bool can_halve_rows = tiling.rows.piece >= 4 * kTileRows;
    const bool can_halve_columns = tiling.columns.piece > width;
    if (can_halve_columns && (!can_halve_rows || shape.columns > shape.rows)) {
      tiling.columns = in_pieces(shape.columns, 2 * tiling.columns.pieces(), width);
    } else if (can_halve_rows) {
      tiling.rows = in_pieces(shape.rows, 2 * tiling.rows.pieces(), kTileRows);
    } else {
      break;
    }
  }
  return tiling;
}

}  // namespace

kernels::Tiling tile_product(const Emitter& emitter, const ProductShape& shape) {
  const int64_t cache = emitter.target().l2_bytes / int64_t{sizeof(float)};
  const int64_t width = emitter.target().panels().width;

  // The second-level cache holds the panel in use and the one being fetched, an eighth each, ...
  kernels::Tiling tiling;
  tiling.depths = up_to(shape.depth, std::clamp<int64_t>(cache / 8 / width, 128, 512), 16);
  // ... the rows of the left side, in a third, ...
  constexpr int64_t kEnoughRows = 32 * kTileRows;  // to hide a panel's trip from memory
  const int64_t rows = std::min(cache / 3 / tiling.depths.piece, kEnoughRows);
  tiling.rows = up_to(shape.rows, rows, kTileRows);
  // ... and, in a quarter, the sums that several passes add to, or the columns that a task packs.
  int64_t columns = tiling.passes() > 1 ? cache / 4 / tiling.rows.piece : shape.columns;
  if (shape.packs_right) {
    columns = std::min(columns, cache / 4 / std::max<int64_t>(shape.depth, 1));
  }
  tiling.columns = up_to(shape.columns, columns, width);

  return balanced(emitter, shape, tiling, kCostOfMultiplyAdd);
}

kernels::Tiling tile_winograd(const Emitter& emitter, const ProductShape& shape, int64_t places) {
  const int64_t cache = emitter.target().l2_bytes / int64_t{sizeof(float)};
  const int64_t width = emitter.target().panels().width;
  // A task's transformed inputs and one panel's products stay in the second-level cache. Where the
  // weights can too, a few tiles will do. Where they stream past, spilling a little costs less than
  // fetching them once more.
  const int64_t weights = places * shape.depth * shape.columns;
  const int64_t room = weights < cache * 2 / 3 ? (cache - weights) / 2 : cache * 5 / 4;
  const int64_t rows =
      std::clamp(room / (places * (shape.depth + width)), 2 * kTileRows, 10 * kTileRows);
  kernels::Tiling tiling{.rows = up_to(shape.rows, rows, 1),
                         .columns = in_pieces(shape.columns, 1, width),
                         .depths = {shape.depth, shape.depth}};
  // Cutting the columns repeats the transforms, so it is the last resort.
  const int64_t threads = std::min<int64_t>(
      emitter.threads(),
      emitter.tasks_for(kCostOfMultiplyAdd * kernels::times(shape.rows, weights)));
  if (const int64_t pieces = round_up(tiling.rows.pieces(), threads);
      shape.rows >= pieces * 2 * kTileRows) {
    tiling.rows = in_pieces(shape.rows, pieces, 1);
  } else if (tiling.tiles() < 4 * threads) {
    tiling.columns = in_pieces(shape.columns, threads / std::gcd(threads, tiling.tiles()), width);
  }
  return tiling;
}

kernels::Tiling tile_integer_product(const Emitter& emitter, const ProductShape& shape,
                                     kernels::Factors factors) {
  // Sums are never stored half done, so a task takes the whole depth. Its rows, and what it makes
  // of them, take a quarter of the second-level cache.
  const int64_t row_bytes = (shape.depth * bytes_of(factors)) + shape.columns;
  const int64_t rows =
      std::clamp(emitter.target().l2_bytes / 4 / row_bytes, 16 * kTileRows, 256 * kTileRows);
  const kernels::Tiling tiling{
      .rows = up_to(shape.rows, rows, kTileRows),
      .columns = in_pieces(shape.columns, 1, emitter.target().panels().width)};
  return balanced(emitter, shape, tiling, kCostOfMultiplyAdd / count_of(factors));
}

}  // namespace trivet::cpu
