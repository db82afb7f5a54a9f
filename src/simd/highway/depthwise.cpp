// Depthwise convolutions of any window: a few neighbouring pixels by a vector of channels.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/highway/vectors-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::Axis;
using kernels::DepthwiseRow;

// Enough independent sums to hide a multiplier's latency.
constexpr int kPixels = 8;

using Sums = Vector[kPixels];

// For the usual kernels: each input vector is loaded once and serves every tap that meets it.
template <int kTaps, int kStride>
struct FixedTaps {
  static constexpr int kSpan = ((kPixels - 1) * kStride) + kTaps;

  FixedTaps(const Axis& axis, int64_t pixel) : start((pixel * kStride) - axis.pad) {
    const int64_t first = lesser<int64_t>(greater<int64_t>(-start, 0), kSpan);
    const int64_t last = lesser<int64_t>(greater(axis.input - start, first), kSpan);
    inside = (uint32_t{1} << last) - (uint32_t{1} << first);
  }

  template <class Lanes>
  HWY_INLINE void add(const float* input, const float* weights, int64_t channels, Lanes lanes,
                      Sums& sums) const {
    Vector taps[kTaps];
    TRIVET_UNROLLED
    for (int tap = 0; tap < kTaps; ++tap) {
      taps[tap] = lanes.load(weights + (tap * channels));
    }
    int64_t offset = start * channels;
    TRIVET_UNROLLED
    for (int column = 0; column < kSpan; ++column, offset += channels) {
      asm("" : "+r"(offset));  // one running offset, or the compiler spills a table of them
      if (HWY_LIKELY(((inside >> column) & 1) != 0)) {
        const Vector x = lanes.load(input + offset);
        TRIVET_UNROLLED
        for (int tap = 0; tap < kTaps; ++tap) {
          const int distance = column - tap;
          if (distance >= 0 && distance % kStride == 0 && distance / kStride < kPixels) {
            sums[distance / kStride] = hn::MulAdd(x, taps[tap], sums[distance / kStride]);
          }
        }
      }
    }
  }

  int64_t start;
  uint32_t inside;  // a bit for each input column of the span that lies in the image
};

struct AnyTaps {
  AnyTaps(const Axis& window, int64_t pixel)
      : axis(window), start((pixel * window.stride) - window.pad) {}

  template <class Lanes>
  HWY_INLINE void add(const float* input, const float* weights, int64_t channels, Lanes lanes,
                      Sums& sums) const {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const Vector weight = lanes.load(weights + (tap * channels));
      int64_t x = start + (tap * axis.dilation);
      TRIVET_UNROLLED
      for (int p = 0; p < kPixels; ++p, x += axis.stride) {
        if (x >= 0 && x < axis.input) {
          sums[p] = hn::MulAdd(lanes.load(input + (x * channels)), weight, sums[p]);
        }
      }
    }
  }

  Axis axis;
  int64_t start;
};

template <class Taps>
HWY_NOINLINE void convolve_row(const DepthwiseRow row) {  // NOLINT: a copy cannot be aliased
  const int64_t channels = row.channels;
  const Vector low = splat(row.clamp.low);
  const Vector high = splat(row.clamp.high);
  for (int64_t pixel = row.first; pixel < row.last; pixel += kPixels) {
    const Taps taps(row.axis, pixel);
    const int64_t count = row.last - pixel;
    for_each_vector(channels, [&](int64_t channel, auto lanes) TRIVET_INLINED {
      const Vector bias = row.bias != nullptr ? lanes.load(row.bias + channel) : splat(0);
      Sums sums;
      TRIVET_UNROLLED
      for (Vector& sum : sums) {
        sum = bias;
      }
      for (int64_t y = 0; y < row.kernel_rows; ++y) {
        taps.add(row.input[y] + channel, row.weights + (y * row.axis.kernel * channels) + channel,
                 channels, lanes, sums);
      }
      int64_t offset = (pixel * channels) + channel;
      TRIVET_UNROLLED
      for (int p = 0; p < kPixels; ++p, offset += channels) {
        if (HWY_LIKELY(p < count)) {
          if (HWY_UNLIKELY(row.residual != nullptr)) {
            sums[p] += lanes.load(row.residual + offset);
          }
          lanes.store(clamp(sums[p], low, high), row.output + offset);
        }
      }
    });
  }
}

void depthwise_row(const DepthwiseRow& row) {
  const auto is = [&](int64_t taps, int64_t stride) {
    return row.axis.kernel == taps && row.axis.stride == stride && row.axis.dilation == 1;
  };
  if (is(3, 1)) {
    convolve_row<FixedTaps<3, 1>>(row);
  } else if (is(5, 1)) {
    convolve_row<FixedTaps<5, 1>>(row);
  } else if (is(7, 1)) {
    convolve_row<FixedTaps<7, 1>>(row);
  } else {
    convolve_row<AnyTaps>(row);
  }
}

}  // namespace

void add_depthwise(kernels::MicroKernels& table) {
  table.depthwise_row = depthwise_row;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
