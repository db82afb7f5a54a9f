// Winograd's F(4 x 4, 3 x 3) on bytes. It is exact: see winograd_matrices.h.
#pragma once

#include "kernels/integer/layer.h"
#include "kernels/integer/weights.h"
#include "kernels/window.h"

namespace trivet::kernels {

// It works as kernels::Winograd does, and its operands are IntegerLayer's. The weights, less their
// zero points, are transformed already, into words with a run for each place. The sums after them
// are of the weights before the transform. The data has one zero point.
struct IntegerWinograd {
  static constexpr int64_t kTile = 4;
  static constexpr int64_t kPlaces = 36;

  IntegerLayer layer;
  Volume volume;
  IntegerPanels panels;
  Tiling tiling;  // its rows are tiles

  int64_t tasks() const { return tiling.tiles(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
