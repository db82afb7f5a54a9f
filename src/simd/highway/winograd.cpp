// Winograd's transforms, factored: one tile by a vector of channels, in registers.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/winograd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/winograd_matrices.h"
#include "simd/highway/winograd-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using kernels::WinogradInput;
using kernels::WinogradOutput;

constexpr float kNear = kernels::kNearPoint;
constexpr float kFar = kernels::kFarPoint;

// x * factor + y
HWY_INLINE Vector scale_add(Vector x, float factor, Vector y) {
  return hn::MulAdd(x, splat(factor), y);
}

HWY_INLINE void forward(const Vector (&x)[4], Vector (&y)[4]) {
  y[0] = x[2] - x[0];
  y[1] = x[2] + x[1];
  y[2] = x[2] - x[1];
  y[3] = x[3] - x[1];
}

HWY_INLINE void forward(const Vector (&x)[6], Vector (&y)[6]) {
  const Vector near_even = scale_add(x[2], -kFar * kFar, x[4]);
  const Vector near_odd = scale_add(x[1], -kFar * kFar, x[3]);
  const Vector far_even = scale_add(x[2], -kNear * kNear, x[4]);
  const Vector far_odd = scale_add(x[1], -kNear * kNear, x[3]);
  y[0] = scale_add(scale_add(x[0], -kFar * kFar, x[2]), -kNear * kNear, near_even);
  y[1] = scale_add(near_odd, kNear, near_even);
  y[2] = scale_add(near_odd, -kNear, near_even);
  y[3] = scale_add(far_odd, kFar, far_even);
  y[4] = scale_add(far_odd, -kFar, far_even);
  y[5] = scale_add(near_odd, -kNear * kNear, scale_add(x[3], -kFar * kFar, x[5]));
}

HWY_INLINE void back(const Vector (&x)[4], Vector (&y)[2]) {
  y[0] = x[0] + x[1] + x[2];
  y[1] = x[1] - x[2] + x[3];
}

HWY_INLINE void back(const Vector (&x)[6], Vector (&y)[4]) {
  const Vector near_even = x[1] + x[2];
  const Vector near_odd = x[1] - x[2];
  const Vector far_even = x[3] + x[4];
  const Vector far_odd = x[3] - x[4];
  y[0] = x[0] + near_even + far_even;
  y[1] = scale_add(near_odd, kNear, far_odd * splat(kFar));
  y[2] = scale_add(near_even, kNear * kNear, far_even * splat(kFar * kFar));
  y[3] = scale_add(near_odd, kNear * kNear * kNear, scale_add(far_odd, kFar * kFar * kFar, x[5]));
}

template <int kSide>
void transform_input(const WinogradInput& job) {
  const Rows places = job.places;
  for_each_vector(job.channels, [&](int64_t channel, auto lanes) TRIVET_INLINED {
    float* place = places.data + channel;
    along_both_axes<kSide, kSide>(
        [&](int row, int column)
            TRIVET_INLINED { return lanes.load(job.pixels[(row * kSide) + column] + channel); },
        [](const auto& x, auto& y) TRIVET_INLINED { forward(x, y); },
        [&](int, int, Vector x) TRIVET_INLINED { lanes.store(x, step(place, places.stride)); });
  });
}

template <int kSide>
void transform_output(const WinogradOutput job) {  // NOLINT: a copy cannot be aliased
  const Vector low = splat(job.clamp.low);
  const Vector high = splat(job.clamp.high);
  for_each_vector(job.channels, [&](int64_t channel, auto lanes) TRIVET_INLINED {
    const Vector bias = job.bias != nullptr ? lanes.load(job.bias + channel) : splat(0);
    // The transform is the same along both axes, so they swap, and the places are read in order.
    const float* place = job.places.data + channel;
    along_both_axes<kSide, kSide - 2>(
        [&](int, int) TRIVET_INLINED { return lanes.load(step(place, job.places.stride)); },
        [](const auto& x, auto& y) TRIVET_INLINED { back(x, y); },
        [&](int column, int row, Vector sum) TRIVET_INLINED {
          if (HWY_LIKELY(row < job.pixels.rows && column < job.pixels.columns)) {
            const int64_t at = (row * job.output.stride) + (column * job.pixel_stride) + channel;
            sum += job.residual != nullptr ? bias + lanes.load(job.residual + at) : bias;
            lanes.store(clamp(sum, low, high), job.output.data + at);
          }
        });
  });
}

void winograd_input(const WinogradInput& job) {
  job.tile == 2 ? transform_input<4>(job) : transform_input<6>(job);
}

void winograd_output(const WinogradOutput& job) {
  job.tile == 2 ? transform_output<4>(job) : transform_output<6>(job);
}

}  // namespace

void add_winograd(kernels::MicroKernels& table) {
  table.winograd_input = winograd_input;
  table.winograd_output = winograd_output;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
