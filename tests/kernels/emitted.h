// The commands that the `cpu` backend emits for a graph, without running them.
#pragma once

#include <vector>

#include "backend/cases.h"
#include "kernels/command.h"
#include "simd/target.h"
#include "trivet/compile.h"

namespace trivet::test {

struct Emitted {
  std::vector<kernels::Command> commands;
  std::vector<int64_t> buffer_sizes;
};

// It must be available. Nodes are kept as they are.
Program compile_for(const Sketch& sketch, InstructionSet set, Precision precision);

Emitted emit(const Program& program, const NamedTensors& inputs, int threads);

// Those of the conformance suite, and some at the limits of what operators allow.
std::vector<Case> all_cases();

// Only full, unless the set has bf16.
std::vector<Precision> precisions_of(InstructionSet set);

// The kernel's name, its operands and its parameters, as words.
std::string describe(const kernels::Command& command);

}  // namespace trivet::test
