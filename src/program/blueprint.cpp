#include "program/blueprint.h"

#include <algorithm>

#include "base/error.h"
#include "ops/op_kind.h"
#include "trivet/operators/indexing.h"
#include "trivet/operators/shape.h"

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

int64_t count_exits(const Graph& graph, Value value) {
  return std::ranges::count(graph.outputs(), value, &GraphOutput::value) +
         std::ranges::count(graph.states(), value, &GraphState::next);
}

bool is_updated_in_place(const Graph& graph, const GraphState& state) {
  const std::optional<Node> writer = state.next.producer();
  const std::optional<size_t> updated =
      writer ? writer->op().kind().traits.updated_operand : std::nullopt;
  const auto reads = [](Node node) { return !node.op().is<op::ShapeOf>(); };
  // To repeat a failed run must give what one run gives.
  const auto* scatter = writer ? writer->op().as<op::ScatterNd>() : nullptr;
  const bool accumulates = scatter != nullptr && scatter->combine;
  return writer && updated && !accumulates && writer->input(*updated) == state.value &&
         writer->outputs().back() == state.next &&
         std::ranges::count_if(state.value.consumers(), reads) == 1 &&
         count_exits(graph, state.value) == 0 && count_exits(graph, state.next) == 1;
}

}  // namespace trivet
