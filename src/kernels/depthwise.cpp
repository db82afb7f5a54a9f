#include "kernels/depthwise.h"

namespace trivet::kernels {
namespace {

void slide(const Depthwise& kernel, const Task& task) {
  const Volume& volume = kernel.volume;
  const Epilogue epilogue(kernel.activation);
  const ConstRows x{task.data(Depthwise::input), kernel.channels};
  const Rows y{task.data(Depthwise::output), volume.x.output * kernel.channels};
  for_each_band(volume, kernel.pixels[task.index], kSlidingLines, [&](int64_t image, Span lines) {
    const Rows plane = y.from(image * volume.y.output);
    task.micro->depthwise_lines({.window = {volume.y, volume.x, lines.first, lines.last,
                                            kernel.channels, task.data(Depthwise::weights)},
                                 .input = x[volume.input_row(image, 0, 0)],
                                 .bias = task.data(Depthwise::bias),
                                 .output = plane.data,
                                 .clamp = epilogue.clamp});
    activate_rows(*task.micro, epilogue.rest, plane.from(lines.first), {lines.size(), y.stride});
  });
}

}  // namespace

Footprint Depthwise::footprint() const {
  const int64_t results = pixels.total * channels;
  return {.operands = {reads(volume.input_pixels() * channels), reads(volume.taps() * channels),
                       reads(channels), reads(results), writes(results)},
          .multiply_adds = times(results, volume.taps())};
}

Fault Depthwise::run(const Task& task) const {
  // A residual may be the output, which sliding writes twice where vectors overlap.
  if (can_slide(volume.y, volume.x, channels) && task.data(residual) == nullptr) {
    slide(*this, task);
    return {};
  }
  const Epilogue epilogue(activation);
  const ConstRows x{task.data(input), channels};
  for_each_strip(volume, pixels[task.index], [&](const Strip& strip) {
    const Span taps = taps_inside(volume.y, strip.y);
    const int64_t top = taps.size() > 0 ? position(volume.y, strip.y, taps.first) : 0;
    const Rows y = Rows{task.data(output), channels}.from(strip.row_start);
    task.micro->depthwise_row({
        .axis = volume.x,
        .first = strip.x.first,
        .last = strip.x.last,
        .channels = channels,
        .kernel_rows = taps.size(),
        .input = {x[volume.input_row(strip.image, 0, top)],
                  volume.y.dilation * volume.x.input * channels},
        .weights = task.data(weights) + (taps.first * volume.x.kernel * channels),
        .bias = task.data(bias),
        .residual = advanced(task.data(residual), strip.row_start * channels),
        .output = y.data,
        .clamp = epilogue.clamp,
    });
    activate_rows(*task.micro, epilogue.rest, y.from(strip.x.first),
                  {1, strip.x.size() * channels});
  });
  return {};
}

}  // namespace trivet::kernels
