// The innermost loops over matrices in a BlockFormat, and over the float16 of a cache.
#pragma once

#include "kernels/blocks/block.h"
#include "kernels/rows.h"

namespace trivet::kernels {

// So many blocks of each of some neighbouring strips.
struct BlockPanel {
  BlockFormat format;
  RowsOf<const uint8_t> strips;
  int64_t count = 0;  // of strips
  int64_t blocks = 0;
};

// sums += rows @ panel. Group by group, each sum takes one fused step for its codes, and one for
// its offset, so its bits depend on neither the instruction set nor how the work is cut.
struct BlockProduct {
  // Unless there is just one row, a panel has no more than this. It then fits the first-level
  // cache, unpacked.
  static constexpr int64_t kMostStrips = 2;
  static constexpr int64_t kMostRuns = 24;

  BlockPanel panel;
  RowsOf<const RoundedRun> rows;
  int64_t row_count = 0;
  Rows sums;                      // for whole strips
  const uint8_t* next = nullptr;  // the next call's first strip, to be fetched meanwhile
};

struct Rotation {
  ConstRows x;
  const float* cosines = nullptr;
  const float* sines = nullptr;
  Rows y;  // it may be x
  int64_t rows = 0;
  int64_t pairs = 0;
  bool neighbours = false;
};

struct BlockMicroKernels {
  // Fills `runs`, from `count` elements and then zeros. Only this table's `multiply` can take them.
  void (*round)(const BlockFormat& format, const float* x, int64_t count, RoundedRun* y,
                int64_t runs);
  void (*multiply)(const BlockProduct& product);
  // A row of y for each depth.
  void (*widen)(const BlockPanel& panel, Rows y);
  // sums += x @ a panel of floats, with the bits that `widen` and `multiply_panel` give when they
  // take it in passes of that depth.
  void (*multiply_floats)(const BlockPanel& panel, const float* x, int64_t pass, float* sums);

  // Rows like x's, from `next` on, are fetched meanwhile.
  void (*from_halves)(RowsOf<const uint16_t> x, Rows y, Extent extent, const uint16_t* next);
  void (*to_halves)(const float* x, uint16_t* y, int64_t count);
  void (*rotate)(const Rotation& rotation);
};

BlockMicroKernels plain_block_micro_kernels();

// a * b + c, rounded once. Where that would take libm, a double holds the product exactly, and
// rounding the sum twice changes about one result in 2^29.
inline float fused(float a, float b, float c) {
#if defined(__hexagon__) || defined(__FP_FAST_FMAF)
  return __builtin_fmaf(a, b, c);
#else
  return static_cast<float>((double{a} * b) + c);
#endif
}

// One group's step of a sum, given the sum of its products of codes. A run may hold any bytes, so
// adding its start wraps around, as it does in a vector.
inline float add_group(float sum, int32_t products, float scale, const RoundedRun& run, int group) {
  const auto total = static_cast<int32_t>(int64_t{products} + run.starts[group]);
  return fused(static_cast<float>(total), scale * run.scale, sum);
}

}  // namespace trivet::kernels
