// Matrices in every kind of BlockFormat, for tests.
#pragma once

#include <vector>

#include "trivet/operators/language.h"
#include "trivet/tensor.h"

namespace trivet::test {

// Those that models have, floats last, and some that only a graph's builder would make.
std::vector<BlockFormat> block_formats();

// Every bit of its codes and multipliers is random, and its weights are of about unit size.
Tensor random_blocks(const op::BlockMatrix& matrix, uint32_t seed);

}  // namespace trivet::test
