// Operators that read channels-last images, [batch, spatial..., channels], at positions that other
// tensors give.
#pragma once

#include <cstdint>

#include "trivet/op.h"
#include "trivet/operators/spatial.h"

#pragma GCC visibility push(default)
namespace trivet::op {

// What lies outside an image.
enum class Border : uint8_t { zeros, edge, reflect };

// (x, grid [batch, result's spatial..., coordinates]). Coordinates go from -1 to 1, and the first
// is for the last spatial axis.
struct GridSample {
  static const OpKind kind;
  Interpolation interpolation = Interpolation::linear;
  Border border = Border::zeros;
  bool align_corners = false;  // -1 and 1 are the centres of the outer pixels, not their edges
};

// (x [batch, rows, columns, channels], regions [count, 4]: left, top, right, bottom,
//  images [count]: indices into the batch) -> [count, height, width, channels].
struct RoiAlign {
  static const OpKind kind;
  int64_t height = 1;
  int64_t width = 1;
  int64_t samples = 0;     // along each axis of a bin; 0 means one for each pixel that it covers
  float scale = 1;         // from the regions' units to x's
  bool half_pixel = true;  // false leaves out that shift, and widens a region to at least a pixel
  bool maximum = false;    // takes the largest weighted neighbour of any sample, not the mean
};

// (x, weights as for Conv, offsets [batch, result's spatial..., offset groups * taps * axes],
//  [bias [out channels]], [mask [batch, result's spatial..., offset groups * taps]]):
// a convolution whose taps are each moved by an offset, and scaled by the mask.
struct DeformConv {
  static const OpKind kind;
  Window window = {};
  int64_t groups = 1;
  int64_t offset_groups = 1;
};

}  // namespace trivet::op
#pragma GCC visibility pop
