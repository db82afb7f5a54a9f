// A depthwise convolution together with the pointwise ones on either side of it.
#pragma once

#include "kernels/panels.h"
#include "kernels/window.h"

namespace trivet::kernels {

// Expands each pixel's channels, convolves them depthwise, and projects them. Either pointwise
// layer may be left out. A task takes some lines of one image through all three, a strip at a time,
// so that the wide tensors between them exist only in scratch, and stay in cache.
struct Separable {
  enum Operand {
    input,
    expand_weights,
    expand_bias,
    depthwise_weights,
    depthwise_bias,
    project_weights,
    project_bias,
    residual,  // of the last layer
    output,
  };

  struct Pointwise {
    Panels panels;  // of no columns if the layer is left out
    Activation activation;

    bool present() const { return panels.columns > 0; }
  };

  Pointwise expand;
  Volume volume;  // of the depthwise layer; z has size 1
  int64_t channels = 0;
  Activation activation;
  Pointwise project;
  Split lines;        // of one image's result
  int64_t strip = 1;  // the most lines at once

  // How many lines of the input that many of the result see.
  int64_t lines_under(int64_t count) const {
    return position(volume.y, count - 1, volume.y.kernel - 1) + volume.y.pad + 1;
  }
  int64_t expanded_floats() const {
    return expand.present() ? round_up<int64_t>(lines_under(strip) * volume.x.input * channels, 16)
                            : 0;
  }
  int64_t convolved_floats() const {
    return project.present() ? round_up<int64_t>(strip * volume.x.output * channels, 16) : 0;
  }
  int64_t scratch_floats() const {
    return expanded_floats() + convolved_floats() +
           greater(
               expand.panels.staging({lines_under(strip) * volume.x.input, expand.panels.depth}),
               project.panels.staging({strip * volume.x.output, channels}));
  }

  int64_t tasks() const { return volume.images * lines.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
