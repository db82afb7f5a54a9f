// Neighbouring products round their rows once, and need no barrier between them.
#include <algorithm>
#include <unordered_map>

#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "trivet/operators/language.h"

namespace trivet::passes {

Graph gather_products(Graph graph) {
  std::unordered_map<uint32_t, Node> leaders;                 // by their rows
  std::unordered_map<uint32_t, std::vector<Node>> followers;  // by their leader
  std::vector<bool> follows(graph.nodes().size());
  bool moves = false;
  for (const Node node : graph.nodes()) {
    if (!node.op().is<op::BlockMatMul>()) {
      continue;
    }
    const Node leader = leaders.try_emplace(node.input(0).index(), node).first->second;
    const auto is_ready = [&](Value operand) {
      const std::optional<Node> producer = operand ? operand.producer() : std::nullopt;
      return !producer || producer->index() < leader.index();
    };
    if (node != leader && std::ranges::all_of(node.inputs(), is_ready)) {
      std::vector<Node>& others = followers[leader.index()];
      others.push_back(node);
      follows[node.index()] = true;
      moves = moves || node.index() != leader.index() + others.size();
    }
  }
  if (!moves) {
    return graph;
  }
  Graph result;
  Rewriter rewriter(graph, result);
  rewriter.for_each_node([&](Node node) {
    if (follows[node.index()]) {
      return;
    }
    rewriter.copy(node);
    for (const Node follower : followers[node.index()]) {
      result.set_sources(follower.sources());
      rewriter.copy(follower);
    }
  });
  rewriter.finish();
  return result;
}

}  // namespace trivet::passes
