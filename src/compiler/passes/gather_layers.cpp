// Exporters interleave a block's branches. A backend joins only neighbouring nodes, and what one
// layer has just written is still in cache.
#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "compiler/passes/uses.h"
#include "trivet/operators/spatial.h"

namespace trivet::passes {
namespace {

// The convolution that alone reads this one, if either has groups.
std::optional<Node> partner_of(Node node, const Uses& uses) {
  const op::Conv* conv = node.op().as<op::Conv>();
  const std::optional<Node> user = conv != nullptr ? uses.sole_user(node.output()) : std::nullopt;
  const op::Conv* next = user ? user->op().as<op::Conv>() : nullptr;
  const bool joins =
      next != nullptr && user->input(0) == node.output() && (conv->groups > 1 || next->groups > 1);
  return joins ? user : std::nullopt;
}

}  // namespace

Graph gather_layers(Graph graph) {
  const Uses uses(graph);
  const auto is_apart = [&](Node node) {
    const std::optional<Node> partner = partner_of(node, uses);
    return partner && partner->index() != node.index() + 1;
  };
  if (std::ranges::none_of(graph.nodes(), is_apart)) {
    return graph;
  }
  Graph result;
  Rewriter rewriter(graph, result);
  rewriter.for_each_node([&](Node node) {
    if (partner_of(node, uses)) {
      return;  // it waits for the end of its run
    }
    std::vector<Node> run = {node};
    while (run.back().op().is<op::Conv>()) {
      const std::optional<Node> before = run.back().input(0).producer();
      if (!before || !partner_of(*before, uses)) {
        break;
      }
      run.push_back(*before);
    }
    for (; !run.empty(); run.pop_back()) {
      result.set_sources(run.back().sources());
      rewriter.copy(run.back());
    }
  });
  rewriter.finish();
  return result;
}

}  // namespace trivet::passes
