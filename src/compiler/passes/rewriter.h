// Graphs only grow, so a pass builds a new one. A Rewriter knows what each value has become there.
#pragma once

#include <functional>

#include "trivet/graph.h"

namespace trivet::passes {

class Rewriter {
 public:
  // Gives `to` the inputs, states and metadata of `from`.
  Rewriter(const Graph& from, Graph& to);
  // For inlining: the inputs of `from` become these values of `to`.
  Rewriter(const Graph& from, Graph& to, const Values& inputs);

  // What an old value has become. A constant is carried over when it is first asked for, and an
  // absent operand stays absent.
  Value operator()(Value old);
  Values operator()(const Values& old);

  void set(Value old, Value replacement);
  void set(const Values& old, const Values& replacements);

  // Adds the node as it is, on what its operands have become.
  void copy(Node node);

  // Calls `visit` on each live node in order. It must `set` the outputs that are read later. The
  // nodes that it adds stand for the sources of the one visited.
  void for_each_node(const std::function<void(Node)>& visit);

  // Gives the new graph the outputs and the states' next values.
  void finish();

 private:
  const Graph& from_;
  Graph& to_;
  Values replacements_;
};

// Without its dead nodes.
Graph copy_of(const Graph& graph);

// The operator with what `pass` makes of each of its subgraphs, where it makes anything. Folding
// may prove that a subgraph cannot run. That is an error only if a run enters it, so it stays as it
// is.
Op with_subgraphs(const Op& op, const std::function<std::optional<Graph>(const Graph&)>& pass);

}  // namespace trivet::passes
