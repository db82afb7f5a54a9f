#include "analysis/report/diagram.h"

#include <algorithm>

#include "base/child_process.h"
#include "base/error.h"
#include "ops/op_kind.h"
#include "ops/prediction.h"

namespace trivet {
namespace {

constexpr std::chrono::seconds kLongestLayout{15};

using Makers = std::vector<std::optional<size_t>>;  // for each value, its vertex

std::vector<size_t> makers_of(const Values& values, const Makers& makers) {
  std::vector<size_t> found;
  for (const Value value : values) {
    if (value && makers[value.index()] && std::ranges::count(found, *makers[value.index()]) == 0) {
      found.push_back(*makers[value.index()]);
    }
  }
  return found;
}

void add_nodes(const Graph& graph, const NodeRecords& records, Makers& makers,
               std::vector<Vertex>& vertices) {
  for (const Node node : graph.nodes()) {
    const auto record = records.find(&node.op());
    if (record == records.end() && !node.op().kind().traits.dynamic) {
      continue;
    }
    const size_t number = vertices.size();
    vertices.push_back({node.name(), node.op().name(),
                        node.outputs().empty() ? "" : to_string(node.output().type()),
                        makers_of(node.inputs(), makers),
                        record != records.end() ? record->second.place : std::nullopt});
    for (const Value value : node.outputs()) {
      makers[value.index()] = number;
    }
    for (const Graph* body : subgraphs_of(node.op())) {
      Makers inner(body->value_count());
      for (const GraphInput& input : body->inputs()) {
        inner[input.value.index()] = number;
      }
      add_nodes(*body, records, inner, vertices);
    }
  }
}

}  // namespace

std::vector<Vertex> draw(const Graph& graph, const NodeRecords& records) {
  std::vector<Vertex> vertices;
  Makers makers(graph.value_count());
  const auto add_terminal = [&](const std::string& name, const char* role, Value value) {
    vertices.push_back({name, role, to_string(value.type()), makers_of({value}, makers), {}, true});
    return vertices.size() - 1;
  };
  for (const GraphInput& input : graph.inputs()) {
    makers[input.value.index()] = add_terminal(input.name, "Input", input.value);
  }
  for (const GraphState& state : graph.states()) {
    makers[state.value.index()] = add_terminal(state.name, "State", state.value);
  }
  add_nodes(graph, records, makers, vertices);
  for (const GraphOutput& output : graph.outputs()) {
    add_terminal(output.name, "Output", output.value);
  }
  return vertices;
}

// The sizes are the page's, in its 72 points to the inch.
std::string lay_out(const std::vector<Vertex>& vertices) {
  std::string text =
      "digraph {\nnslimit=4; mclimit=0.5; ranksep=0.2; nodesep=0.2;\n"
      "node [shape=box, fixedsize=true, width=2.25, height=0.5, label=\"\"];\nedge [dir=none];\n";
  for (size_t number = 0; number < vertices.size(); ++number) {
    text += fmt::format("{};\n", number);
    for (const size_t predecessor : vertices[number].predecessors) {
      text += fmt::format("{} -> {};\n", predecessor, number);
    }
  }
  const std::string layout = filter_through({"dot", "-Tplain"}, text + "}\n", kLongestLayout);
  return layout.ends_with("stop\n") ? layout : "";
}

}  // namespace trivet
