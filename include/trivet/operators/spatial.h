// Operators over images, signals and volumes. Their data is channels-last:
// [batch, spatial axes..., channels].
#pragma once

#include <cstdint>
#include <vector>

#include "trivet/functions.h"
#include "trivet/op.h"

#pragma GCC visibility push(default)
namespace trivet::op {

enum class Padding : uint8_t {
  given,       // as `pads` says
  same_upper,  // the output is the input over the stride, rounded up; an odd pad goes at the end
  same_lower,  // likewise, with an odd pad at the beginning
};

// How a kernel slides. An empty list means ones, or no padding.
struct Window {
  std::vector<int64_t> strides = {};
  std::vector<int64_t> dilations = {};
  std::vector<int64_t> pads = {};  // the beginnings, then the ends
  Padding padding = Padding::given;
};

// (x, weights [out channels, in channels / groups, kernel...], [bias [out channels]], [residual])
// -> activation(convolution + bias + residual). The residual has the result's shape.
struct Conv {
  static const OpKind kind;
  Window window = {};
  int64_t groups = 1;
  Activation activation = {};
};

// (x, weights [in channels, out channels / groups, kernel...], [bias [out channels]]).
// Pads crop the result. With `same` padding, the result's size is `output_sizes`, or else the
// input's times the stride.
struct ConvTranspose {
  static const OpKind kind;
  Window window = {};
  int64_t groups = 1;
  std::vector<int64_t> output_padding = {};
  std::vector<int64_t> output_sizes = {};
  Activation activation = {};
};

// (x) -> the maximum, mean or sum of each window.
struct Pool {
  static const OpKind kind;
  Reduction reduction = Reduction::maximum;
  std::vector<int64_t> kernel;
  Window window = {};
  bool round_up = false;       // adds a last, partial window, unless it starts in the padding
  bool count_padding = false;  // the mean's divisor counts pads, but nothing past them
};

// (x) -> int64 position of each window's first maximum, row-major among the spatial axes, or -1
// for a window that lies wholly in the padding.
struct PoolIndices {
  static const OpKind kind;
  Pool pool;
};

// (columns [batch, windows, channels * taps], image's spatial sizes, kernel's sizes) -> an image,
// to which each window has added its elements at their places.
struct Col2Im {
  static const OpKind kind;
  Window window = {};
};

enum class Interpolation : uint8_t { nearest, linear, cubic };

// Where output index i samples the input, for a scale s.
enum class Coordinates : uint8_t {
  half_pixel,            // (i + 0.5) / s - 0.5
  half_pixel_symmetric,  // the same, centred where the size was rounded
  half_pixel_or_first,   // the same, but 0 for an output of size 1
  pixel_centre,          // (i + 0.5) / s
  align_corners,         // the first and the last samples coincide
  asymmetric,            // i / s
  crop,                  // corners aligned on the region; `outside` beyond the input
};

enum class Rounding : uint8_t { half_down, half_up, down, up };

enum class AspectRatio : uint8_t { stretch, not_larger, not_smaller };

// (x, [region], [scales], [sizes]) with either scales or sizes, one for each of `axes`. It takes
// any layout. `region` lists the starts, then the ends, as fractions.
struct Resize {
  static const OpKind kind;
  Interpolation interpolation = Interpolation::nearest;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::half_down;
  std::vector<int64_t> axes = {};  // all by default
  AspectRatio aspect_ratio = AspectRatio::stretch;
  float cubic_coefficient = -0.75F;
  bool exclude_outside = false;
  bool antialias = false;
  float outside = 0;
  // If not 0, the distance between samples is rounded to so many bits after the binary point.
  int64_t step_bits = 0;
};

}  // namespace trivet::op
#pragma GCC visibility pop
