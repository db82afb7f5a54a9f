#include "kernels/separable.h"

#include "kernels/depthwise.h"

namespace trivet::kernels {
namespace {

std::byte* as_operand(const float* data) {
  return reinterpret_cast<std::byte*>(const_cast<float*>(data));
}

// The lines of one image that the depthwise layer reads: the input's own, or expanded into scratch.
class Window {
 public:
  Window(const Separable& kernel, const Task& task, int64_t image)
      : kernel_(kernel), task_(task), image_(image) {}

  // Each span must start and end no earlier than the one before it.
  const float* move_to(Span lines) {
    const int64_t width = kernel_.volume.x.input;
    const Separable::Pointwise& expand = kernel_.expand;
    const ConstRows pixels{task_.data(Separable::input),
                           expand.present() ? expand.panels.depth : kernel_.channels};
    if (!expand.present()) {
      return pixels[kernel_.volume.input_row(image_, 0, lines.first)];
    }
    const Rows expanded{task_.scratch, width * kernel_.channels};
    const int64_t kept = greater<int64_t>(held_.last - lines.first, 0);
    if (lines.first > held_.first) {
      task_.micro->copy({expanded.from(kept > 0 ? lines.first - held_.first : 0)}, expanded,
                        {kept, expanded.stride});
    }
    multiply(*task_.micro,
             {.panels = expand.panels,
              .b = task_.data(Separable::expand_weights),
              .bias = task_.data(Separable::expand_bias),
              .c = {expanded[kept], kernel_.channels},
              .activation = expand.activation,
              .staging = task_.scratch + kernel_.expanded_floats() + kernel_.convolved_floats()},
             pixels.from(kernel_.volume.input_row(image_, 0, lines.first + kept)),
             (lines.size() - kept) * width);
    held_ = lines;
    return expanded.data;
  }

 private:
  const Separable& kernel_;
  const Task& task_;
  int64_t image_;
  Span held_;
};

// Those that lie within the input.
Span seen_by(const Axis& axis, Span outputs) {
  const auto within = [&](int64_t line) { return lesser(greater<int64_t>(line, 0), axis.input); };
  return {within(position(axis, outputs.first, 0)),
          within(position(axis, outputs.last - 1, axis.kernel - 1) + 1)};
}

}  // namespace

Footprint Separable::footprint() const {
  const int64_t inputs = expand.present() ? expand.panels.depth : channels;
  const int64_t results =
      volume.output_pixels() * (project.present() ? project.panels.columns : channels);
  return {.operands = {reads(volume.input_pixels() * inputs), reads(expand.panels.size()),
                       reads(channels), reads(volume.taps() * channels), reads(channels),
                       reads(project.panels.size()), reads(project.panels.columns), reads(results),
                       writes(results)},
          .scratch_floats = scratch_floats(),
          .multiply_adds =
              times(volume.input_pixels(), expand.panels.depth, channels) +
              times(volume.output_pixels(), channels, volume.taps() + project.panels.columns),
          .arithmetic = (project.present() ? project : expand).panels.arithmetic()};
}

Fault Separable::run(const Task& task) const {
  const int64_t image = task.index / lines.pieces();
  const Span own = lines[task.index % lines.pieces()];
  const int64_t columns = project.present() ? project.panels.columns : channels;
  float* convolved = task.scratch + expanded_floats();
  Window window(*this, task, image);
  Depthwise depthwise{.volume = volume, .channels = channels, .activation = activation};
  for (int64_t line = own.first; line < own.last; line += strip) {
    const Span outputs{line, lesser(line + strip, own.last)};
    const Span seen = seen_by(volume.y, outputs);
    const int64_t pixels = outputs.size() * volume.x.output;
    const int64_t first = ((image * volume.y.output) + line) * volume.x.output * columns;
    const float* addend = advanced(task.data(residual), first);
    float* y = task.data(output) + first;

    // To the depthwise kernel, the strip is an image of its own.
    depthwise.volume.y.input = seen.size();
    depthwise.volume.y.output = outputs.size();
    depthwise.volume.y.pad = seen.first - position(volume.y, line, 0);
    depthwise.pixels = {pixels, pixels};
    depthwise.run({.operands = {as_operand(window.move_to(seen)), task.operands[depthwise_weights],
                                task.operands[depthwise_bias],
                                as_operand(project.present() ? nullptr : addend),
                                as_operand(project.present() ? convolved : y)},
                   .micro = task.micro});
    multiply(*task.micro,
             {.panels = project.panels,
              .b = task.data(project_weights),
              .bias = task.data(project_bias),
              .addend = {addend, columns},
              .c = {y, columns},
              .activation = project.activation,
              .staging = convolved + convolved_floats()},
             {convolved, channels}, pixels);
  }
  return {};
}

}  // namespace trivet::kernels
