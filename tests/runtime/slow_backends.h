// Backends for tests, which compute as `reference` does, and take as long as they are told to.
#pragma once

#include <functional>
#include <string>

#include "trivet/compile.h"
#include "trivet/custom.h"
#include "trivet/executor.h"

namespace trivet::test {

inline PartitionKernel reference_kernel(const Graph& graph) {
  const Program program = compile(graph, {.backends = {"reference"}, .optimize = false});
  return [program](KernelInputs inputs, KernelOutputs outputs) {
    NamedTensors named;
    for (size_t i = 0; i < inputs.size(); ++i) {
      named.push_back({program.inputs()[i].name, *inputs[i]});
    }
    const NamedTensors results = Executor(program, {.threads = 1}).run(named);
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::copy_n(results[i].tensor.data(), outputs[i].byte_size(), outputs[i].data());
    }
  };
}

// It calls `delay` for each of a partition's nodes before it reads anything, and takes every node.
inline void add_backend(const std::string& name, const std::function<void(const Op&)>& delay) {
  const auto compile_part = [delay](const Graph& graph) -> PartitionKernel {
    std::vector<Op> ops;
    for (const Node node : graph.nodes()) {
      ops.push_back(node.op());
    }
    return [=, kernel = reference_kernel(graph)](KernelInputs inputs, KernelOutputs outputs) {
      std::ranges::for_each(ops, delay);
      kernel(inputs, outputs);
    };
  };
  register_backend({name, [](Node) { return ""; }, compile_part});
}

}  // namespace trivet::test
