// Convolutions over channels-last float32 data.
#pragma once

#include "kernels/panels.h"
#include "kernels/window.h"

namespace trivet::kernels {

// For each group, a product of patches by weights packed as [taps * in channels, out channels].
// A task gathers its patches into scratch, so they never leave the cache and borders cost nothing
// in the inner loop. The residual may be the output.
struct Convolution {
  enum Operand { input, weights, bias, residual, output };
  Volume volume;
  int64_t groups = 1;
  Tiling tiling;  // of one group's product
  PanelLayout layout;
  Activation activation;

  int64_t tasks() const { return tiling.tiles() * groups; }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

// A transposed convolution's second half. A product has given every input pixel's contributions,
// as [input pixels, groups, taps, channels of a group]; this sums those that land on each output.
// Input i and tap k land on i * stride + k * dilation - pad.
struct OverlapAdd {
  enum Operand { contributions, bias, output };
  Volume volume;
  int64_t groups = 1;
  int64_t channels = 0;
  Split pixels;
  Activation activation;

  int64_t tasks() const { return pixels.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
