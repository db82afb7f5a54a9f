// What the host tells each kernel. Both C++ and OpenCL C read this file, so every member is an int
// or a float. Sizes and strides count elements.
#ifdef __cplusplus
#pragma once
namespace trivet::opencl {
#endif

// NOLINTBEGIN(readability-identifier-naming): OpenCL C has no other constants for arrays' sizes
enum {
  kWalkAxes = 8,
  kLargestGroup = 256,   // items
  kTransposeSide = 32,   // of the squares that pass through local memory
  kDepthwisePixels = 4,  // that one item computes, side by side
};
// NOLINTEND(readability-identifier-naming)

// Nested loops over up to four operands, the innermost first. There is always one.
struct Walk {
  int depth;
  int size;  // the product of the counts
  int counts[kWalkAxes];
  int strides[kWalkAxes][4];
};

// Those of an Activation, whose function is built into the program.
struct Shaping {
  float alpha;
  float beta;
};

// As Levels.
struct Rounding {
  int zero_point;
  int low;
  int high;
  int type;
};

// As WindowAxis.
struct Axis {
  int input;
  int output;
  int taps;
  int stride;
  int dilation;
  int pad;
  int pad_end;
};

struct Volume {
  struct Axis z;
  struct Axis y;
  struct Axis x;
};

// The lines of an array [outer, count, inner] along its middle axis. A team of `lanes` items, which
// is a power of two, takes each.
struct Lines {
  int total;
  int count;
  int inner;
  int lanes;
};

// What products and depthwise convolutions read, and make of their sums. All but the first two are
// for integers, whose lists are scalars where their steps are 0.
struct Layer {
  struct Shaping shaping;
  int weights_type;
  int data_type;
  int bias_type;
  struct Rounding rounding;
  int rows_in_entry;  // that share a zero point and a scale
  int data_zero_step;
  int weights_zero_step;
  int column_scale_step;
  int row_scale_step;
};

// A row is the patch under one output pixel: `channels` elements for each tap.
struct Product {
  struct Walk batch;  // the data, the weights, the result, and the rows' entries
  struct Volume volume;
  struct Layer layer;
  int rows;
  int columns;
  int depth;
  int channels;
  int pixel_stride;
  int weights_stride;
  int result_stride;
  int splits;  // of the depth, into parts of `split_depth`
  int split_depth;
};

// For kernels whose items take four channels of a pixel.
struct Windows {
  struct Volume volume;
  int images;
  int channels;
};

struct Depthwise {
  struct Windows windows;
  struct Layer layer;
};

struct OverlapAdd {
  struct Windows windows;
  struct Shaping shaping;
  int group_channels;
};

// The last three are for integers, of which a minimum or a maximum is not rescaled.
struct Folding {
  int reduction;
  int type;
  int zero_point;
  float multiplier;
  struct Rounding rounding;
};

struct Pool {
  struct Windows windows;
  struct Folding folding;
  int counts_padding;
};

struct Reduce {
  struct Lines lines;
  struct Folding folding;
};

struct ArgExtreme {
  struct Lines lines;
  int type;
  int largest;
  int last_of_equals;
};

struct Softmax {
  struct Lines lines;
  int logarithm;
};

struct Scores {
  struct Lines lines;
  struct Walk mask;  // over the lines
  int mask_step;
  float scale;
  int queries;
  int first_sees;  // how many keys the first query does; each other sees one more
  int zero_masked_rows;
};

struct LayerNorm {
  struct Lines lines;
  float epsilon;
  int centred;
};

// An image's pixels are cut into `runs` of `run_pixels`, of which the last may be short.
struct GroupNorm {
  struct Lines lines;
  struct Shaping shaping;
  int size;
  int pixels;
  int channels;
  int runs;
  int run_pixels;
  int group_channels;
  float epsilon;
};

struct Elementwise {
  struct Walk walk;
  struct Shaping shaping;
  int function;
  int type;
};

struct Cast {
  int size;
  int from;
  int to;
};

struct Copy {
  struct Walk walk;
  int element_bytes;
};

// The source's columns are neighbours, and so are the destination's rows.
struct Transpose {
  struct Walk batch;
  int rows;
  int columns;
  int row_stride;     // in the source
  int column_stride;  // in the destination
  int element_bytes;
};

// The walk has the source without its indexed axis, and then the indices.
struct Gather {
  struct Walk walk;
  int axis_size;
  int axis_stride;
  int index_count;
  int index_type;
  int element_bytes;
};

struct Resample {
  int size;
  int axis_size;
  int output_size;
  int inner;
  int taps;
};

// Where a kernel leaves the first of its indices that is out of range.
struct Fault {
  int happened;
  int low_bits;
  int high_bits;
};

struct Conversion {
  int size;
  int run_length;  // of the elements that share a scale
  int pairs;
  struct Rounding rounding;  // but for the zero point
};

struct DynamicQuantize {
  struct Lines lines;
  int symmetric;
};

struct Term {
  int type;
  int zero_point;
  int weight;
};

struct IntegerBinary {
  struct Walk walk;
  struct Term a;
  struct Term b;
  int product;
  float multiplier;
  struct Rounding rounding;
};

struct Lookup {
  int size;
  int type;
  int lowest;
  int entry_bytes;
};

struct IntegerSoftmax {
  struct Lines lines;
  int type;
  float multiplier;
  struct Rounding rounding;
};

// The walk has the source without its two resized axes, and then the place in each one's samples.
struct IntegerResize {
  struct Walk walk;
  struct Folding folding;
};

#ifdef __cplusplus
}  // namespace trivet::opencl
#endif
