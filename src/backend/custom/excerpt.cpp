#include "backend/custom/excerpt.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace trivet {
namespace {

bool leaves(Value value, const std::unordered_set<uint32_t>& inside) {
  const Graph& graph = value.graph();
  return std::ranges::count(graph.outputs(), value, &GraphOutput::value) > 0 ||
         std::ranges::count(graph.states(), value, &GraphState::next) > 0 ||
         std::ranges::any_of(value.consumers(),
                             [&](Node consumer) { return !inside.contains(consumer.index()); });
}

}  // namespace

Excerpt excerpt(std::span<const Node> nodes) {
  std::unordered_set<uint32_t> inside;
  for (const Node node : nodes) {
    inside.insert(node.index());
  }
  Excerpt result;
  Graph& graph = result.graph;
  std::unordered_map<uint32_t, Value> copies;
  const auto copy_of = [&](Value value, Port port) {
    if (!value || value.constant() != nullptr) {
      return value ? graph.constant(*value.constant()) : value;
    }
    Value& copy = copies[value.index()];
    if (!copy) {
      copy = graph.input("input_" + std::to_string(result.inputs.size()), value.type());
      result.inputs.push_back(port);
    }
    return copy;
  };
  for (size_t n = 0; n < nodes.size(); ++n) {
    Values operands;
    for (const Value value : nodes[n].inputs()) {
      operands.push_back(copy_of(value, {n, operands.size()}));
    }
    graph.set_sources(nodes[n].sources());
    const Node added = graph.add(nodes[n].op(), std::move(operands));
    for (size_t i = 0; i < added.outputs().size(); ++i) {
      copies[nodes[n].output(i).index()] = added.output(i);
      if (leaves(nodes[n].output(i), inside)) {
        graph.output("output_" + std::to_string(result.outputs.size()), added.output(i));
        result.outputs.push_back({n, i});
      }
    }
  }
  return result;
}

}  // namespace trivet
