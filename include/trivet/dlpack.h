// Tensors to and from other libraries, through DLPack and with no copy.
#pragma once

#include "trivet/tensor.h"

struct DLManagedTensor;

#pragma GCC visibility push(default)
namespace trivet {

// It must be dense, row-major and in the processor's memory. Its deleter is called when the last
// handle goes, but not if this throws. Bind the result as an input or as an output.
Tensor from_dlpack(DLManagedTensor* managed);

// It shares the elements, until the consumer calls its deleter.
DLManagedTensor* to_dlpack(Tensor tensor);

}  // namespace trivet
#pragma GCC visibility pop
