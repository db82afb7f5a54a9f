// Adding nodes with constant folding, for importers and passes.
#pragma once

#include "trivet/graph.h"

namespace trivet {

// What becomes of the Dequantize of a constant. It must stay until the integer operators are made.
enum class QuantizedConstants : uint8_t { keep, fold };

// Like `Graph::add`, but gives constants instead of a node's outputs where it can:
// - where every operand is a constant. Small results are computed now. Large ones are derived
//   constants, computed when they are packed, so that a transposed or cast weight is never held
//   twice. A result far larger than its operands is left to run, as is one that would go past
//   Limit::folded_bytes.
// - where shape arithmetic has a known result.
// Random and control-flow operators are never folded, nor is a node whose evaluation fails: it
// may stand in a branch that never runs.
Values add_folded(Graph& graph, const Op& op, const Values& inputs,
                  QuantizedConstants quantized = QuantizedConstants::keep);

}  // namespace trivet
