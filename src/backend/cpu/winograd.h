// Where a convolution is quicker by Winograd's method, and how its work is then cut up.
#pragma once

#include "backend/cpu/emitter.h"

namespace trivet::cpu {

// The side of the best tile for an op::Conv with constant weights, or 0 if the direct form is best.
int64_t choose_winograd_tile(Node node, const Target& target);

// The same for an IntegerConv, which has one size of tile.
bool prefers_integer_winograd(Node node, const Target& target);

// Without its activation. `weights` is the shape that they had before they were packed.
kernels::Winograd plan_winograd(const Emitter& emitter, const kernels::Volume& volume,
                                const Shape& weights, int64_t tile);

kernels::IntegerWinograd plan_winograd(const Emitter& emitter, const kernels::Volume& volume,
                                       const kernels::IntegerPanels& panels);

}  // namespace trivet::cpu
