// The forms in which the `cpu` backend keeps float32 weights. Each is made once for a Constant and
// a layout, straight from wherever the weights lie, and shared by every Program that uses it.
// Panels of bf16 come as a tensor of that type.
#pragma once

#include "backend/packer.h"

namespace trivet::cpu {

struct MatrixStack {
  int64_t count = 1;
  int64_t depth = 0;
  int64_t columns = 0;
  bool transposed = false;  // each is stored as [columns, depth]
};

// kernels::Panels for each matrix, one after another.
Form pack_matrices(const Packer& packer, const Constant& weights, const MatrixStack& stack,
                   kernels::PanelLayout layout);

// [out, in, taps...] as panels of [taps * in, out], for each group.
Form pack_convolution(const Packer& packer, const Constant& weights, int64_t groups,
                      kernels::PanelLayout layout);

// [out, in, 3, 3] as kernels::Winograd reads it. The result's shape is [tile + 2, tile + 2, any].
Form pack_winograd(const Packer& packer, const Constant& weights, int64_t tile,
                   kernels::PanelLayout layout);

// [in, out, taps...] as panels of [in, taps * out], for each group.
Form pack_transposed_convolution(const Packer& packer, const Constant& weights, int64_t groups,
                                 kernels::PanelLayout layout);

// [channels, 1, taps...] as [taps, channels].
Form pack_depthwise(const Packer& packer, const Constant& weights);

}  // namespace trivet::cpu
