// Cutting a matrix product into tiles that suit the caches and the threads. Only the depths'
// pieces bear on the result's bits, and they do not depend on the threads.
#pragma once

#include "backend/cpu/emitter.h"

namespace trivet::cpu {

struct ProductShape {
  int64_t batch = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  bool packs_right = false;  // each task packs its own columns first
};

// A multiply-add in a tile costs about this share of moving an element.
inline constexpr double kCostOfMultiplyAdd = 1.0 / 8;

kernels::Tiling tile_product(const Emitter& emitter, const ProductShape& shape);

// The rows are tiles, for each of which there is a product at so many places. The depths are not
// cut.
kernels::Tiling tile_winograd(const Emitter& emitter, const ProductShape& shape, int64_t places);

// Its depths are not cut.
kernels::Tiling tile_integer_product(const Emitter& emitter, const ProductShape& shape,
                                     kernels::Factors factors);

}  // namespace trivet::cpu
