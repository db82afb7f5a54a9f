#include "backend/cpu/windows.h"

namespace trivet::cpu {

kernels::Volume make_volume(int64_t images, const std::vector<WindowAxis>& axes) {
  kernels::Volume volume{.images = images};
  const std::array targets = {&volume.x, &volume.y, &volume.z};
  for (size_t i = 0; i < axes.size(); ++i) {
    const WindowAxis& axis = axes[axes.size() - 1 - i];
    *targets.at(i) = {.input = axis.input,
                      .output = axis.output,
                      .kernel = axis.kernel,
                      .stride = axis.stride,
                      .dilation = axis.dilation,
                      .pad = axis.pad_begin};
  }
  return volume;
}

bool is_depthwise(const op::Conv& conv, const Shape& weights) {
  return conv.groups > 1 && weights[0] == conv.groups && weights[1] == 1 && weights.size() <= 4;
}

kernels::Split split_pixels(const Emitter& emitter, const kernels::Volume& volume, int64_t cost) {
  const int64_t rows = volume.output_pixels() / volume.x.output;
  return emitter.split(volume.output_pixels(), cost,
                       rows >= 2 * emitter.threads() ? volume.x.output : 8);
}

kernels::Split split_lines(const Emitter& emitter, const kernels::Volume& volume, int64_t cost) {
  return emitter.split(volume.output_pixels(), cost, kernels::kSlidingLines * volume.x.output);
}

kernels::Pool pool_kernel(const Emitter& emitter, const op::Pool& pool) {
  const Shape& shape = emitter.operand(0).shape;
  const std::vector<WindowAxis> axes = window_axes(pool, shape);
  const kernels::Volume volume = make_volume(shape[0], axes);
  return {.volume = volume,
          .channels = shape.back(),
          .pixels = split_pixels(emitter, volume, (shape.back() + 16) * (1 + (volume.taps() / 2))),
          .reduction = pool.reduction,
          .count_padding = pool.count_padding,
          .y_pad_end = axes.size() > 1 ? axes.front().pad_end : 0,
          .x_pad_end = axes.back().pad_end};
}

kernels::IntegerPool integer_pool(const kernels::Pool& pool, DataType dtype,
                                  const op::Rescaling& rescaling) {
  return {.pool = pool,
          .dtype = dtype,
          .result = rescaling.result.dtype,
          .zero_point = rescaling.zero_point,
          .multiplier = rescaling.multiplier,
          .levels = levels_of(rescaling.result)};
}

}  // namespace trivet::cpu
