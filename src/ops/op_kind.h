// What defines a core operator: one rule for types and shapes, which serves both the builder
// (on symbols) and bind (on numbers), and one plain loop, which is the oracle for every backend.
// ops/define.h has the means to write them, and ops/families/ the operators.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ops/sequence.h"
#include "trivet/dim.h"
#include "trivet/op.h"
#include "trivet/tensor.h"

namespace trivet {

class AttributeText;
class Evaluation;
class Inference;

struct OpTraits {
  // Bit i is set if the elements of operand i, not just its shape, decide the outputs' shapes.
  uint32_t shape_operands = 0;
  // The outputs' shapes depend on data, or sequences are involved. The executor runs such a node
  // between stages, and its loop sizes the outputs itself.
  bool dynamic = false;
  // Two evaluations differ, so the node is never folded or merged.
  bool random = false;
  // The output is the first operand's bytes under another shape.
  bool reshapes = false;
  // It multiplies matrices or convolves.
  bool heavy = false;
  // Its time can grow with the square of its tensors' sizes, or with no regard to them. It is left
  // to a run, which a deadline can end, and never folded.
  bool slow = false;
  // Its loop refuses some elements, such as an index that is out of range.
  bool checks_elements = false;
  // Its last output is this operand with a few elements changed, and may be given the same memory.
  std::optional<size_t> updated_operand = {};
};

struct OpKind {
  const char* name;
  OpTraits traits;
  void (*infer)(const void* attributes, Inference& inference);
  void (*evaluate)(const void* attributes, Evaluation& evaluation);  // null for control flow
  void (*describe)(const void* attributes, AttributeText& text);

  bool decides_shape(size_t operand) const {
    return operand < 32 && ((traits.shape_operands >> operand) & 1) != 0;
  }
};

// What is known of an operand when its operator's rule runs.
struct Operand {
  const ValueType* type = nullptr;  // null if the operand is absent
  const Tensor* data = nullptr;     // given at least for shape operands, where known
  const Dims* contents = nullptr;   // the elements as formulas, where known; never at bind
};

// What a value is during a run: a tensor, or a sequence of them.
struct Datum {
  Tensor tensor;
  Sequence sequence;
};

// Checks the operands and gives the outputs' types. Where every operand's shape and every shape
// operand's data is known, so is every output's shape, unless the operator is dynamic. An error
// names the operator and shows the operands.
std::vector<ValueType> infer_types(const Op& op, std::span<const Operand> operands);

// Runs the plain loop on operands that `infer_types` has accepted; absent ones are null. The
// outputs have the inferred types and shapes already, unless the operator is dynamic: it resizes
// them. Inputs may be misaligned, and overlap no output, but for an updated operand. `repetition`
// counts the caller's earlier evaluations of the node: random operators keep no state, and draw
// anew for each count.
void evaluate(const Op& op, std::span<const Datum* const> inputs, std::span<Datum* const> outputs,
              uint64_t repetition = 0);

// Infers, allocates and evaluates: for constant folding, shape arithmetic and tests.
std::vector<Tensor> compute(const Op& op, std::span<const Tensor* const> inputs);

}  // namespace trivet
