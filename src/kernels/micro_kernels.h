// The innermost loops, which alone differ between instruction sets. Each takes float32 data of any
// alignment and size, touches nothing outside it, and gives each element the same bits wherever in
// a call it falls, so that results do not depend on how work is split between threads.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "kernels/abilities.h"
#include "kernels/axis.h"
#include "kernels/blocks/micro_kernels.h"
#include "kernels/integer/micro_kernels.h"
#include "kernels/rows.h"
#include "trivet/functions.h"

namespace trivet::kernels {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The activation that is applied while results are still in registers. It keeps NaN.
struct Clamp {
  float low = -kInfinity;
  float high = kInfinity;
};

// Row blocks that are multiples of this fill every instruction set's tiles.
inline constexpr int64_t kTileRows = 6;

// A product's depth may come in several runs, each so much further on in a's rows and in b.
struct Runs {
  int64_t count = 1;
  int64_t a_stride = 0;
  int64_t b_rows = 0;
};

// c = clamp(a @ b + bias + addend), for one panel.
struct PanelProduct {
  bool bf16 = false;  // each element of a and of b is a pair, and counts as one depth
  Extent extent;
  int64_t depth = 0;  // of one run
  ConstRows a;
  ConstRows b;  // readable in whole vectors
  Runs runs;
  const float* bias = nullptr;  // optional
  ConstRows addend;             // optional; it may be c
  Rows c;
  Clamp clamp;
  // What the next call will read as b, to be fetched from memory meanwhile.
  const float* next = nullptr;
  int64_t next_count = 0;
};

// Part of one output row of a depthwise convolution: clamp(sum + bias + residual).
struct DepthwiseRow {
  Axis axis;
  int64_t first = 0;  // output pixels, up to `last`
  int64_t last = 0;
  int64_t channels = 0;
  int64_t kernel_rows = 0;          // those that fall inside the image
  ConstRows input;                  // an image row for each of them
  const float* weights = nullptr;   // [kernel_rows, axis.kernel, channels]
  const float* bias = nullptr;      // optional
  const float* residual = nullptr;  // optional; like `output`, the whole row
  float* output = nullptr;
  Clamp clamp;
};

// output = clamp(sum + bias). The input and the output are the whole image's.
struct DepthwiseLines {
  SlidingWindow window;
  const float* input = nullptr;
  const float* bias = nullptr;  // optional
  float* output = nullptr;
  Clamp clamp;
};

// The inputs that a tile of `tile` by `tile` outputs sees, row by row, to their transform.
struct WinogradInput {
  int64_t tile = 2;
  int64_t channels = 0;
  std::array<const float*, 36> pixels = {};
  Rows places;
};

// A tile's products, back to its outputs: clamp(sum + bias + residual).
struct WinogradOutput {
  int64_t tile = 2;
  int64_t channels = 0;
  ConstRows places;
  Extent pixels;  // those of the tile that lie in the image
  Rows output;    // the image's rows, from the tile's corner on
  int64_t pixel_stride = 0;
  const float* bias = nullptr;      // optional
  const float* residual = nullptr;  // optional; laid out like the output, and may be it
  Clamp clamp;
};

// output[c] = scale * the reduction over a grid of pixels of input[c]. A mean is a scaled sum.
struct PixelReduction {
  Reduction reduction = Reduction::sum;
  Extent grid;
  ConstRows input;
  int64_t pixel_stride = 0;
  int64_t channels = 0;
  float scale = 1;
  float* output = nullptr;
  Repeats windows;
};

struct SoftmaxOptions {
  bool logarithm = false;
  bool zero_masked_rows = false;  // a row of -infinity gives zeros, not NaN
};

// The next columns of a softmax that takes its rows a part at a time. Each score becomes
// exp(score - peak), and the results of the earlier parts are then too large by a row's factor.
struct RunningSoftmax {
  Rows scores;
  Extent extent;
  float* peaks = nullptr;   // of each row so far; -infinity at first
  float* totals = nullptr;  // of each row's exponentials so far; 0 at first
  float* factors = nullptr;
};

struct NormOptions {
  const float* scale = nullptr;  // optional
  const float* bias = nullptr;   // optional
  float epsilon = 0;
  bool centred = true;
};

// y[r] = clamp(bias + the sum over t of weights[r][t] * the row at x + starts[r] + t * stride)
struct RowMix {
  const void* x = nullptr;
  int64_t element_size = 4;  // uint8, uint16 or float
  const int64_t* starts = nullptr;
  int64_t stride = 0;
  int64_t taps = 0;
  ConstRows weights;
  float bias = 0;
  Clamp clamp;
  Rows y;
  Extent extent;
};

constexpr bool has_micro_kernel(UnaryFunction function) {
  return function <= UnaryFunction::cos && function != UnaryFunction::sign;
}

constexpr bool has_micro_kernel(BinaryFunction function) {
  return function <= BinaryFunction::maximum || function == BinaryFunction::prelu;
}

// An output may be the very same rows as an input, except where elements change places.
struct MicroKernels {
  void (*multiply_panel)(const PanelProduct& product);
  void (*depthwise_row)(const DepthwiseRow& row);
  void (*depthwise_lines)(const DepthwiseLines& lines);
  void (*winograd_input)(const WinogradInput& job);
  void (*winograd_output)(const WinogradOutput& job);

  void (*unary)(const Activation& activation, ConstRows x, Rows y, Extent extent);
  void (*binary)(BinaryFunction function, Broadcast a, Broadcast b, Rows y, Extent extent);
  // y = a * b + c
  void (*multiply_add)(ConstRows a, Broadcast b, ConstRows c, Rows y, Extent extent);

  // These two keep every bit, so they serve any 4-byte type. `extent` is y's.
  void (*copy)(Broadcast x, Rows y, Extent extent);
  void (*transpose)(ConstRows x, Rows y, Extent extent);
  // Makes `count` pixels of three planes, whose elements have 1 or 4 bytes.
  void (*join_planes)(ConstByteRows planes, int64_t element_size, uint8_t* y, int64_t count);

  // These two round to bf16, and pair neighbouring columns, or rows. `extent` is x's, and an odd
  // one out is paired with 0. They and bf16 products are tuned only where the processor has them.
  void (*pair_columns)(ConstRows x, Rows y, Extent extent);
  void (*pair_rows)(ConstRows x, Rows y, Extent extent);

  void (*mix_rows)(const RowMix& mix);
  void (*reduce_pixels)(const PixelReduction& reduction);
  // y[r] = scale * the reduction of row r
  void (*reduce_rows)(Reduction reduction, ConstRows x, float scale, float* y, Extent extent);
  // y[c] = the sum down column c of (x - mean[c])^2
  void (*column_deviations)(ConstRows x, const float* mean, float* y, Extent extent);
  void (*softmax)(SoftmaxOptions options, ConstRows x, Rows y, Extent extent);
  void (*continue_softmax)(const RunningSoftmax& softmax);
  void (*normalize)(const NormOptions& options, ConstRows x, Rows y, Extent extent);

  IntegerMicroKernels integer;
  BlockMicroKernels blocks;
  Abilities abilities;
};

// Scalar loops, for any processor and any PanelLayout. The tuned ones are tested against them.
MicroKernels plain_micro_kernels();

constexpr float identity_of(Reduction reduction) {
  switch (reduction) {
    case Reduction::product:
      return 1;
    case Reduction::minimum:
      return kInfinity;
    case Reduction::maximum:
      return -kInfinity;
    default:
      return 0;
  }
}

}  // namespace trivet::kernels
