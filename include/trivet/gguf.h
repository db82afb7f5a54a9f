// Weights in GGUF's types, for a graph that is not made from a file. These are not in the run-only
// library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "trivet/constant.h"
#include "trivet/operators/language.h"

#pragma GCC visibility push(default)
namespace trivet {

// What op::BlockMatMul and op::BlockGather take.
struct BlockWeights {
  op::BlockMatrix type;
  Constant bytes;
};

// By its number in a GGUF file, which is also ggml's.
bool reads_gguf_type(uint32_t type);

// `bytes` are rows of `depth` weights, each of which becomes a column. No value changes. They are
// read as a graph is compiled, and must last until then.
BlockWeights gguf_weights(uint32_t type, std::span<const std::byte> bytes, int64_t depth);

}  // namespace trivet
#pragma GCC visibility pop
