// How Winograd's convolutions, of floats and of bytes, go through an image's tiles.
#pragma once

#include "kernels/window.h"

namespace trivet::kernels {

// A tile's first output.
struct Corner {
  int64_t image;
  int64_t y;
  int64_t x;
};

// Calls `visit(count of tiles before it in the span, corner)`, for tiles of `tile` by `tile`.
template <class Visit>
void for_each_tile(const Volume& volume, int64_t tile, Span tiles, const Visit& visit) {
  const int64_t across = ceil_divide(volume.x.output, tile);
  const int64_t down = ceil_divide(volume.y.output, tile);
  Corner at{tiles.first / across / down, tiles.first / across % down * tile,
            tiles.first % across * tile};
  for (int64_t i = 0; i < tiles.size(); ++i) {
    visit(i, at);
    if (at.x += tile; at.x >= volume.x.output) {
      at = at.y + tile < volume.y.output ? Corner{at.image, at.y + tile, 0}
                                         : Corner{at.image + 1, 0, 0};
    }
  }
}

// Lists the inputs that a tile sees, row by row.
template <class T>
void find_pixels(const Volume& volume, int64_t tile, Corner corner, RowsOf<const T> pixels,
                 const T* padding, std::array<const T*, 36>& found) {
  const int64_t side = tile + 2;
  const int64_t top = corner.y - volume.y.pad;
  const int64_t left = corner.x - volume.x.pad;
  const Span rows = {greater<int64_t>(-top, 0), lesser(side, volume.y.input - top)};
  const Span columns = {greater<int64_t>(-left, 0), lesser(side, volume.x.input - left)};
  if (rows.size() < side || columns.size() < side) {
    found.fill(padding);
  }
  for (int64_t row = rows.first; row < rows.last; ++row) {
    const int64_t first = volume.input_row(corner.image, 0, top + row) + left;
    for (int64_t column = columns.first; column < columns.last; ++column) {
      found[(row * side) + column] = pixels[first + column];
    }
  }
}

}  // namespace trivet::kernels
