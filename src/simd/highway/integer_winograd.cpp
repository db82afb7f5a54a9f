// Winograd's transforms in integers, factored: one tile by a vector of channels, in registers.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/highway/integer_winograd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/winograd_matrices.h"
#include "simd/highway/integers-inl.h"
#include "simd/highway/winograd-inl.h"

#if TRIVET_TUNED_PASS
HWY_BEFORE_NAMESPACE();
namespace trivet::simd::HWY_NAMESPACE {
namespace {

using hn::ShiftLeft;
using Matrices = kernels::IntegerWinogradMatrices;

HWY_INLINE void forward(const Words (&x)[6], Words (&y)[6]) {
  const Words near_even = x[4] - ShiftLeft<2>(x[2]);
  const Words near_odd = x[3] - ShiftLeft<2>(x[1]);
  const Words far_even = x[4] - x[2];
  const Words far_odd = ShiftLeft<1>(x[3] - x[1]);
  y[0] = ShiftLeft<2>(x[0] - x[2]) + far_even;
  y[1] = near_even + near_odd;
  y[2] = near_even - near_odd;
  y[3] = far_even + far_odd;
  y[4] = far_even - far_odd;
  y[5] = x[5] - x[3] - ShiftLeft<1>(far_odd);
}

HWY_INLINE void back(const Ints (&x)[6], Ints (&y)[4]) {
  const Ints near_even = ShiftLeft<2>(x[1] + x[2]);
  const Ints near_odd = ShiftLeft<2>(x[1] - x[2]);
  const Ints far_even = x[3] + x[4];
  const Ints far_odd = ShiftLeft<1>(x[3] - x[4]);
  y[0] = x[0] + near_even + far_even;
  y[1] = near_odd + far_odd;
  y[2] = near_even + ShiftLeft<2>(far_even);
  y[3] = near_odd + ShiftLeft<2>(far_odd + x[5]);
}

void winograd_input(const kernels::IntegerWinogradInput& job) {
  constexpr int64_t kStep = 2 * kLanes;
  const RowsOf<int16_t> places = job.places;
  const uint8_t flip = job.flip;
  const auto transform = [&](int64_t channel, int64_t count) TRIVET_INLINED {
    int16_t* place = places.data + channel;
    along_both_axes<6, 6>(
        [&](int row, int column) TRIVET_INLINED {
          return words_up_to(job.pixels[(row * 6) + column] + channel, flip, count);
        },
        [](const auto& x, auto& y) TRIVET_INLINED { forward(x, y); },
        [&](int, int, Words x)
            TRIVET_INLINED { hn::StoreU(x, kWords, step(place, places.stride)); });
  };
  int64_t channel = 0;
  for (; channel + kStep <= job.channels; channel += kStep) {
    transform(channel, kStep);
  }
  if (channel < job.channels) {
    transform(channel, job.channels - channel);
  }
}

void winograd_output(const kernels::IntegerWinogradOutput& output) {
  const kernels::IntegerWinogradOutput job = output;  // a copy has no aliases
  const Ints inverse = hn::Set(kInts, Matrices::kInverseOfNine);
  for (int64_t channel = 0; channel < job.channels; channel += kLanes) {
    const Ints offsets = load_lanes(job.offsets + channel);
    // The transform is the same along both axes, so they swap, and the places are read in order.
    const int32_t* place = job.places.data + channel;
    along_both_axes<6, 4>(
        [&](int, int) TRIVET_INLINED { return load_lanes(step(place, job.places.stride)); },
        [](const auto& x, auto& y) TRIVET_INLINED { back(x, y); },
        [&](int column, int row, Ints scaled) TRIVET_INLINED {
          hn::StoreU(hn::ShiftRight<Matrices::kShift>(scaled * inverse) + offsets, kInts,
                     job.lines[row] + (column * job.pixel_stride) + channel);
        });
  }
}

}  // namespace

void add_integer_winograd(kernels::IntegerMicroKernels& table) {
  table.winograd_input = winograd_input;
  table.winograd_output = winograd_output;
}

}  // namespace trivet::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
