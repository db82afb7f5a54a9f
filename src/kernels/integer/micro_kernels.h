// The innermost loops over 8-bit data. Every instruction set gives the same bytes.
//
// They see all bytes as unsigned: a signed one has its top bit flipped as it is read, which adds
// 128 to it, and so to its zero point. Sums wrap around at 32 bits.
#pragma once

#include <array>
#include <cstddef>

#include "base/requantize.h"
#include "kernels/axis.h"
#include "kernels/integer/factors.h"
#include "kernels/rows.h"

namespace trivet::kernels {

using ByteRows = RowsOf<uint8_t>;
using ConstByteRows = RowsOf<const uint8_t>;

constexpr uint8_t flip_of(DataType dtype) {
  return dtype == DataType::i8 ? 0x80 : 0;
}

// Arrays that are said to be padded can be read, and written, so many elements past their end.
inline constexpr int64_t kPadding = 64;

// Where sums go: requantised to bytes or, without multipliers, to int32 as they are.
struct Destination {
  std::byte* data = nullptr;
  int64_t stride = 0;                  // in elements
  const float* multipliers = nullptr;  // one for each column
  Levels levels;

  int64_t element_size() const { return multipliers != nullptr ? 1 : sizeof(int32_t); }
  std::byte* at(int64_t row, int64_t column) const {
    return data + (((row * stride) + column) * element_size());
  }
  Destination from(int64_t row, int64_t column) const {
    return {at(row, column), stride, multipliers != nullptr ? multipliers + column : nullptr,
            levels};
  }
};

// The left side of a product, read where it lies. Each row is the same runs of bytes from a start
// of its own, as a convolution's patch is the rows of its kernel. A run is read in whole steps.
struct Patches {
  const uint8_t* data = nullptr;
  const int64_t* rows = nullptr;
  const int64_t* runs = nullptr;
  int64_t run_count = 0;
  int64_t run_bytes = 0;
  uint8_t flip = 0;  // what `sum_patches` undoes
};

// rows[r] * columns[c], for what a zero point takes from each sum.
struct Correction {
  const int32_t* rows = nullptr;     // absent if there is nothing to correct
  const int32_t* columns = nullptr;  // padded; absent means ones
};

// c = a @ b + offsets + corrections, for some neighbouring panels.
struct IntegerProduct {
  static constexpr int64_t kMostColumns = 64;
  static constexpr int64_t kMostColumnsOfOneRow = 2048;

  Factors factors = Factors::pair;
  Extent extent;
  Patches a;
  // Each panel is [steps of a row of a, width, factors]. The last has as few vectors as will do.
  const int8_t* b = nullptr;
  PanelLayout layout;
  const int32_t* offsets = nullptr;  // padded and optional; one for each column
  Spills spills;
  std::array<Correction, 2> corrections = {};
  Destination c;
  int64_t next_bytes = 0;  // those after b that the next call will read, to be fetched meanwhile

  int64_t steps() const {
    return a.run_count * steps_for(a.run_bytes >> (bytes_of(factors) - 1), factors);
  }
  int64_t column_bytes() const { return steps() * count_of(factors) * weight_bytes_of(factors); }
};

// Makes a lane of each column of four rows. `fill` stands for the rows that are absent, and for all
// of them in the lanes before and after.
struct Interleaving {
  std::array<const uint8_t*, 4> rows = {};
  std::array<uint8_t, 4> fill = {};
  uint8_t flip = 0;
  int64_t before = 0;
  int64_t columns = 0;
  int64_t after = 0;
  uint32_t* lanes = nullptr;  // padded
  Repeats lines;  // the rows move on by the step, and each line's lanes follow the last's
};

// Neighbouring pixels of a depthwise convolution: for each, and each channel, the offset plus the
// products of the input's lanes at the taps with the weights' lanes. Those are words or quads.
struct IntegerDepthwiseRow {
  Factors factors = Factors::words;
  Extent extent;                 // pixels by channels
  RowsOf<const uint32_t> input;  // padded; a row for each pixel
  Repeats lines;                 // the input moves on by the step, and the output just goes on
  const int64_t* taps = nullptr;
  int64_t tap_count = 0;
  RowsOf<const uint32_t> weights;    // padded; a row for each tap
  const int32_t* offsets = nullptr;  // padded
  Destination output;
};

// offsets + the sums of (byte - zero_point) * weight. The weights are whole numbers, so small that
// float32 holds those sums exactly. The input and the output are the whole image's.
struct ByteDepthwiseLines {
  SlidingWindow window;
  const uint8_t* input = nullptr;
  uint8_t flip = 0;
  int32_t zero_point = 0;
  const int32_t* offsets = nullptr;  // optional
  Destination output;
};

// The 6 by 6 inputs of a tile, row by row, to their transform. See winograd_matrices.h.
struct IntegerWinogradInput {
  int64_t channels = 0;
  std::array<const uint8_t*, 36> pixels = {};
  uint8_t flip = 0;
  RowsOf<int16_t> places;  // padded
};

// A tile's products, back to its 4 by 4 sums, plus the offsets. All hold whole vectors.
struct IntegerWinogradOutput {
  int64_t channels = 0;
  RowsOf<const int32_t> places;
  const int32_t* offsets = nullptr;
  RowsOf<int32_t> lines;
  int64_t pixel_stride = 0;
};

// weight * (byte - zero_point)
struct ByteTerm {
  BroadcastOf<uint8_t> bytes;
  uint8_t flip = 0;
  int32_t zero_point = 0;
  int32_t weight = 1;
};

// The largest weight with which float32 holds the sum of two terms exactly.
inline constexpr int32_t kMaxByteWeight = 1 << 14;

// The requantised sum of two terms, or their product if both weigh 1.
struct ByteCombination {
  ByteTerm a;
  ByteTerm b;
  bool product = false;
  float multiplier = 1;
  Levels levels;
};

// For each channel, over a grid of pixels: the maximum as it is, or the sum plus `offset`,
// requantised.
struct BytePooling {
  bool maximum = false;
  Extent grid;
  ConstByteRows input;
  int64_t pixel_stride = 0;
  int64_t channels = 0;
  uint8_t flip = 0;
  int32_t offset = 0;
  float multiplier = 1;
  Levels levels;
  uint8_t* output = nullptr;
  Repeats windows;
};

// weight * values[i], or 0 if the values are absent.
struct Weighted {
  const int32_t* values = nullptr;
  int32_t weight = 1;
};

struct Extremes {
  float low = 0;
  float high = 0;
};

// An output may be the very same elements as an input of the same size.
struct IntegerMicroKernels {
  // Copies data into the form in which products read it: flipped, and widened for pairs.
  void (*stage)(Factors factors, ConstByteRows x, uint8_t flip, ByteRows y, Extent extent);
  void (*sum_patches)(const Patches& patches, int64_t rows, int32_t* sums);
  void (*multiply_panels)(const IntegerProduct& product);
  // The sums are in whole vectors.
  void (*deliver)(RowsOf<const int32_t> sums, Extent extent, const Destination& destination);

  void (*winograd_input)(const IntegerWinogradInput& job);
  void (*winograd_output)(const IntegerWinogradOutput& job);

  void (*interleave)(const Interleaving& interleaving);
  void (*depthwise_row)(const IntegerDepthwiseRow& row);
  void (*depthwise_lines)(const ByteDepthwiseLines& lines);

  // y = a + b
  void (*blend)(Weighted a, Weighted b, int32_t* y, int64_t count);
  // Of sums + offset.
  void (*requantize)(const int32_t* sums, int32_t offset, float multiplier, Levels levels,
                     uint8_t* y, int64_t count);
  // y = sums * (scale * scales) + bias, of which the bias is optional
  void (*scale_sums)(const int32_t* sums, float scale, const float* scales, const float* bias,
                     float* y, int64_t count);

  // Of the elements and 0, passing over NaN.
  Extremes (*extremes)(const float* x, int64_t count);
  void (*quantize)(const float* x, float scale, Levels levels, uint8_t* y, int64_t count);
  void (*dequantize)(const uint8_t* x, uint8_t flip, int32_t zero_point, float scale, float* y,
                     int64_t count);
  void (*combine)(const ByteCombination& combination, ByteRows y, Extent extent);
  void (*look_up)(const uint8_t* x, uint8_t flip, const uint8_t* table, uint8_t* y, int64_t count);
  void (*pool)(const BytePooling& pooling);
};

// Scalar loops, for any processor. The tuned ones are tested against them.
IntegerMicroKernels plain_integer_micro_kernels();

}  // namespace trivet::kernels
