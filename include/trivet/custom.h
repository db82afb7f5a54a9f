// Operators and backends of the application's own. Register them, from any thread, before compiling
// or loading a model that needs them. Each lasts as long as the process, and its name cannot be
// taken again.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "trivet/graph.h"
#include "trivet/operators/custom.h"
#include "trivet/tensor.h"

#pragma GCC visibility push(default)
namespace trivet {

// An operand that is absent is null. The others last for the call.
using KernelInputs = std::span<const Tensor* const>;
// They have their types and shapes already, and overlap nothing. A kernel writes every element.
using KernelOutputs = std::span<Tensor>;

// Several executors may call the functions at once. What they throw fails the compile or the run.
// A kernel must not run an executor that shares the arena of the one that calls it.
struct CustomOperator {
  // For an ONNX node, its domain and type: "com.example.Swish".
  std::string name;

  // The outputs' types and shapes. It is called on symbols as a graph is built, where it may leave
  // sizes unknown, and again on numbers for each new set of shapes, where it may not.
  std::function<std::vector<ValueType>(const op::Custom& node,
                                       std::span<const ValueType* const> inputs)>
      infer;

  // Equal inputs must give equal outputs: a node of constants is computed as the model compiles.
  std::function<void(const op::Custom& node, KernelInputs inputs, KernelOutputs outputs)> run;
};

void register_operator(CustomOperator custom);

// Runs a partition. Its tensors are in the order of the graph's inputs and outputs. While another
// backend works, it is called on a thread of the executor's.
using PartitionKernel = std::function<void(KernelInputs inputs, KernelOutputs outputs)>;

struct CustomBackend {
  // For CompileOptions::backends.
  std::string name;

  // Why it will not run that node of the optimised graph, or nothing if it will.
  std::function<std::string(Node node)> decline;

  // Takes an unbroken run of the nodes that it accepted, whenever a Program is compiled or loaded.
  // The graph lasts for the call; `Constant::detached` gives weights to keep.
  std::function<PartitionKernel(const Graph& partition)> compile;
};

void register_backend(CustomBackend custom);

}  // namespace trivet
#pragma GCC visibility pop
