#include "kernels/pool.h"

namespace trivet::kernels {

int64_t Pool::taps_with_padding(int64_t y, int64_t x) const {
  const auto taps = [](const Axis& axis, int64_t pad_end, int64_t at) {
    const int64_t padded_size = axis.pad + axis.input + pad_end;
    return inside({0, axis.kernel}, at * axis.stride, axis.dilation, padded_size).size();
  };
  return taps(volume.y, y_pad_end, y) * taps(volume.x, x_pad_end, x);
}

Footprint Pool::footprint() const {
  return {{reads(volume.input_pixels() * channels), writes(pixels.total * channels)}};
}

Fault Pool::run(const Task& task) const {
  for_each_run(task.index, [&](const PoolWindow& window) {
    task.micro->reduce_pixels({
        .reduction = reduction,
        .grid = window.grid,
        .input = {task.data(input) + window.input, window.row_stride},
        .pixel_stride = window.pixel_stride,
        .channels = channels,
        .scale = reduction == Reduction::mean ? 1 / static_cast<float>(window.divisor) : 1,
        .output = task.data(output) + window.output,
        .windows = window.repeats,
    });
  });
  return {};
}

}  // namespace trivet::kernels
