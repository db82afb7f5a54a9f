// The ways to cut a product up, and a rough model of a GPU that ranks them.
#pragma once

#include <string>
#include <vector>

#include "backend/opencl/hardware.h"

namespace trivet::opencl {

// As product.cl takes them.
struct Tile {
  int rows;
  int columns;
  int item_rows;
  int item_columns;
  int step;

  int items() const { return (rows / item_rows) * (columns / item_columns); }
  std::string options() const;

  // "64x64 4x4 16"
  std::string name() const;
};

struct ProductSize {
  int64_t batch = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 0;
};

struct Tiling {
  Tile tile;
  int64_t splits = 1;  // of the depth, for products whose tiles are too few to fill the device
  int64_t split_depth = 0;
  double cost = 0;  // by the model

  int64_t groups(const ProductSize& size) const;

  // "64x64 4x4 16 /1"
  std::string name() const;
};

// Those within the limits, with the likeliest to be fastest first. There is at least one.
std::vector<Tiling> rank_tilings(const ProductSize& size, const Limits& limits);

}  // namespace trivet::opencl
