#include "program/blueprint.h"

#include "base/error.h"

namespace trivet {

TensorInfo describe(const std::string& name, const ValueType& type) {
  if (type.sequence) {
    fail(ErrorCode::unsupported, "'{}' is a sequence, but a model takes and gives only tensors",
         name);
  }
  return {.name = name,
          .dtype = type.dtype,
          .shape = type.shape,
          .quantization = type.quantization ? std::optional(*type.quantization) : std::nullopt};
}

std::vector<bool> find_used_values(const Graph& graph) {
  std::vector<bool> used(graph.value_count());
  for (const Node node : graph.nodes()) {
    for (const Value input : node.inputs()) {
      if (input) {
        used[input.index()] = true;
      }
    }
  }
  for (const GraphOutput& output : graph.outputs()) {
    used[output.value.index()] = true;
  }
  for (const GraphState& state : graph.states()) {
    used[state.next.index()] = true;
  }
  return used;
}

}  // namespace trivet
