// Pooling over channels-last float32 data, and the windows of any pool.
#pragma once

#include "kernels/window.h"

namespace trivet::kernels {

// What one output pixel covers of the input. Offsets and strides count elements.
struct PoolWindow {
  Extent grid;
  int64_t input = 0;
  int64_t row_stride = 0;
  int64_t pixel_stride = 0;
  int64_t output = 0;
  int64_t divisor = 0;  // of a mean
  Repeats repeats;
};

// z has size 1.
struct Pool {
  enum Operand { input, output };
  Volume volume;
  int64_t channels = 0;
  Split pixels;
  Reduction reduction = Reduction::maximum;
  // Whether a mean's divisor counts the pads, which end so far past the input.
  bool count_padding = false;
  int64_t y_pad_end = 0;
  int64_t x_pad_end = 0;

  int64_t tasks() const { return pixels.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;

  // Calls `visit(window)` for each run of neighbouring windows of one shape.
  template <class Visit>
  void for_each_run(int64_t task, const Visit& visit) const {
    const Axis& x = volume.x;
    const int64_t reach = (x.kernel - 1) * x.dilation;
    const Span interior = inside({0, x.output}, -x.pad, x.stride, x.input - reach);
    for_each_strip(volume, pixels[task], [&](const Strip& strip) {
      const Span down = taps_inside(volume.y, strip.y);
      const int64_t row = volume.input_row(strip.image, 0, position(volume.y, strip.y, down.first));
      for (int64_t at = strip.x.first, count = 0; at < strip.x.last; at += count) {
        const bool is_interior = at >= interior.first && at < interior.last;
        count = is_interior ? lesser(interior.last, strip.x.last) - at : 1;
        const Span across = taps_inside(x, at);
        const int64_t taps = down.size() * across.size();
        visit(PoolWindow{.grid = {down.size(), across.size()},
                         .input = taps > 0 ? (row + position(x, at, across.first)) * channels : 0,
                         .row_stride = volume.y.dilation * x.input * channels,
                         .pixel_stride = x.dilation * channels,
                         .output = (strip.row_start + at) * channels,
                         .divisor = count_padding ? taps_with_padding(strip.y, at) : taps,
                         .repeats = {count, x.stride * channels}});
      }
    });
  }

  template <class Visit>
  void for_each_window(int64_t task, const Visit& visit) const {
    for_each_run(task, [&](PoolWindow window) {
      for (int64_t i = 0; i < window.repeats.count; ++i) {
        visit(window);
        window.input += window.repeats.step;
        window.output += channels;
      }
    });
  }

 private:
  int64_t taps_with_padding(int64_t y, int64_t x) const;
};

}  // namespace trivet::kernels
