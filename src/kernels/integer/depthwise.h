// Depthwise convolutions of bytes. Their operands are IntegerLayer's.
#pragma once

#include "kernels/integer/layer.h"
#include "kernels/integer/weights.h"
#include "kernels/window.h"

namespace trivet::kernels {

// One filter for each channel; z has size 1. For each line of the result, a task interleaves the
// lines of the input under it, so that one step of a lane takes a column of the kernel.
struct IntegerDepthwise {
  IntegerLayer layer;
  Volume volume;
  DepthwiseWeights weights;
  Split pixels;
  int64_t stretch = 1;  // the most pixels of a line whose lanes are in scratch at once
  int64_t lines = 1;    // and the most lines, if those are whole

  int64_t tasks() const { return pixels.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// The same for a window that can slide, where there are no dot products to fill. The weights, less
// their zero points, are floats as for kernels::Depthwise. A task's pixels are whole lines.
struct ByteDepthwise {
  IntegerLayer layer;
  Volume volume;
  Split pixels;

  int64_t tasks() const { return pixels.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
