// How micro-kernels are told the windows of a convolution.
#pragma once

#include <cstdint>

namespace trivet::kernels {

// One spatial axis of a window: output o and tap k meet input o * stride + k * dilation - pad.
struct Axis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
};

// Whether a depthwise convolution has one of the usual windows, whose weights fit the registers.
constexpr bool can_slide(const Axis& y, const Axis& x, int64_t channels) {
  return y.kernel == x.kernel && (x.kernel == 3 || x.kernel == 5) && y.stride == x.stride &&
         x.stride <= 2 && y.dilation == 1 && x.dilation == 1 && channels >= 8;
}

// The most lines that slide together. A multiple of it wastes none.
inline constexpr int64_t kSlidingLines = 4;

// Whole lines of one image of such a convolution.
struct SlidingWindow {
  Axis y;
  Axis x;
  int64_t first = 0;  // lines of the result, up to `last`
  int64_t last = 0;
  int64_t channels = 0;
  const float* weights = nullptr;  // [y.kernel, x.kernel, channels]
};

}  // namespace trivet::kernels
