// Float data for a model whose inputs or outputs are quantised. An executor itself converts
// nothing.
#pragma once

#include "trivet/program.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

// Floats of any type as the integers of a quantised input: round(x / scale) + zero point in
// float32, with ties to even, saturating, and NaN as 0. Integers, and whatever is meant for an
// input that is not quantised, come back as they are.
Tensor quantize_input(const Tensor& data, const TensorInfo& input);

// As float32 if the output is quantised, and otherwise as it is.
Tensor dequantize_output(const Tensor& data, const TensorInfo& output);

// Those two on each tensor, by its name.
NamedTensors quantize_inputs(NamedTensors inputs, const EntryPoint& entry_point);
NamedTensors dequantize_outputs(NamedTensors outputs, const EntryPoint& entry_point);

}  // namespace trivet
#pragma GCC visibility pop
