// Several elementwise float32 operators in one pass over memory.
#pragma once

#include "kernels/walk.h"

namespace trivet::kernels {

// A task takes a few elements at a time through all the steps, so that what passes between those
// stays in the first-level cache. The last step's result is the output, which may be an input that
// is not broadcast. The innermost strides are 0 or 1.
struct Chain {
  static constexpr size_t kMostInputs = 6;
  static constexpr size_t kMostSteps = 8;
  enum Operand { output = kMostInputs };  // after the inputs

  // activation(function(left, right)), or of left alone. A source is an input's number, or
  // kMostInputs plus an earlier step's.
  struct Step {
    bool binary = false;
    BinaryFunction function = BinaryFunction::add;
    uint8_t left = 0;
    uint8_t right = 0;
    Activation activation;
  };

  Walk<kMostInputs + 1, 4> walk;
  Split elements;
  uint32_t step_count = 0;
  std::array<Step, kMostSteps> steps = {};

  int64_t tasks() const { return elements.pieces(); }
  Footprint footprint() const;
  Fault run(const Task& task) const;
};

}  // namespace trivet::kernels
