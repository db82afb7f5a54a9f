// Depthwise convolutions over channels-last float32 data.
#pragma once

#include "kernels/window.h"

namespace trivet::kernels {

// One filter for each channel, as [y taps, x taps, channels]; z has size 1. Where the window can
// slide, a task's pixels are whole lines.
struct Depthwise {
  enum Operand { input, weights, bias, residual, output };
  Volume volume;
  int64_t channels = 0;
  Split pixels;
  Activation activation;

  int64_t tasks() const { return pixels.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
