// Batched matrix products in float32.
#pragma once

#include "kernels/panels.h"
#include "kernels/walk.h"

namespace trivet::kernels {

// output = activation(left @ right + bias + residual), for each position of `batch`. The residual
// is laid out like the output, and may be it.
struct MatMul {
  enum Operand { left, right, output, bias, residual };
  enum class Right : uint8_t { packed, plain, transposed };  // the last two are packed in scratch

  Walk<3> batch;
  Tiling tiling;
  PanelLayout layout;  // bf16 only if the right side is packed
  int64_t left_stride = 0;
  int64_t output_stride = 0;
  Right form = Right::packed;
  Activation activation;

  int64_t tasks() const { return batch.size() * tiling.tiles(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;

 private:
  Panels panels() const { return {layout, tiling.depths.total, tiling.columns.total}; }
};

}  // namespace trivet::kernels
