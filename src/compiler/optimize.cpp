// The order of the passes.
#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "compiler/passes/uses.h"
#include "trivet/compile.h"
#include "trivet/operators.h"

namespace trivet {
namespace {

bool is_finished(const Graph& graph) {
  const passes::Uses uses(graph);
  const auto is_read = [&](Value constant) { return uses.count(constant) > 0; };
  const auto stays = [&](Node node) {
    return uses.is_live(node) && !node.op().is<op::If>() && !node.op().is<op::Loop>();
  };
  return std::ranges::all_of(graph.constants(), is_read) &&
         std::ranges::all_of(graph.nodes(), stays);
}

Graph speed_up(const Graph& graph);

// Only the live nodes and the constants that they read, with their subgraphs optimised.
Graph finish(Graph graph) {
  if (is_finished(graph)) {
    return graph;
  }
  Graph result;
  passes::Rewriter rewriter(graph, result);
  rewriter.for_each_node([&](Node node) {
    const Node added =
        result.add(passes::with_subgraphs(node.op(), speed_up), rewriter(node.inputs()));
    rewriter.set(node.outputs(), added.outputs());
  });
  rewriter.finish();
  return result;
}

// The passes that change no integer result.
Graph speed_up(const Graph& graph) {
  Graph result = passes::widen(passes::simplify(graph));
  result = passes::recognize(std::move(result));
  result = passes::choose_layouts(std::move(result));
  // A normalisation over channels has its usual spelling only now that they come last.
  result = passes::recognize(std::move(result));
  result = passes::fuse_integers(std::move(result));
  result = finish(passes::fuse_layers(std::move(result)));
  return passes::gather_products(passes::gather_layers(std::move(result)));
}

}  // namespace

Graph optimize(const Graph& graph) {
  const std::optional<Graph> integer = passes::make_integer(graph);
  return speed_up(integer ? *integer : graph);
}

}  // namespace trivet
