// The forms in which the `cpu` backend keeps 8-bit weights, each made once for a Constant.
#pragma once

#include <vector>

#include "backend/cpu/packing.h"
#include "kernels/integer/weights.h"
#include "simd/target.h"

namespace trivet::cpu {

// How a product's weights were packed depends on their values, so they begin with this.
struct IntegerHeader {
  static constexpr int64_t kBytes = 64;  // which keeps what follows aligned

  kernels::IntegerPanels panels;
  bool winograd = false;

  static IntegerHeader of(const Tensor& packed, kernels::IntegerPanels panels);
};

// In what follows, there is a zero point for each output channel, or one for all.

// With whichever factors the target multiplies these weights soonest, in place of the kernel's.
// Given zero points, they are packed for kernels::IntegerWinograd, unless a sum could be too large
// for it.
Form pack_integers(const Packer& packer, const Constant& weights,
                   const kernels::PackIntegers& kernel,
                   const std::vector<int64_t>& winograd_zero_points = {});

Form pack_integer_depthwise(const Packer& packer, const Constant& weights,
                            const std::vector<int64_t>& zero_points,
                            const kernels::DepthwiseWeights& form);

// For kernels::ByteDepthwise. The result is float32.
Form pack_byte_depthwise(const Packer& packer, const Constant& weights,
                         const std::vector<int64_t>& zero_points);

}  // namespace trivet::cpu
