// From an operator's windows to a kernel's, for floats and integers alike.
#pragma once

#include "backend/cpu/emitter.h"
#include "ops/geometry.h"
#include "ops/levels.h"

namespace trivet::cpu {

// Of three axes at most.
kernels::Volume make_volume(int64_t images, const std::vector<WindowAxis>& axes);

// Whether it has one filter for each channel, along two axes at most.
bool is_depthwise(const op::Conv& conv, const Shape& weights);

// Cuts up the output's pixels, in whole rows where there are enough of them.
kernels::Split split_pixels(const Emitter& emitter, const kernels::Volume& volume, int64_t cost);

// The same in whole lines, as many as slide together.
kernels::Split split_lines(const Emitter& emitter, const kernels::Volume& volume, int64_t cost);

// Over the first operand, along two axes at most.
kernels::Pool pool_kernel(const Emitter& emitter, const op::Pool& pool);

kernels::IntegerPool integer_pool(const kernels::Pool& pool, DataType dtype,
                                  const op::Rescaling& rescaling);

}  // namespace trivet::cpu
